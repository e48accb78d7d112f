"""The one list of workflows, activities and schedules."""

from collections.abc import Callable
from typing import Any

from ..activities.backfill import BackfillActivities
from ..activities.capture import CaptureActivities
from ..activities.edit import EditActivities
from ..activities.indexing import IndexActivities
from ..activities.ingest import IngestActivities
from ..activities.lint import LintActivities
from ..activities.nightly import NightlyActivities
from ..activities.sleep import SleepActivities
from ..brain.vault import Vault, health
from ..schemas.sleep import SleepRequest
from ..workflows.backfill import Backfill
from ..workflows.capture import Capture
from ..workflows.edit import Edit
from ..workflows.indexing import Index
from ..workflows.ingest import Ingest
from ..workflows.lint import Lint
from ..workflows.nightly import Nightly, Refile
from ..workflows.packet import Packet
from ..workflows.sleep import Sleep
from .schedules import ScheduledRun

WORKFLOWS = (Capture, Edit, Nightly, Packet, Refile, Ingest, Backfill, Index, Sleep, Lint)
"""These all run on the `vault` queue."""
ACTIVITIES = (
    CaptureActivities,
    EditActivities,
    NightlyActivities,
    IngestActivities,
    BackfillActivities,
    IndexActivities,
    SleepActivities,
    LintActivities,
)
"""Each public method is an activity. Every worker has them all, and the workflow chooses the queue."""


def activities(vault: Vault) -> list[Callable[..., Any]]:
    groups = [group(vault) for group in ACTIVITIES]
    return [getattr(group, name) for group in groups for name in vars(type(group)) if name[0] != "_"]


def scheduled_runs(vault: Vault) -> list[ScheduledRun]:
    settings = vault.settings
    return [
        ScheduledRun(
            name="nightly",
            workflow=Nightly.run,
            summary="File the inbox",
            at=settings.schedule.night,
            owed=lambda: health.night_is_owed(vault),
        ),
        ScheduledRun(
            name="sleep",
            workflow=Sleep.run,
            summary="The weekly sleep",
            at=settings.sleep.at,
            weekday=0,
            arguments=[SleepRequest(scheduled=True)],
            owed=lambda: health.weekly_pass_is_owed(vault, "sleep"),
        ),
        ScheduledRun(
            name="lint",
            workflow=Lint.run,
            summary="The weekly lint",
            at=settings.lint.at,
            weekday=0,
            owed=lambda: health.weekly_pass_is_owed(vault, "lint"),
        ),
    ]
