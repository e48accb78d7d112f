"""The way in for agents that reach only Temporal."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RawValue, RetryPolicy

from ..activities.writing import Writing
from ..schemas.remote import Acknowledgement, Delivery
from .policy import HEARTBEAT, SLOW, ShowsProgress

_IDLE = timedelta(seconds=2)
_BATCH_MESSAGES = 200
_BATCH_BYTES = 500_000
# The words exist nowhere else until they are stored, so this never gives up.
_UNTIL_STORED = RetryPolicy(maximum_interval=timedelta(minutes=1))


@workflow.defn
class Capture(ShowsProgress):
    """Store each message in the inbox, and end when idle.

    A message is a capture's text, an object with its fields, or a list of those.
    """

    def __init__(self) -> None:
        self._received = workflow.info().start_time
        self._waiting: list[tuple[int, Delivery, asyncio.Future[Acknowledgement]]] = []

    @workflow.run
    async def run(self, *ignored: object) -> int:
        stored = 0
        while await self._more_arrives():
            batch = self._take_batch()
            answers = await workflow.execute_activity_method(
                Writing.store_captures,
                [delivery for delivery, _ in batch],
                start_to_close_timeout=SLOW,
                heartbeat_timeout=HEARTBEAT,
                retry_policy=_UNTIL_STORED,
                summary=f"Store {len(batch)} messages",
            )
            for (_, reply), answer in zip(batch, answers, strict=True):
                reply.set_result(answer)
                stored += len(answer.captures)
            self.step(f"{stored} stored, {len(self._waiting)} messages waiting")
        return stored

    @workflow.signal(dynamic=True)
    def capture(self, name: str, messages: Sequence[RawValue]) -> None:
        """The signal `capture`. It is dynamic because Temporal would drop one with a wrong name or shape."""
        for message in messages:
            self._receive(message, answered=False)

    @workflow.update
    async def store(self, message: RawValue) -> Acknowledgement:
        """Answers after the write."""
        return await self._receive(message, answered=True)

    def _receive(self, raw: RawValue, *, answered: bool) -> asyncio.Future[Acknowledgement]:
        reply = asyncio.Future[Acknowledgement]()
        # The workflow's clock stands still within a task, and a later fact must still count as later.
        self._received = max(workflow.now(), self._received + timedelta(microseconds=100))
        delivery = Delivery(message=_decoded(raw), received=self._received, answered=answered)
        self._waiting.append((len(raw.payload.data), delivery, reply))
        return reply

    def _take_batch(self) -> list[tuple[Delivery, asyncio.Future[Acknowledgement]]]:
        count, size = 1, self._waiting[0][0]
        while count < min(len(self._waiting), _BATCH_MESSAGES):
            if (size := size + self._waiting[count][0]) > _BATCH_BYTES:
                break
            count += 1
        batch, self._waiting = self._waiting[:count], self._waiting[count:]
        return [(delivery, reply) for _, delivery, reply in batch]

    async def _more_arrives(self) -> bool:
        with suppress(TimeoutError):
            await workflow.wait_condition(lambda: bool(self._waiting), timeout=_IDLE)
        await workflow.wait_condition(lambda: bool(self._waiting) or workflow.all_handlers_finished())
        return bool(self._waiting)


def _decoded(raw: RawValue) -> Any:
    """Never fails, and gives only what can be sent on to an activity."""
    text = raw.payload.data.decode("utf-8", "replace")
    try:
        message = json.loads(json.dumps(json.loads(text), ensure_ascii=False).encode("utf-8", "replace"))
        Delivery(message=message, received=workflow.now(), answered=False).model_dump_json()
    except (ValueError, RecursionError):
        return {"unreadable": text}
    return message
