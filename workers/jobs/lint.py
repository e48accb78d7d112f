"""What lint registers."""

from ...activities.lint import Linting
from ...brain.vault import Vault, weekly
from ...workflows.lint import Lint
from .job import Job, Timetable


def job(vault: Vault) -> Job:
    steps = Linting(vault)
    sundays = Timetable(
        name="lint",
        workflow=Lint.run,
        summary="The weekly lint",
        at=vault.settings.lint.at,
        weekday=0,
        owed=lambda: weekly.is_owed(vault, "lint"),
    )
    return Job(
        workflows=[Lint], activities={"vault": [steps.lint_vault, steps.end_lint]}, timetables=[sundays]
    )
