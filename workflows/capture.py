"""The way in for agents that reach only Temporal."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from temporalio import workflow
from temporalio.common import RawValue, RetryPolicy

from ..activities.capture import CaptureActivities
from ..schemas.remote import Acknowledgement, Delivery
from .policy import ShowsProgress, run_activity

_IDLE = timedelta(seconds=10)
_HEARTBEAT = timedelta(seconds=15)  # Senders are waiting, so a dead worker must be noticed soon.
_BATCH_MESSAGES = 200
_BATCH_BYTES = 500_000
# The words exist nowhere else until they are stored, so this never gives up.
_UNTIL_STORED = RetryPolicy(maximum_interval=timedelta(seconds=10))

Reply = asyncio.Future[Acknowledgement]


class _Message(NamedTuple):
    data: bytes
    received: datetime
    reply: Reply | None

    def delivery(self) -> Delivery:
        return Delivery(message=decoded(self.data), received=self.received, answered=self.reply is not None)


@workflow.defn
class Capture(ShowsProgress):
    """Store each message in the inbox, and end when idle.

    A message is a capture's text, an object with its fields, or a list of those. If a run is ended before
    its signals are stored, `workers.salvage` takes them from its history.
    """

    def __init__(self) -> None:
        self._received = workflow.info().start_time
        self._waiting: list[_Message] = []

    @workflow.run
    async def run(self, *ignored: object) -> int:
        stored = 0
        while await self._more_arrives():
            batch = self._take_batch()
            answers = await run_activity(
                CaptureActivities.store_captures,
                [message.delivery() for message in batch],
                heartbeat=_HEARTBEAT,
                retry=_UNTIL_STORED,
                summary=f"Store {len(batch)} messages",
            )
            for message, answer in zip(batch, answers, strict=True):
                if message.reply:
                    message.reply.set_result(answer)
                stored += len(answer.captures)
            self.step(f"{stored} stored, {len(self._waiting)} messages waiting")
        return stored

    @workflow.signal(dynamic=True)
    def capture(self, name: str, messages: Sequence[RawValue]) -> None:
        """The signal `capture`. It is dynamic because Temporal would drop one with a wrong name or shape."""
        for message in messages:
            self._receive(message)

    @workflow.update
    async def store(self, message: RawValue) -> Acknowledgement:
        """Answers after the write."""
        self._receive(message, reply := Reply())
        return await reply

    def _receive(self, raw: RawValue, reply: Reply | None = None) -> None:
        """Ten thousand signals may arrive in one task, which has two seconds, so reading them waits."""
        self._received = next_arrival(self._received, workflow.now())
        self._waiting.append(_Message(raw.payload.data, self._received, reply))

    def _take_batch(self) -> list[_Message]:
        count, size = 1, len(self._waiting[0].data)
        while count < min(len(self._waiting), _BATCH_MESSAGES):
            if (size := size + len(self._waiting[count].data)) > _BATCH_BYTES:
                break
            count += 1
        batch, self._waiting = self._waiting[:count], self._waiting[count:]
        return batch

    async def _more_arrives(self) -> bool:
        with suppress(TimeoutError):
            await workflow.wait_condition(lambda: bool(self._waiting), timeout=_IDLE)
        await workflow.wait_condition(lambda: bool(self._waiting) or workflow.all_handlers_finished())
        return bool(self._waiting)


def next_arrival(last: datetime, now: datetime) -> datetime:
    """The workflow's clock stands still within a task, and a later fact must still count as later."""
    return max(now, last + timedelta(microseconds=100))


def decoded(data: bytes) -> Any:
    """Read a message's bytes as JSON. Never fails, and gives only what can be sent on to an activity."""
    text = data.decode("utf-8", "replace")
    try:
        message = json.loads(json.dumps(json.loads(text), ensure_ascii=False).encode("utf-8", "replace"))
        Delivery(message=message, received=datetime.min, answered=False).model_dump_json()
    except (ValueError, RecursionError):
        return {"unreadable": text}
    return message
