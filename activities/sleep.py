"""The steps of sleep. `run` names one run, and is part of each change's id."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from temporalio import activity

from ..brain.base.ids import short_id
from ..brain.vault import Vault, health, usage, weekly
from ..brain.vault.changes.commit import commit, recover
from ..schemas.errors import BadInput, Conflict, NotFound
from ..schemas.sleep import Merge, Rule, SleepNote, SleepReport, SleepRequest


@dataclass(frozen=True)
class Sleeping:
    vault: Vault

    @activity.defn
    def begin_sleep(self, request: SleepRequest) -> list[str] | None:
        """The answered questions; None if the weekly run is turned off. Repeating it only reads."""
        from ..brain.sleep.answers import answered

        recover(self.vault)
        usage.record_read(self.vault, None)
        if request.scheduled and not self.vault.settings.sleep.enabled:
            return None
        return [] if request.paths else answered(self.vault)

    @activity.defn
    def apply_sleep_answer(self, question: str) -> bool:
        """The question leaves Review last, so a repeat finishes the work or finds none."""
        from ..brain.sleep.answers import apply_answer

        return apply_answer(self.vault, question)

    @activity.defn
    def plan_sleep(self, request: SleepRequest) -> SleepReport:
        """Only reads."""
        from ..brain.sleep.planning import plan
        from ..brain.sleep.survey import Survey

        return plan(Survey(self.vault), request)

    @activity.defn
    def summarise_note(self, note: SleepNote) -> None:
        """The first stored summary wins, so a retry does not pay twice."""
        from ..brain.sleep.put_to_sleep import prepare
        from ..brain.sleep.survey import Survey

        prepare(self.vault, note, Survey(self.vault).linked_parts(note.path))

    @activity.defn
    def settle_note(self, note: SleepNote, run: str) -> SleepNote:
        """The log remembers the change's id, so a repeat writes nothing."""
        from ..brain.pages.sleep_questions import AUTHOR
        from ..brain.pages.waking import wake
        from ..brain.sleep.answers import propose
        from ..brain.sleep.put_to_sleep import left, rest

        try:
            if note.action == "ask":
                return propose(self.vault, note)
            if note.action == "sleep":
                return rest(self.vault, note, run)
            change = f"wake-{short_id(run, note.path)}"
            woken = wake(self.vault, note.path, author=AUTHOR, commit=partial(commit, self.vault), id=change)
            return woken.model_copy(update={"score": note.score, "why": f"{note.why} {woken.why}"})
        except (BadInput, Conflict, NotFound) as error:
            return left(note, str(error))

    @activity.defn
    def merge_duplicates(self) -> list[Merge]:
        """A merge's id follows from its notes, so none is made twice."""
        from ..brain.sleep.consolidation import consolidate
        from ..brain.sleep.survey import Survey

        return consolidate(Survey(self.vault), apply=True).merges

    @activity.defn
    def lift_rules(self) -> list[Rule]:
        """A rule's id follows from its words, so none is added twice."""
        from ..brain.sleep.rules import lift_rules
        from ..brain.sleep.survey import Survey

        return [
            rule.model_copy(update={"text": None})
            for rule in lift_rules(Survey(self.vault), apply=True).rules
        ]

    @activity.defn
    def refresh_links(self, run: str) -> list[str]:
        """The log remembers the change's id. An edit made meanwhile puts the links off until next week."""
        from ..brain.sleep.links import refresh_links
        from ..brain.sleep.survey import Survey

        with suppress(Conflict):
            found = refresh_links(Survey(self.vault), apply=True, id=f"links-{short_id(run)}")
            return found.paths[:1000]
        return []

    @activity.defn
    def end_sleep(self, whole_pass: bool, failure: str | None, run: str, summary: str) -> None:
        """Records how the run ended, under the run's own id."""
        from ..brain.pages.logbook import log_pass
        from ..brain.search import open_index

        if failure:
            health.report(
                self.vault, "sleep", f"Sleep did not finish: {failure} Run `nightclerk sleep --apply`."
            )
            return
        if summary:
            log_pass(self.vault, "sleep", summary, run)
        open_index(self.vault).refresh(vectors=False)
        if whole_pass:
            health.clear(self.vault, "sleep")
            weekly.record_run(self.vault, "sleep")
