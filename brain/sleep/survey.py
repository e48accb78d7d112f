"""What sleep needs to know about a vault, read once for a run."""

from collections import defaultdict
from datetime import date, datetime, timedelta
from functools import cached_property

from ...schemas.change import LogEntry, Step
from ..base.globs import matches_any
from ..base.ids import digest, is_our_note
from ..base.progress import beat
from ..markdown import Link
from ..pages.sleep_questions import AUTHOR
from ..pages.sleeping_note import Sleeper, sleeper_of
from ..search import NoteCard, open_index
from ..vault import Vault
from ..vault.changes import log
from ..vault.ignored import ignored_by_git
from ..vault.usage import load_usage
from .score import Use, score

KINDS = ("note", "source", "memory")
_ROUTINE = (AUTHOR, "lint", "night", "drop")
_LOG_HORIZON = timedelta(days=730)
_CLOSED_TYPES = ("decision", "adr", "state", "task", "goals", "rules")


class Survey:
    def __init__(self, vault: Vault) -> None:
        index = open_index(vault)
        self.vault = vault
        self.settings = vault.settings.sleep
        self.today = vault.now().date()
        self.cards = {card.path: card for card in index.notes()}
        self.resolver = index.resolver()
        self.ignored = ignored_by_git(vault, f"{vault.layout.archive}/a.md")
        self.usage = load_usage(vault)

    @cached_property
    def notes(self) -> list[NoteCard]:
        """Those of a kind that can sleep."""
        return [card for card in self.cards.values() if card.kind in KINDS]

    @cached_property
    def sleepers(self) -> dict[str, Sleeper]:
        found = ((card.path, sleeper_of(card)) for card in self.notes)
        return {path: sleeper for path, sleeper in found if sleeper}

    @cached_property
    def inbound(self) -> dict[str, list[tuple[NoteCard, Link]]]:
        found = defaultdict(list)
        for card in self.cards.values():
            beat()
            for link in card.links:
                if link.target and (path := self.resolver.resolve(link.target, card.path)) not in (
                    None,
                    card.path,
                ):
                    found[path].append((card, link))
        return found

    def linked_parts(self, path: str) -> list[str]:
        return sorted({link.part for _, link in self.inbound.get(path, ()) if link.part})

    def is_ours(self, card: NoteCard) -> bool:
        return is_our_note(card.value("id"))

    def exemption(self, card: NoteCard) -> str | None:
        """Why the note is never touched unasked, as far as its card can tell."""
        if (kind := (card.type or "").lower()) in _CLOSED_TYPES or "decisions" in card.path.lower().split(
            "/"
        ):
            return f"It is of the type {kind or 'decision'}."
        if card.path in self.vault.settings.agents.pinned or card.value("cap_tokens"):
            return "It is loaded with every brief."
        if self.ignored.covers(card.path):
            return "Git ignores it, and would take its original from the archive."
        return "It is in `sleep.exclude`." if matches_any(card.path, self.settings.exclude) else None

    def stated_change(self, card: NoteCard) -> date | None:
        dates = {key.lower(): day for key, day in card.dates.items()}
        stated = [dates[key] for key in ("updated", "modified", "created", "date") if key in dates]
        return max(stated, default=None)

    def reads(self, card: NoteCard) -> list[date]:
        sleeper = self.sleepers.get(card.path)
        paths = (card.path, sleeper.original) if sleeper else (card.path,)
        return [day for path in paths for day in self.usage.reads.get(path, ())]

    def use(self, card: NoteCard, data: bytes) -> Use:
        """When the note was written, read and edited.

        A file's time tells of a hand edit only if its content is not what our log left there.
        """
        beat()
        touched = datetime.fromtimestamp(card.modified, self.vault.zone).date()
        steps = self._steps.get(card.path, [])
        edits = [
            entry.at.date()
            for at, (entry, step) in enumerate(steps)
            if (step.before and entry.change.author not in _ROUTINE)
            or (at and step.before != steps[at - 1][1].after)
        ]
        if not steps or steps[-1][1].after != digest(data):
            edits.append(touched)
        written = steps[0][0].at.date() if steps else touched
        return Use(self.stated_change(card) or written, self.reads(card), edits)

    def score(self, use: Use) -> float:
        return score(use, self.today, self.settings.half_life_days)

    @cached_property
    def _steps(self) -> dict[str, list[tuple[LogEntry, Step]]]:
        """For each path, oldest first."""
        found, horizon = defaultdict(list), self.vault.now() - _LOG_HORIZON
        for entry in log.newest_first(self.vault):
            beat()
            if entry.at < horizon:
                break
            for step in entry.change.steps:
                if step.path in self.cards and self.cards[step.path].kind in KINDS:
                    found[step.path].append((entry, step))
        return {path: steps[::-1] for path, steps in found.items()}
