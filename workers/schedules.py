"""Keep Temporal's schedules in step with the settings, leaving alone what an operator has paused."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from temporalio.client import (
    Client,
    Schedule,
    ScheduleActionExecutionStartWorkflow,
    ScheduleActionStartWorkflow,
    ScheduleCalendarSpec,
    ScheduleInfo,
    ScheduleOverlapPolicy,
    SchedulePolicy,
    ScheduleRange,
    ScheduleSpec,
    ScheduleUpdate,
    WorkflowExecutionStatus,
    WorkflowFailureError,
)
from temporalio.exceptions import ActivityError, ChildWorkflowError
from temporalio.service import RPCError, RPCStatusCode

from ..brain.vault import Vault
from ..workflows.policy import queue_name
from .client.labels import details, search_attributes

_CATCH_UP = timedelta(days=365)
_ON_TIME = timedelta(minutes=10)

_started_again: set[str] = set()
"""Once for each schedule in a process, so that a fault of our own cannot start paid work over and over."""


@dataclass(frozen=True)
class ScheduledRun:
    """A workflow that runs by itself, in the vault's time zone."""

    name: str
    workflow: Callable[..., Awaitable[Any]]
    """Its `run` method."""
    summary: str
    at: str
    """As "03:00"."""
    owed: Callable[[], bool]
    """Whether the store shows a missed run. It is asked when Temporal has no memory of the schedule."""
    weekday: int | None = None
    """0 is Sunday. None is every day."""
    arguments: Sequence[Any] = ()
    timeout: timedelta = timedelta(hours=12)


def schedule_id(vault: Vault, name: str) -> str:
    return f"{name}-{vault.id}"


async def ensure_schedule(client: Client, vault: Vault, run: ScheduledRun) -> None:
    identity, catch_up = schedule_id(vault, run.name), vault.settings.schedule.catch_up
    labels = await search_attributes(client, vault.id, run.name)
    wanted = Schedule(
        action=ScheduleActionStartWorkflow(
            run.workflow,
            args=run.arguments,
            id=identity,
            task_queue=queue_name("vault", vault.id),
            execution_timeout=run.timeout,
            static_summary=run.summary,
            static_details=details(vault),
            typed_search_attributes=labels,
        ),
        spec=ScheduleSpec(calendars=[_calendar(run)], time_zone_name=vault.config.timezone),
        policy=SchedulePolicy(
            overlap=ScheduleOverlapPolicy.SKIP, catchup_window=_CATCH_UP if catch_up else _ON_TIME
        ),
    )
    handle = client.get_schedule_handle(identity)
    try:
        current = await handle.describe()
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        # A new schedule remembers no missed run, so the store is asked instead.
        owed = catch_up and await asyncio.to_thread(run.owed)
        await client.create_schedule(identity, wanted, trigger_immediately=owed, search_attributes=labels)
        return
    arguments = await client.data_converter.encode(run.arguments)
    # An update forgets a missed run, so make none without need.
    if _timing(current.schedule) != _timing(wanted) or _action(current.schedule) != _action(
        wanted, arguments
    ):
        await handle.update(
            lambda found: ScheduleUpdate(replace(wanted, state=found.description.schedule.state))
        )
    may_start = identity not in _started_again and not current.schedule.state.paused
    if may_start and await _last_run_broke_off(client, current.info):
        _started_again.add(identity)
        await handle.trigger()


async def _last_run_broke_off(client: Client, info: ScheduleInfo) -> bool:
    """Whether the newest run failed in the workflow's own code, as one that an earlier release began does."""
    last = info.recent_actions[-1].action if info.recent_actions else None
    if isinstance(last, ScheduleActionExecutionStartWorkflow):
        handle = client.get_workflow_handle(last.workflow_id, run_id=last.first_execution_run_id)
        with suppress(RPCError):  # Temporal forgets old runs.
            if (await handle.describe()).status == WorkflowExecutionStatus.FAILED:
                try:
                    await handle.result()
                except WorkflowFailureError as error:
                    return not isinstance(error.cause, ActivityError | ChildWorkflowError) and not getattr(
                        error.cause, "non_retryable", False
                    )
    return False


def _action(schedule: Schedule, arguments: Sequence[Any] | None = None) -> object:
    """What a schedule starts. One that is read back from Temporal has its arguments encoded already."""
    action = schedule.action
    assert isinstance(action, ScheduleActionStartWorkflow)
    encoded = [payload.data for payload in (action.args if arguments is None else arguments)]
    return action.workflow, encoded, action.task_queue, action.execution_timeout


def _calendar(run: ScheduledRun) -> ScheduleCalendarSpec:
    hour, minute = map(int, run.at.split(":"))
    days = ScheduleRange(0, 6) if run.weekday is None else ScheduleRange(run.weekday)
    return ScheduleCalendarSpec(
        hour=[ScheduleRange(hour)], minute=[ScheduleRange(minute)], day_of_week=[days]
    )


def _timing(schedule: Schedule) -> object:
    calendars = [
        [
            (part.start, max(part.start, part.end))
            for part in (*calendar.hour, *calendar.minute, *calendar.day_of_week)
        ]
        for calendar in schedule.spec.calendars
    ]
    return calendars, schedule.spec.time_zone_name, schedule.policy.catchup_window
