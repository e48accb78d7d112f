"""Read past conversations, exports and commits into the stream."""

from datetime import timedelta

from temporalio import workflow

from ..activities.backfill import BackfillActivities as Steps
from ..schemas import backfill
from ..schemas.backfill import Backfilled, BackfillJob, Cursor
from .policy import ShowsProgress, run_activity

_LONG = timedelta(hours=6)
_READER_HEARTBEAT = timedelta(seconds=30)  # It beats for each conversation, so a dead worker is soon noticed.


@workflow.defn
class Backfill(ShowsProgress):
    """Each step stores what it has read, so a run that is cancelled or killed loses at most one."""

    @workflow.run
    async def run(self, job: BackfillJob) -> Backfilled:
        if job.cursor == Cursor():
            await run_activity(Steps.begin_backfill, summary="See what the vault has")
        steps = 0
        while not job.is_read:
            if steps >= backfill.STEPS_A_RUN or workflow.info().is_continue_as_new_suggested():
                workflow.continue_as_new(job)
            self.step(job.progress)
            summary = f"Read source {job.cursor.source + 1} of {len(job.sources)}"
            job = await run_activity(
                Steps.read_history, job, summary=summary, limit=_LONG, heartbeat=_READER_HEARTBEAT
            )
            steps += 1
        self.step("Writing the pages and indexing")
        await run_activity(Steps.publish_history, summary="Write the pages, and index", limit=_LONG)
        self.step("Keywords find it now. Indexing by meaning")
        embedding = await run_activity(Steps.embed_history, summary="Index by meaning", limit=_LONG)
        notice = (
            f"Keywords find all of it now. {embedding.waiting:,} passages are also found by meaning "
            "after the next night, or `nightclerk index`."
        )
        self.step("Done")
        return Backfilled(
            sources=[source.read for source in job.sources], notice=notice if embedding.waiting else None
        )
