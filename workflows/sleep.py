"""The weekly pass that keeps a vault cheap to read."""

from collections import Counter

from temporalio import workflow
from temporalio.exceptions import ActivityError

from ..activities.sleep import Sleeping
from ..schemas.sleep import SleepNote, SleepReport, SleepRequest
from .policy import PAID, PATIENT, QUICK, SLOW, ShowsProgress, cause_of, sibling_queue

_run = workflow.execute_activity_method


@workflow.defn
class Sleep(ShowsProgress):
    """Apply answers, merge duplicates, shrink cold notes, wake used ones, lift rules, and refresh links."""

    _failure: str | None = None

    @workflow.run
    async def run(self, request: SleepRequest) -> SleepReport:
        report = SleepReport(applied=True)
        questions = await _run(
            Sleeping.begin_sleep, request, start_to_close_timeout=QUICK, retry_policy=PATIENT, summary="Begin"
        )
        if questions is None:
            return SleepReport(applied=False, notice="The weekly sleep is turned off.")
        try:
            if not request.paths:
                await self._tidy(questions, report)
            await self._shrink(request, report)
            if not request.paths:
                await self._connect(report)
        except ActivityError as error:
            self._failure = cause_of(error)
            raise
        finally:
            await _run(
                Sleeping.end_sleep,
                args=[not request.paths, self._failure, workflow.info().run_id, _in_short(report)],
                start_to_close_timeout=SLOW,
                retry_policy=PATIENT,
                summary="Record the run",
            )
        return report

    async def _tidy(self, questions: list[str], report: SleepReport) -> None:
        self.step("Applying answers")
        for question in questions:
            report.answers += await _run(
                Sleeping.apply_sleep_answer,
                question,
                start_to_close_timeout=SLOW,
                retry_policy=PAID,
                summary="Apply an answer",
            )
        self.step("Merging near-duplicates")
        report.merges = await _run(
            Sleeping.merge_duplicates,
            start_to_close_timeout=SLOW,
            retry_policy=PATIENT,
            summary="Merge near-duplicates",
        )

    async def _shrink(self, request: SleepRequest, report: SleepReport) -> None:
        self.step("Choosing notes")
        plan = await _run(
            Sleeping.plan_sleep,
            request,
            start_to_close_timeout=SLOW,
            retry_policy=PATIENT,
            summary="Choose notes",
        )
        report.kept, report.asleep, report.notice = plan.kept, plan.asleep, plan.notice
        for number, note in enumerate(plan.notes, 1):
            self.step(f"Note {number} of {len(plan.notes)}")
            note = await self._settle(note)
            (report.kept if note.action == "keep" else report.notes).append(note)

    async def _settle(self, note: SleepNote) -> SleepNote:
        if note.action == "sleep":
            await _run(
                Sleeping.summarise_note,
                note,
                task_queue=sibling_queue("models"),
                start_to_close_timeout=SLOW,
                retry_policy=PAID,
                summary=f"Summarise {note.tokens_before} tokens",
            )
        return await _run(
            Sleeping.settle_note,
            args=[note, workflow.info().run_id],
            start_to_close_timeout=QUICK,
            retry_policy=PATIENT,
            summary=f"Commit: {note.action}",
        )

    async def _connect(self, report: SleepReport) -> None:
        self.step("Lifting rules")
        report.rules = await _run(
            Sleeping.lift_rules, start_to_close_timeout=SLOW, retry_policy=PATIENT, summary="Lift rules"
        )
        self.step("Refreshing links")
        report.relinked = await _run(
            Sleeping.refresh_links,
            workflow.info().run_id,
            start_to_close_timeout=SLOW,
            retry_policy=PATIENT,
            summary="Refresh links",
        )


def _in_short(report: SleepReport) -> str:
    actions = Counter(note.action for note in report.notes)
    saved = sum(note.tokens_before - note.tokens_after for note in report.notes if note.action == "sleep")
    counts = {
        "asleep": actions["sleep"],
        "tokens saved": saved,
        "woken": actions["wake"],
        "proposed": actions["ask"],
        "merges": len(report.merges),
        "rules": len(report.rules),
        "relinked": len(report.relinked),
    }
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count)
