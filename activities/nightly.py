"""The night's steps. What passes between them is in the store, under the night's id, so no words pass here."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from temporalio import activity
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.exceptions import ApplicationError, TemporalError
from temporalio.service import RPCError, RPCStatusCode

from ..brain.base.progress import listening
from ..brain.vault import Vault
from ..schemas.errors import NightclerkError
from ..schemas.routing import (
    Asked,
    Asking,
    Checked,
    Counts,
    Ending,
    Halves,
    Intake,
    NightRef,
    NightSummary,
    PacketRef,
    PacketResult,
    Prepared,
    RefileIntake,
    Snapshot,
    Stop,
)

CRASHED = "Crashed"
"""The type of a failure that one capture may have caused in our own code."""
_ENDINGS = {
    WorkflowExecutionStatus.TERMINATED: "was terminated",
    WorkflowExecutionStatus.TIMED_OUT: "timed out",
}


@dataclass(frozen=True)
class NightlyActivities:
    """Each docstring says why its step can be repeated. The library loads inside the steps, to start fast."""

    vault: Vault

    @activity.defn
    async def report_lost_nights(self, tonight: NightRef) -> Counts:
        """A night that has been reported is not found again."""
        loop = asyncio.get_running_loop()

        def beat_from_a_thread() -> None:
            loop.call_soon_threadsafe(activity.heartbeat)

        with listening(beat_from_a_thread):
            lost = await report_lost_nights(activity.client(), self.vault, tonight.night)
        return Counts(counts={"lost": lost})

    @activity.defn
    def begin_night(self, ref: NightRef) -> Counts:
        """A tick leaves its page in the change that applies it, so a repeat finds none."""
        from ..brain.night.steps import begin

        info = activity.info()
        return begin(self.vault, ref.night, info.workflow_id or "", info.workflow_run_id or "")

    @activity.defn
    def catch_up_index(self) -> Counts:
        """The index only catches up with the store."""
        from ..brain.night.steps import catch_up_index

        return catch_up_index(self.vault)

    @activity.defn
    def apply_answers(self, ref: NightRef) -> Counts:
        """A question leaves Review in the change that carries out its answer."""
        from ..brain.night.steps import apply_answers

        return apply_answers(self.vault, ref.night)

    @activity.defn
    def snapshot_inbox(self, intake: Intake) -> Snapshot:
        """The stream takes each id once, and the first stored snapshot wins."""
        from ..brain.night.steps import snapshot

        return snapshot(self.vault, intake)

    @activity.defn
    def snapshot_filed(self, intake: RefileIntake) -> Snapshot:
        """The first stored snapshot wins."""
        from ..brain.night.steps import snapshot_filed

        return snapshot_filed(self.vault, intake)

    @activity.defn
    def prepare_packet(self, ref: PacketRef) -> Prepared:
        """The first stored packet wins."""
        with _crashes_marked():
            return steps_for(self.vault, ref).prepare(self.vault, ref)

    @activity.defn
    def ask_model(self, asking: Asking) -> Asked:
        """The answer is stored before this returns, and a repeat finds it."""
        from ..brain.night.requests import ask

        return ask(self.vault, asking)

    @activity.defn
    def check_plan(self, ref: PacketRef) -> Checked:
        """The first stored result wins."""
        with _crashes_marked():
            return steps_for(self.vault, ref).check(self.vault, ref)

    @activity.defn
    def settle_packet(self, ref: PacketRef) -> Checked:
        """The first stored result wins, so a late attempt cannot file things differently."""
        with _crashes_marked():
            return steps_for(self.vault, ref).settle(self.vault, ref)

    @activity.defn
    def file_packet(self, ref: PacketRef) -> PacketResult:
        """Only captures that are still in the inbox, and not in the ledger, are filed."""
        with _crashes_marked():
            return steps_for(self.vault, ref).file(self.vault, ref)

    @activity.defn
    def halve_packet(self, ref: PacketRef) -> Halves:
        """The first stored halves win."""
        return steps_for(self.vault, ref).halve(self.vault, ref)

    @activity.defn
    def set_capture_aside(self, stop: Stop) -> PacketResult:
        """The capture leaves the inbox in the change that asks about it."""
        with _crashes_marked():
            return steps_for(self.vault, stop.ref).set_aside(self.vault, stop)

    @activity.defn
    def leave_waiting(self, stop: Stop) -> PacketResult:
        """It only records the reason."""
        return steps_for(self.vault, stop.ref).leave_waiting(self.vault, stop)

    @activity.defn
    def leave_the_rest(self, stop: Stop) -> PacketResult:
        """It only records the reason."""
        from ..brain.night.packet_steps import leave_the_rest

        return leave_the_rest(self.vault, stop)

    @activity.defn
    def rewrite_projections(self, ref: NightRef) -> Counts:
        """Pages are written only where they differ."""
        from ..brain.night.finish import project

        return project(self.vault, ref.night)

    @activity.defn
    def lint_night(self, ref: NightRef) -> Counts:
        """It changes no note."""
        from ..brain.night.finish import lint

        return lint(self.vault, ref.night)

    @activity.defn
    def index_night(self) -> Counts:
        """The index only catches up with the store."""
        from ..brain.night.finish import refresh_index

        return refresh_index(self.vault)

    @activity.defn
    def report_night(self, ending: Ending) -> NightSummary:
        """A night that has been reported is only summed up again."""
        from ..brain.night.finish import report

        return report(self.vault, ending)

    @activity.defn
    def end_refiling(self, ending: Ending) -> NightSummary:
        """It only counts, and clears what the steps stored."""
        from ..brain.night.finish import end_refiling

        return end_refiling(self.vault, ending)


def steps_for(vault: Vault, ref: PacketRef):  # noqa: ANN201 - a union of two modules cannot be written
    """The module with this packet's steps: those for captures, or those of the same names for a source."""
    from ..brain.night import packet_steps, requests, source_steps

    return source_steps if requests.batch_at(vault, ref).source else packet_steps


async def report_lost_nights(client: Client, vault: Vault, tonight: str | None = None) -> int:
    """Report each night that ended without a word: terminated, timed out, or gone with its server."""
    from ..brain.night import finish

    count = 0
    for night in await asyncio.to_thread(finish.unreported, vault):
        try:
            status = (await client.get_workflow_handle(night.workflow_id).describe()).status
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            status = None
        if status not in (WorkflowExecutionStatus.RUNNING, WorkflowExecutionStatus.CONTINUED_AS_NEW):
            how = _ENDINGS.get(status, "was cut off") if status else "was cut off"
            if night in await asyncio.to_thread(finish.unreported, vault):  # It may just have ended well.
                await asyncio.to_thread(finish.report_lost, vault, night, how, tonight)
                count += 1
    return count


@contextmanager
def _crashes_marked() -> Iterator[None]:
    """A fault of ours comes again with the same captures, so the workflow halves them instead of retrying."""
    try:
        yield
    except (NightclerkError, TemporalError, OSError):
        raise
    except Exception as error:
        activity.logger.exception("A packet could not be filed")
        said = f"nightclerk failed on it ({type(error).__name__}). Please report this."
        raise ApplicationError(said, type=CRASHED, non_retryable=True) from None
