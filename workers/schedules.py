"""Keep Temporal's schedules in step with the settings, leaving alone what an operator has paused."""

import asyncio
from dataclasses import replace
from datetime import timedelta

from temporalio.client import (
    Client,
    Schedule,
    ScheduleActionStartWorkflow,
    ScheduleCalendarSpec,
    ScheduleOverlapPolicy,
    SchedulePolicy,
    ScheduleRange,
    ScheduleSpec,
    ScheduleUpdate,
)
from temporalio.service import RPCError, RPCStatusCode

from ..brain.vault import Vault
from ..workflows.policy import queue_name
from .client.labels import details, search_attributes
from .jobs.job import Timetable

_CATCH_UP = timedelta(days=365)
_ON_TIME = timedelta(minutes=10)


def schedule_id(vault: Vault, name: str) -> str:
    return f"{name}-{vault.id}"


async def ensure_schedule(client: Client, vault: Vault, timetable: Timetable) -> None:
    identity, catch_up = schedule_id(vault, timetable.name), vault.settings.schedule.catch_up
    labels = await search_attributes(client, vault.id, timetable.name)
    wanted = Schedule(
        action=ScheduleActionStartWorkflow(
            timetable.workflow,
            args=timetable.arguments,
            id=identity,
            task_queue=queue_name("vault", vault.id),
            execution_timeout=timetable.timeout,
            static_summary=timetable.summary,
            static_details=details(vault),
            typed_search_attributes=labels,
        ),
        spec=ScheduleSpec(calendars=[_calendar(timetable)], time_zone_name=vault.config.timezone),
        policy=SchedulePolicy(
            overlap=ScheduleOverlapPolicy.SKIP, catchup_window=_CATCH_UP if catch_up else _ON_TIME
        ),
    )
    handle = client.get_schedule_handle(identity)
    try:
        current = (await handle.describe()).schedule
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
        # A new schedule remembers no missed run, so the store is asked instead.
        owed = catch_up and timetable.owed is not None and await asyncio.to_thread(timetable.owed)
        await client.create_schedule(identity, wanted, trigger_immediately=owed, search_attributes=labels)
        return
    if _timing(current) != _timing(wanted):  # An update forgets a missed run, so make none without need.
        await handle.update(
            lambda found: ScheduleUpdate(replace(wanted, state=found.description.schedule.state))
        )


def _calendar(timetable: Timetable) -> ScheduleCalendarSpec:
    hour, minute = map(int, timetable.at.split(":"))
    days = ScheduleRange(0, 6) if timetable.weekday is None else ScheduleRange(timetable.weekday)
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
