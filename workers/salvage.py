"""Signals that Temporal accepted for a `Capture` run which can no longer store them.

Temporal ends a run whose history outgrows its limit, and an operator may end one too. The words are still in
that history, so the home reads them from there.
"""

import asyncio
import logging
from collections.abc import AsyncIterator
from datetime import UTC, datetime

from temporalio.api.enums.v1 import EventType
from temporalio.client import Client, WorkflowExecutionStatus, WorkflowHandle

from ..activities.capture import CaptureActivities
from ..brain.vault import Vault
from ..brain.vault.layout import internal
from ..schemas.remote import Delivery
from ..workflows.capture import decoded, next_arrival
from ..workflows.policy import queue_name

_PAUSE_SECONDS = 15
_HOPELESS_ATTEMPT = 3
_NEVER = datetime.min.replace(tzinfo=UTC)

log = logging.getLogger("nightclerk.salvage")


async def keep_salvaging(vault: Vault, client: Client) -> None:
    settled: set[str] = set()
    while True:
        await salvage(vault, client, settled)
        await asyncio.sleep(_PAUSE_SECONDS)


async def salvage(vault: Vault, client: Client, settled: set[str]) -> None:
    """One look at the runs that have not ended well. `settled` gains the ids of those that need no other."""
    query = (
        f"WorkflowType = 'Capture' AND TaskQueue = '{queue_name('vault', vault.id)}' "
        "AND ExecutionStatus != 'Completed'"
    )
    for run in [run async for run in client.list_workflows(query) if run.run_id not in settled]:
        handle = client.get_workflow_handle(run.id, run_id=run.run_id)
        if run.status == WorkflowExecutionStatus.RUNNING and not await _end_if_stuck(handle):
            continue
        marker = internal("salvaged", run.run_id)
        if not await asyncio.to_thread(vault.store.stat, marker):
            messages = 0
            async for delivery in _signals(handle):
                await asyncio.to_thread(CaptureActivities(vault).store_captures, [delivery])
                messages += 1
            await asyncio.to_thread(vault.store.create, marker, b"")
            log.info("Stored %d messages from the history of %s", messages, run.id)
        settled.add(run.run_id)


async def _end_if_stuck(handle: WorkflowHandle) -> bool:
    """End a run that makes no progress.

    A run that fails each time it wakes, on a message too large to pass on, would hold the rest for ever.
    """
    if (await handle.describe()).raw_description.pending_workflow_task.attempt < _HOPELESS_ATTEMPT:
        return False
    await handle.terminate(reason="It made no progress. The home stores its signals from this history.")
    return True


async def _signals(handle: WorkflowHandle) -> AsyncIterator[Delivery]:
    """The signals in a run's history.

    Each has the time that the run gave it, if it got so far: a capture's id depends on its day.
    """
    unseen: list[tuple[bytes, datetime]] = []
    woke = received = _NEVER

    def delivery(data: bytes, moment: datetime) -> Delivery:
        nonlocal received
        received = next_arrival(received, moment)
        return Delivery(message=decoded(data), received=received, answered=False)

    async for event in handle.fetch_history_events():
        moment = event.event_time.ToDatetime(UTC)
        if event.event_type == EventType.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED:
            unseen += [
                (one.data, moment)
                for one in event.workflow_execution_signaled_event_attributes.input.payloads
            ]
        elif event.event_type == EventType.EVENT_TYPE_WORKFLOW_TASK_STARTED:
            woke = moment
        elif event.event_type == EventType.EVENT_TYPE_WORKFLOW_TASK_COMPLETED:
            for data, _ in unseen:
                yield delivery(data, woke)
            unseen = []
    for data, moment in unseen:
        yield delivery(data, moment)
