"""The weekly deep pass of lint."""

from temporalio import workflow
from temporalio.exceptions import ActivityError

from ..activities.lint import LintActivities
from ..schemas.lint import LintEnding, LintSummary
from .policy import PAID, QUICK, ShowsProgress, cause_of, run_activity


@workflow.defn
class Lint(ShowsProgress):
    """Check every note, store the findings, and log how many there are. The result holds counts only."""

    @workflow.run
    async def run(self) -> LintSummary:
        summary, failure = None, None
        try:
            self.step("Checking every note")
            summary = await run_activity(LintActivities.lint_vault, summary="Check every note", retry=PAID)
            return summary
        except ActivityError as error:
            failure = cause_of(error)
            raise
        finally:
            ending = LintEnding(run=workflow.info().run_id, summary=summary, failure=failure)
            await run_activity(LintActivities.end_lint, ending, summary="Record the run", limit=QUICK)
