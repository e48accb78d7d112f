"""Keep Temporal's schedules in step with the settings, leaving alone what an operator has paused."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cache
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
        spec=ScheduleSpec(
            calendars=_calendars(run.at, run.weekday, vault.zone, vault.now().year // 10 * 10),
            time_zone_name=vault.config.timezone,
        ),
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


@cache
def _calendars(at: str, weekday: int | None, zone: tzinfo, decade: int) -> list[ScheduleCalendarSpec]:
    """The times of a schedule.

    Temporal never runs at a time that the clocks skip, so each such day gets an entry of its own.
    """
    hour, minute = map(int, at.split(":"))
    clock = time(hour, minute)
    weekdays = ScheduleRange(0, 6) if weekday is None else ScheduleRange(weekday)
    usual = ScheduleCalendarSpec(
        hour=[ScheduleRange(clock.hour)], minute=[ScheduleRange(clock.minute)], day_of_week=[weekdays]
    )
    days = (date(decade, 1, 1) + timedelta(days=number) for number in range(12 * 366))
    meant = (datetime.combine(day, clock, zone) for day in days if weekday in (None, day.isoweekday() % 7))
    real = (datetime.fromtimestamp(moment.timestamp(), zone) for moment in meant)
    return [usual, *(_once(moment) for moment in real if moment.time() != clock)]


def _once(moment: datetime) -> ScheduleCalendarSpec:
    return ScheduleCalendarSpec(
        year=[ScheduleRange(moment.year)],
        month=[ScheduleRange(moment.month)],
        day_of_month=[ScheduleRange(moment.day)],
        hour=[ScheduleRange(moment.hour)],
        minute=[ScheduleRange(moment.minute)],
    )


def _timing(schedule: Schedule) -> object:
    calendars = [
        [
            (part.start, max(part.start, part.end))
            for part in (*calendar.hour, *calendar.minute, *calendar.day_of_week, *calendar.year)
        ]
        for calendar in schedule.spec.calendars
    ]
    return calendars, schedule.spec.time_zone_name, schedule.policy.catchup_window
