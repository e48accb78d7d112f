"""The way for a machine that is not home to change a note."""

from temporalio import workflow

from ..activities.edit import EditActivities
from ..schemas.change import Change, Outcome
from .policy import run_activity


@workflow.defn
class Edit:
    """Commit a change whose new contents the sender has already left in the store."""

    @workflow.run
    async def run(self, change: Change) -> Outcome:
        return await run_activity(
            EditActivities.commit_change, change, summary=f"Commit {len(change.steps)} files"
        )
