"""The way for a machine that is not home to change a note."""

from temporalio import workflow

from ..activities.writing import Writing
from ..schemas.change import Change, Outcome
from .policy import PATIENT, QUICK


@workflow.defn
class Edit:
    """Commit a change whose new contents the sender has already left in the store."""

    @workflow.run
    async def run(self, change: Change) -> Outcome:
        return await workflow.execute_activity_method(
            Writing.commit_change,
            change,
            start_to_close_timeout=QUICK,
            retry_policy=PATIENT,
            summary=f"Commit {len(change.steps)} files",
        )
