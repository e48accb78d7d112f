"""Capture through Temporal, for programs that cannot reach the vault itself."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from temporalio.client import (
    Client,
    WithStartWorkflowOperation,
    WorkflowUpdateFailedError,
    WorkflowUpdateRPCTimeoutOrCancelledError,
)
from temporalio.common import TypedSearchAttributes, WorkflowIDConflictPolicy
from temporalio.service import RPCError

from ..brain.base.ids import random_id
from ..brain.base.telemetry import current_trace
from ..brain.text.secrets import mask_secrets
from ..brain.vault.captures.intake import make_capture
from ..schemas.errors import BadInput, Unavailable
from ..schemas.remote import Acknowledgement, Stored
from ..workers.client.connection import connect
from ..workers.client.labels import search_attributes
from ..workflows.policy import queue_name

# Temporal ends a run whose history outgrows its limits, along with the signals in it. So no run gets many.
_MESSAGES_PER_RUN = 500
_BYTES_PER_RUN = 5_000_000
_LARGEST_MESSAGE = 1_300_000
_ANSWER_SECONDS = 30


@dataclass
class CaptureClient:
    """Sends captures to the vault whose `id` (in its nightclerk.toml) is `vault_id`."""

    client: Client
    vault_id: str
    agent: str | None = None

    def __post_init__(self) -> None:
        self._run, self._messages, self._bytes = random_id(), 0, 0
        self._labels: TypedSearchAttributes | None = None

    @classmethod
    async def connect(
        cls, vault_id: str, address: str | None = None, *, agent: str | None = None
    ) -> "CaptureClient":
        """Connect to Temporal. With no address, the SDK's standard TEMPORAL_* settings apply."""
        return cls(await connect(address), vault_id, agent)

    async def capture(self, text: str, **fields: Any) -> Stored:
        """Returns once the capture is on disk. `fields` are those of a JSONL line."""
        answer = await self.capture_many([{"text": text, **fields}])
        if answer.rejected:
            raise BadInput(answer.rejected[0].error)
        return answer.captures[0]

    async def capture_many(self, captures: Sequence[Mapping[str, Any]]) -> Acknowledgement:
        """Returns once the good ones are on disk. Keep a call under 1 MB."""
        message = [self._prepared(fields) for fields in captures]
        operation = WithStartWorkflowOperation("Capture", **await self._options(message))
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                answer = await self.client.execute_update_with_start_workflow(
                    "store", message, start_workflow_operation=operation
                )
        except (
            RPCError,
            TimeoutError,
            WorkflowUpdateFailedError,
            WorkflowUpdateRPCTimeoutOrCancelledError,
        ) as error:
            raise _unanswered(error) from error
        return Acknowledgement.model_validate(answer)

    async def signal(self, text: str, **fields: Any) -> None:
        """Returns once Temporal has accepted the capture, whether or not a worker is running."""
        now = datetime.now().astimezone()
        message = self._prepared({"text": text, "sent": now.isoformat(), **fields})
        make_capture(message, now + timedelta(days=1))  # Nobody will answer, so check now.
        try:
            await self.client.start_workflow(
                "Capture", start_signal="capture", start_signal_args=[message], **await self._options(message)
            )
        except RPCError as error:
            raise _unanswered(error) from error

    def _prepared(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Secrets are masked here too, so that they never enter Temporal's history."""
        message = json.loads(
            json.dumps(
                {"agent": self.agent, "trace": current_trace(), **fields}, default=str, ensure_ascii=False
            ).encode("utf-8", "replace")
        )
        if isinstance(message.get("text"), str):
            message["text"] = mask_secrets(message["text"])
        return message

    async def _options(self, message: object) -> dict[str, Any]:
        size = len(json.dumps(message, ensure_ascii=False).encode())
        if size > _LARGEST_MESSAGE:
            raise BadInput(
                "This is over 1 MB. Send fewer captures at a time, or `nightclerk ingest` a long text."
            )
        if self._labels is None:
            self._labels = await search_attributes(self.client, self.vault_id, "capture", self.agent)
        if self._messages >= _MESSAGES_PER_RUN or self._bytes + size > _BYTES_PER_RUN:
            self._run, self._messages, self._bytes = random_id(), 0, 0
        self._messages, self._bytes = self._messages + 1, self._bytes + size
        return {
            "id": f"capture-{self.vault_id}-{self.agent or 'anyone'}-{self._run}",
            "id_conflict_policy": WorkflowIDConflictPolicy.USE_EXISTING,
            "task_queue": queue_name("vault", self.vault_id),
            "static_summary": "Store captures in the inbox",
            "search_attributes": self._labels,
        }


def _unanswered(error: Exception) -> Unavailable:
    return Unavailable(
        f"The capture was not confirmed ({str(error) or 'no worker answered'}). "
        "Check that `nightclerk up` or a worker is running, and send it again: a repeat is harmless."
    )
