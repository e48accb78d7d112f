"""The night shift, and `refile`, which takes packets of the past through the same steps."""

import asyncio
from datetime import timedelta

from temporalio import workflow
from temporalio.exceptions import ActivityError, ApplicationError, ChildWorkflowError

from ..activities.nightly import NightlyActivities
from ..schemas import routing
from ..schemas.routing import (
    Ending,
    Intake,
    NightOptions,
    NightRef,
    NightSummary,
    PacketJob,
    PacketRef,
    Progress,
    RefileIntake,
    RefileOptions,
    Snapshot,
    Stop,
)
from .packet import MODEL_FAILED, UNREADABLE, run_packet
from .policy import ShowsProgress, cause_of, run_activity

_INDEXING = timedelta(hours=6)
"""A first night embeds the whole vault. A step that stops making progress is noticed by its heartbeat."""
_PATIENCE = timedelta(hours=6)


class _FilesPackets(ShowsProgress):
    async def file_packets(self, options: NightOptions, progress: Progress) -> None:
        """Run the packets one after another, because each is planned against the notes that the last wrote."""
        total, first = progress.snapshot.packets, progress.done
        while progress.done < total:
            if progress.done - first >= routing.PACKETS_A_RUN:
                workflow.continue_as_new(options.model_copy(update={"progress": progress}))
            self.step(f"Packet {progress.done + 1} of {total}")
            ref = PacketRef(night=progress.night, packet=f"{progress.done:05}")
            try:
                result = await run_packet(
                    PacketJob(ref=ref, planner=progress.snapshot.planner, until=progress.until)
                )
                stop = Stop(ref=ref, reason=result.notice) if result.notice else None
                progress.failure = UNREADABLE if result.unreadable else progress.failure
            except ChildWorkflowError as error:
                if not _is_the_models(error):
                    raise
                progress.failure = cause_of(error)
                stop = Stop(ref=ref, reason=progress.failure, crashed=True)
            if stop:
                await run_activity(NightlyActivities.leave_the_rest, stop, summary="Leave the rest waiting")
                return
            progress.done += 1

    def end(self, summary: NightSummary) -> NightSummary:
        """Return the summary, or fail with it: a run whose model failed must show as failed."""
        if summary.failure:
            self.step("Failed")
            raise ApplicationError(summary.failure, summary, type=MODEL_FAILED, non_retryable=True)
        counts = ", ".join(f"{count} {outcome}" for outcome, count in summary.outcomes.items())
        self.step(f"Done: {counts or 'there was nothing to file'}")
        return summary


@workflow.defn
class Nightly(_FilesPackets):
    """File whatever is in the inbox now. Later captures wait for the next run."""

    @workflow.run
    async def run(self, options: NightOptions | None = None) -> NightSummary:
        options = options or NightOptions()
        ref = NightRef(night=options.progress.night if options.progress else _new_name())
        try:
            progress = options.progress or _starting(ref.night, options, await self._begin(ref, options))
            await self.file_packets(options, progress)
            self.step("Sweep, and rewrite the maps")
            await run_activity(
                NightlyActivities.rewrite_projections, ref, summary="Sweep, and rewrite the maps"
            )
            await run_activity(NightlyActivities.lint_night, ref, summary="Lint what changed")
            self.step("Refresh the index")
            await run_activity(NightlyActivities.index_night, summary="Refresh the index", limit=_INDEXING)
        except (ActivityError, ChildWorkflowError, asyncio.CancelledError) as error:
            await self._report(Ending(night=ref.night, failure=cause_of(error) or "It was cancelled."))
            raise
        return self.end(await self._report(Ending(night=ref.night, failure=progress.failure, finished=True)))

    async def _begin(self, ref: NightRef, options: NightOptions) -> Snapshot:
        self.step("Catch up with the vault")
        await run_activity(NightlyActivities.begin_night, ref, summary="Take in what was done by hand")
        await run_activity(
            NightlyActivities.report_lost_nights, ref, summary="Report nights that were cut off"
        )
        await run_activity(NightlyActivities.catch_up_index, summary="Catch the index up", limit=_INDEXING)
        await run_activity(NightlyActivities.apply_answers, ref, summary="Apply the answers in Review")
        self.step("Copy the inbox to the stream")
        intake = Intake(night=ref.night, options=options)
        return await run_activity(
            NightlyActivities.snapshot_inbox, intake, summary="Copy the inbox to the stream", limit=_INDEXING
        )

    async def _report(self, ending: Ending) -> NightSummary:
        self.step("Write the morning report")
        return await run_activity(NightlyActivities.report_night, ending, summary="Write the morning report")


@workflow.defn
class Refile(_FilesPackets):
    """Have a model go over what was filed without one. The changes are staged, and no note is written."""

    @workflow.run
    async def run(self, options: RefileOptions) -> NightSummary:
        if (progress := options.progress) is None:
            intake = RefileIntake(night=_new_name(), options=options)
            await run_activity(
                NightlyActivities.catch_up_index, summary="Catch the index up", limit=_INDEXING
            )
            found = await run_activity(
                NightlyActivities.snapshot_filed, intake, summary="List what no model has read"
            )
            progress = _starting(intake.night, options, found)
        await self.file_packets(options, progress)
        ending = Ending(night=progress.night, failure=progress.failure)
        return self.end(
            await run_activity(NightlyActivities.end_refiling, ending, summary="Count the changes")
        )


def _new_name() -> str:
    return f"{workflow.now():%Y%m%d-%H%M%S-%f}-{workflow.info().run_id[-6:]}"


def _starting(night: str, options: NightOptions, snapshot: Snapshot) -> Progress:
    return Progress(
        night=night, snapshot=snapshot, until=workflow.now() + _PATIENCE if options.patient else None
    )


def _is_the_models(error: BaseException | None) -> bool:
    while isinstance(error, ChildWorkflowError):
        error = error.cause
    return isinstance(error, ApplicationError) and error.type == MODEL_FAILED
