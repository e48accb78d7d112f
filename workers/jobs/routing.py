"""What the night registers."""

from ...activities.nightly import Routing
from ...brain.vault import Vault, health
from ...workflows.nightly import Nightly
from .job import Job, Timetable


def job(vault: Vault) -> Job:
    routing = Routing(vault)
    steps = [
        routing.begin_night,
        routing.snapshot_inbox,
        routing.plan_batch,
        routing.file_batch,
        routing.rewrite_projections,
        routing.lint_night,
        routing.index_night,
        routing.report_night,
    ]
    nightly = Timetable(
        name="nightly",
        workflow=Nightly.run,
        summary="File the inbox",
        at=vault.settings.schedule.night,
        owed=lambda: health.night_is_owed(vault),
    )
    return Job(workflows=[Nightly], activities={"vault": steps}, timetables=[nightly])
