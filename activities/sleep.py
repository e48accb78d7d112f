"""The steps of `Sleep`. `run` names one run, and is part of each change's id."""

from contextlib import suppress
from dataclasses import dataclass

from temporalio import activity

from ..brain.base.ids import short_id
from ..brain.pages.logbook import log_pass
from ..brain.pages.sleep_questions import AUTHOR
from ..brain.pages.waking import wake
from ..brain.search import open_index
from ..brain.sleep.answers import answered, apply_answer, propose
from ..brain.sleep.consolidation import consolidate
from ..brain.sleep.links import refresh_links
from ..brain.sleep.planning import plan
from ..brain.sleep.put_to_sleep import commit_summary, prepare_summary, skipped
from ..brain.sleep.rules import lift_rules
from ..brain.sleep.survey import Survey
from ..brain.vault import Vault, health, usage
from ..brain.vault.changes.commit import commit, recover
from ..schemas.errors import BadInput, Conflict, NotFound
from ..schemas.sleep import (
    Merge,
    NoteToSettle,
    Rule,
    SleepEnding,
    SleepNote,
    SleepReport,
    SleepRequest,
    SleepStart,
)


@dataclass(frozen=True)
class SleepActivities:
    vault: Vault

    @activity.defn
    def begin_sleep(self, request: SleepRequest) -> SleepStart:
        """Finish any interrupted change, and list the answered questions."""
        recover(self.vault)
        usage.record_read(self.vault, None)
        if request.scheduled and not self.vault.settings.sleep.enabled:
            return SleepStart(enabled=False)
        return SleepStart(answered=[] if request.paths else answered(self.vault))

    @activity.defn
    def apply_sleep_answer(self, question: str) -> bool:
        """Act on a ticked question. It leaves Review last, so a repeat finishes the work or finds none."""
        return apply_answer(self.vault, question)

    @activity.defn
    def plan_sleep(self, request: SleepRequest) -> SleepReport:
        """Choose the notes to shrink, wake or ask about. It writes nothing."""
        return plan(Survey(self.vault), request)

    @activity.defn
    def summarise_note(self, note: SleepNote) -> None:
        """Store a summary of the note. The first one wins, so a retry does not pay twice."""
        prepare_summary(self.vault, note, Survey(self.vault).linked_parts(note.path))

    @activity.defn
    def settle_note(self, task: NoteToSettle) -> SleepNote:
        """Shrink, wake or ask about a note. The log remembers the change's id, so a repeat writes nothing."""
        note, run = task.note, task.run
        try:
            if note.action == "ask":
                return propose(self.vault, note)
            if note.action == "sleep":
                return commit_summary(self.vault, note, run)
            change = f"wake-{short_id(run, note.path)}"
            woken = wake(self.vault, note.path, author=AUTHOR, commit=commit, id=change)
            return woken.model_copy(update={"score": note.score, "why": f"{note.why} {woken.why}"})
        except (BadInput, Conflict, NotFound) as error:
            return skipped(note, str(error))

    @activity.defn
    def merge_duplicates(self) -> list[Merge]:
        """Merge near-duplicate notes. A merge's id follows from its notes, so none is made twice."""
        return consolidate(Survey(self.vault), apply=True).merges

    @activity.defn
    def lift_rules(self) -> list[Rule]:
        """Ask about the rules in much-read notes. A question's id follows from its words, so none comes twice."""
        return [
            rule.model_copy(update={"text": None})
            for rule in lift_rules(Survey(self.vault), apply=True).rules
        ]

    @activity.defn
    def refresh_links(self, run: str) -> list[str]:
        """Renew the automatic links, once for a run. An edit made meanwhile puts them off until next week."""
        with suppress(Conflict):
            found = refresh_links(Survey(self.vault), apply=True, id=f"links-{short_id(run)}")
            return found.paths[:1000]
        return []

    @activity.defn
    def end_sleep(self, ending: SleepEnding) -> None:
        """Record how the run ended, under the run's own id."""
        if ending.failure:
            health.report(
                self.vault, "sleep", f"Sleep did not finish: {ending.failure} Run `nightclerk sleep --apply`."
            )
            return
        if ending.summary:
            log_pass(self.vault, "sleep", ending.summary, ending.run)
        open_index(self.vault).refresh(vectors=False)
        if ending.whole_pass:
            health.clear(self.vault, "sleep")
            health.record_success(self.vault, "sleep")
