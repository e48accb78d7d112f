"""What sleep registers."""

from ...activities.sleep import Sleeping
from ...brain.vault import Vault, weekly
from ...schemas.sleep import SleepRequest
from ...workflows.sleep import Sleep
from .job import Job, Timetable


def job(vault: Vault) -> Job:
    steps = Sleeping(vault)
    sundays = Timetable(
        name="sleep",
        workflow=Sleep.run,
        summary="The weekly sleep",
        at=vault.settings.sleep.at,
        weekday=0,
        arguments=[SleepRequest(scheduled=True)],
        owed=lambda: weekly.is_owed(vault, "sleep"),
    )
    return Job(
        workflows=[Sleep],
        activities={
            "vault": [
                steps.begin_sleep,
                steps.apply_sleep_answer,
                steps.plan_sleep,
                steps.settle_note,
                steps.merge_duplicates,
                steps.lift_rules,
                steps.refresh_links,
                steps.end_sleep,
            ],
            "models": [steps.summarise_note],
        },
        timetables=[sundays],
    )
