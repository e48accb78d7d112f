"""Build the home's index: read the notes, embed them a slice at a time, and optimise."""

from datetime import timedelta

from temporalio import workflow

from ..activities.indexing import IndexActivities as Steps
from ..schemas import indexing
from ..schemas.indexing import Indexed, IndexJob
from .policy import ShowsProgress, run_activity

_LONG = timedelta(hours=6)


@workflow.defn
class Index(ShowsProgress):
    """The index itself says what is owed, so a run that is cancelled or killed leaves the rest to the next."""

    @workflow.run
    async def run(self, job: IndexJob) -> Indexed:
        if (done := job.so_far) is None:
            self.step("Reading the notes")
            done = await run_activity(Steps.read_notes, summary="Read the notes", limit=_LONG)
        steps = 0
        while True:
            left = f", {done.without_vectors:,} to go" if done.without_vectors else ""
            self.step(f"Keywords find {done.sections:,} sections. Embedded {done.embedded:,}{left}")
            part = await run_activity(Steps.embed_sections, job, summary="Embed a slice", limit=_LONG)
            done.embedded += part.embedded
            done.without_vectors = part.without_vectors
            if not part.has_more:
                break
            steps += 1
            if steps >= indexing.STEPS_A_RUN or workflow.info().is_continue_as_new_suggested():
                workflow.continue_as_new(job.model_copy(update={"so_far": done}))
        if not done.without_vectors:
            self.step("Optimising")
            last = await run_activity(Steps.optimise_index, summary="Optimise", limit=_LONG)
            last.changed += done.changed
            last.embedded += done.embedded
            done = last
        left = f". Only keywords find {done.without_vectors:,} sections" if done.without_vectors else ""
        self.step(f"Done{left}")
        return done
