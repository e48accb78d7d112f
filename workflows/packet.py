"""One packet of a night: ask, check, file, repair, and halve where it will not go whole."""

from collections import Counter
from datetime import timedelta
from typing import Literal

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError, CancelledError

from ..activities.nightly import CRASHED, NightlyActivities
from ..schemas.routing import Asked, Asking, PacketJob, PacketRef, PacketResult, Stop
from .policy import HEARTBEAT, ShowsProgress, cause_of, run_activity, sibling_queue

MODEL_FAILED = "ModelFailed"
"""The type of the failure when the model is down, badly set up, or answers nothing that can be read."""
UNREADABLE = "The model gave no answer that could be read."

_LONGEST_CALL = timedelta(hours=1)
_NO_WORKER = timedelta(minutes=15)
_BY_HAND = RetryPolicy(initial_interval=timedelta(seconds=1), maximum_attempts=3)
_ALL_NIGHT = RetryPolicy(initial_interval=timedelta(seconds=2), maximum_interval=timedelta(minutes=15))
_MOST_UNREADABLE = 2
_MOST_SET_ASIDE = 10
"""Past these, the fault is not in the captures."""


@workflow.defn
class Packet(ShowsProgress):
    """File some captures of one project, or the claims of a part of a source."""

    @workflow.run
    async def run(self, job: PacketJob) -> PacketResult:
        self._job, self._tokens = job, 0
        result = await self._round(job.ref)
        if result.to_repair and job.planner and not job.ref.repair:
            result.outcomes["waiting"] -= result.to_repair
            result.to_repair = 0
            result = _sum(result, await self._round(job.ref.model_copy(update={"repair": True})))
        result.tokens += self._tokens
        return result

    async def _round(self, ref: PacketRef) -> PacketResult:
        try:
            asked = await self._plan(ref)
            if asked.outcome == "answered":
                self.step("File")
                await run_activity(NightlyActivities.settle_packet, ref, summary="Settle each capture")
                return await run_activity(NightlyActivities.file_packet, ref, summary="File")
            if asked.outcome == "over_budget":
                return PacketResult(notice=asked.reason)
            return await self._halve(Stop(ref=ref, reason=asked.reason or ""), asked.outcome == "unreadable")
        except ActivityError as error:
            if not (isinstance(error.cause, ApplicationError) and error.cause.type == CRASHED):
                raise
            return await self._halve(Stop(ref=ref, reason=cause_of(error), crashed=True), False)

    async def _plan(self, ref: PacketRef) -> Asked:
        if self._job.planner == "offline":
            return Asked()
        if self._job.planner:
            packet = await run_activity(NightlyActivities.prepare_packet, ref, summary="Write the packet")
            if not packet.captures:
                return Asked()
            asked = await self._ask(ref, "plan", "Ask for a repair" if ref.repair else "Ask for a plan")
            if asked.outcome != "answered":
                return asked
        checked = await run_activity(NightlyActivities.check_plan, ref, summary="Check the plan")
        return await self._ask(ref, "meaning", "Check the meaning") if checked.to_judge else Asked()

    async def _ask(self, ref: PacketRef, about: Literal["plan", "meaning"], summary: str) -> Asked:
        """An answer that cannot be read is asked for once more."""
        self.step(summary)
        asked = await self._ask_once(Asking(ref=ref, about=about), summary)
        if asked.outcome == "unreadable":
            asked = await self._ask_once(Asking(ref=ref, about=about, again=True), f"{summary}, again")
        return asked

    async def _ask_once(self, asking: Asking, summary: str) -> Asked:
        until = self._job.until
        try:
            asked = await workflow.execute_activity_method(
                NightlyActivities.ask_model,
                asking,
                task_queue=sibling_queue("models"),
                start_to_close_timeout=_LONGEST_CALL,
                schedule_to_close_timeout=max(until - workflow.now(), _LONGEST_CALL) if until else None,
                schedule_to_start_timeout=None if until else _NO_WORKER,
                heartbeat_timeout=HEARTBEAT,
                retry_policy=_ALL_NIGHT if until else _BY_HAND,
                summary=summary,
            )
        except ActivityError as error:
            if isinstance(error.cause, CancelledError):
                raise
            raise ApplicationError(cause_of(error), type=MODEL_FAILED, non_retryable=True) from error
        self._tokens += asked.tokens
        return asked

    async def _halve(self, stop: Stop, unreadable: bool) -> PacketResult:
        """A plan that was handed in answers the whole packet, so that cannot be halved."""
        if self._job.planner is None:
            raise ApplicationError(
                stop.reason, type=None if stop.crashed else MODEL_FAILED, non_retryable=True
            )
        self.step("Halve")
        halves = await run_activity(NightlyActivities.halve_packet, stop.ref, summary="Halve the packet")
        if not halves.packets and unreadable:
            left = await run_activity(
                NightlyActivities.leave_waiting, stop, summary="Leave the capture waiting"
            )
            return left.model_copy(update={"unreadable": 1})
        if not halves.packets:
            return await run_activity(
                NightlyActivities.set_capture_aside, stop, summary="Set the capture aside"
            )
        result = PacketResult()
        for name in halves.packets:
            ref = stop.ref.model_copy(update={"packet": name})
            result = _sum(result, await run_packet(self._job.model_copy(update={"ref": ref})))
            if result.notice:
                break
            if result.set_aside > _MOST_SET_ASIDE:
                raise ApplicationError(stop.reason, non_retryable=True)
            if result.unreadable >= _MOST_UNREADABLE and set(result.outcomes) == {"waiting"}:
                raise ApplicationError(f"{UNREADABLE} {stop.reason}", type=MODEL_FAILED, non_retryable=True)
        return result


async def run_packet(job: PacketJob) -> PacketResult:
    return await workflow.execute_child_workflow(
        Packet.run,
        job,
        id=f"packet-{job.ref.night}-{job.ref.packet}",
        static_summary=f"Packet {job.ref.packet}",
    )


def _sum(first: PacketResult, second: PacketResult) -> PacketResult:
    counts = ("accepted", "refused", "to_repair", "unreadable", "set_aside", "tokens")
    return PacketResult(
        outcomes=dict(Counter(first.outcomes) + Counter(second.outcomes)),
        notice=first.notice or second.notice,
        **{name: getattr(first, name) + getattr(second, name) for name in counts},
    )
