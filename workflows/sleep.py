"""The weekly pass that keeps a vault cheap to read."""

from collections import Counter

from temporalio import workflow
from temporalio.exceptions import ActivityError

from ..activities.sleep import SleepActivities
from ..schemas.sleep import NoteToSettle, SleepEnding, SleepNote, SleepReport, SleepRequest
from .policy import PAID, ShowsProgress, cause_of, run_activity


@workflow.defn
class Sleep(ShowsProgress):
    """Apply answers, merge duplicates, shrink cold notes, wake used ones, offer rules, and refresh links."""

    _failure: str | None = None

    @workflow.run
    async def run(self, request: SleepRequest) -> SleepReport:
        report = SleepReport(applied=True)
        start = await run_activity(SleepActivities.begin_sleep, request, summary="Begin")
        if not start.enabled:
            return SleepReport(applied=False, notice="The weekly sleep is turned off.")
        try:
            if not request.paths:
                await self._tidy(start.answered, report)
            await self._shrink(request, report)
            if not request.paths:
                await self._connect(report)
        except ActivityError as error:
            self._failure = cause_of(error)
            raise
        finally:
            ending = SleepEnding(
                run=workflow.info().run_id,
                whole_pass=not request.paths,
                summary=_in_short(report),
                failure=self._failure,
            )
            await run_activity(SleepActivities.end_sleep, ending, summary="Record the run")
        return report

    async def _tidy(self, questions: list[str], report: SleepReport) -> None:
        self.step("Applying answers")
        for question in questions:
            report.answers += await run_activity(
                SleepActivities.apply_sleep_answer, question, retry=PAID, summary="Apply an answer"
            )
        self.step("Merging near-duplicates")
        report.merges = await run_activity(SleepActivities.merge_duplicates, summary="Merge near-duplicates")

    async def _shrink(self, request: SleepRequest, report: SleepReport) -> None:
        self.step("Choosing notes")
        plan = await run_activity(SleepActivities.plan_sleep, request, summary="Choose notes")
        report.kept, report.asleep, report.notice = plan.kept, plan.asleep, plan.notice
        for number, note in enumerate(plan.notes, 1):
            self.step(f"Note {number} of {len(plan.notes)}")
            note = await self._settle(note)
            (report.kept if note.action == "keep" else report.notes).append(note)

    async def _settle(self, note: SleepNote) -> SleepNote:
        if note.action == "sleep":
            await run_activity(
                SleepActivities.summarise_note,
                note,
                queue="models",
                retry=PAID,
                summary=f"Summarise {note.tokens_before} tokens",
            )
        return await run_activity(
            SleepActivities.settle_note,
            NoteToSettle(run=workflow.info().run_id, note=note),
            summary=f"Commit: {note.action}",
        )

    async def _connect(self, report: SleepReport) -> None:
        self.step("Lifting rules")
        report.rules = await run_activity(SleepActivities.lift_rules, summary="Lift rules")
        self.step("Refreshing links")
        report.relinked = await run_activity(
            SleepActivities.refresh_links, workflow.info().run_id, summary="Refresh links"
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
