"""The weekly deep pass of lint."""

from temporalio import workflow
from temporalio.exceptions import ActivityError

from ..activities.lint import Linting
from ..schemas.lint import LintSummary
from .policy import PAID, PATIENT, QUICK, SLOW, ShowsProgress, cause_of


@workflow.defn
class Lint(ShowsProgress):
    """Check every note, store the findings, and log how many there are. The result holds counts only."""

    @workflow.run
    async def run(self) -> LintSummary:
        run = workflow.execute_activity_method
        summary, failure = None, None
        try:
            self.step("Checking every note")
            summary = await run(
                Linting.lint_vault, start_to_close_timeout=SLOW, retry_policy=PAID, summary="Check every note"
            )
            return summary
        except ActivityError as error:
            failure = cause_of(error)
            raise
        finally:
            await run(
                Linting.end_lint,
                args=[summary, failure, workflow.info().run_id],
                start_to_close_timeout=QUICK,
                retry_policy=PATIENT,
                summary="Record the run",
            )
