"""The tasks and appointments on a page, or in a capture that is not yet filed. Standard library only."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from ...schemas.capture import Capture
from ..text.comments import without_comments
from ..text.errands import TASK_LABEL, is_errand, is_obligation, names_deadline
from ..text.fences import mark_fenced
from ..text.front_matter import front_matter, split_front_matter
from ..text.periods import day_in
from ..text.task_fields import Due, due_of, split_fields
from ..text.when import dates_in, due_in
from ..vault import Vault
from ..vault.captures.quotation import own_words
from .facts import block_citations, parse_fact

LONGEST_APPOINTMENT = 300
"""A longer text only mentions a day."""
_BOX = re.compile(r"[\s>]*(?:[-*+]|\d+[.)]) +\[[ /]\] +(\S.*?)(?: \^[\w-]+)?\s*$")
_DAILY_NOTE_DAYS = timedelta(14)


class Item(NamedTuple):
    text: str
    due: Due | None
    is_task: bool
    path: str
    project: str | None = None
    citation: str = ""

    def is_overdue(self, today: date) -> bool:
        return self.due is not None and self.due.day < today

    def when(self, today: date) -> str:
        """For a person or an agent to read."""
        if self.due is None:
            return "No date"
        ahead = (self.due.day - today).days
        name = (
            "Overdue since" if ahead < 0 else {0: "Today,", 1: "Tomorrow,"}.get(ahead, f"{self.due.day:%a}")
        )
        return f"{name} {str(self.due).replace('T', ' ')}"


def items_on(vault: Vault, path: str, text: str) -> Iterator[Item]:
    """Its open boxes that have a date or stand in a recent daily note, and the appointments filed on it."""
    if "[ ]" not in text and "[/]" not in text and "📅" not in text:
        return
    properties = front_matter(text)
    named = re.search(r"(?m)^project: *[\"']?([^\n\"']+)", properties)
    project = vault.layout.project_folder_of(path)
    written = day_in(path.rpartition("/")[2])
    is_recent_daily = bool(written and timedelta(0) <= vault.now().date() - written <= _DAILY_NOTE_DAYS)
    for line, fenced in mark_fenced(without_comments(split_front_matter(text)[1]).split("\n")):
        if fenced:
            continue
        if "#^" in line and (fact := parse_fact(line)):
            due, said = fact.due, next((c.day for c in block_citations(fact.citations[0]) if c.day), None)
            if fact.done is False and not due and said:  # Filed by the first release, which knew no dates.
                due = _due_as_of(vault, fact.words, said)
            if due and not fact.done and not fact.replaced_by:
                owner = project or (named and named[1].strip())
                yield Item(fact.words, due, fact.done is False, path, owner, fact.citations[-1])
        elif box := _BOX.match(line):
            words, fields = split_fields(box[1])
            due = due_of(fields) or _due_in_box(vault, path, words, written)
            if due or is_recent_daily:
                yield Item(words, due, True, path, project)


def item_of(capture: Capture, path: str) -> Item | None:
    words = own_words(capture).strip()
    label = TASK_LABEL.match(words)
    is_task = bool(label) or capture.type in ("task", "todo") or is_obligation(words)
    if capture.conversation or (len(words) > LONGEST_APPOINTMENT and not is_task):
        return None
    is_task = is_task or is_errand(words) or names_deadline(words)
    due = due_in(words, capture.occurred, is_task=is_task)
    return due and Item(words[label.end() if label else 0 :], due, is_task, path, capture.project)


def current(items: Iterable[Item], today: date, days: int) -> list[Item]:
    """What is overdue or falls within `days`, the earliest first, and then what has no date."""
    kept = []
    for item in items:
        due = item.due if item.is_task or not item.due else item.due.coming(today)
        if (due.day - today).days <= days if due else item.due is None:
            kept.append(item._replace(due=due))
    return sorted(dict.fromkeys(kept), key=lambda item: str(item.due or "~"))


def _due_as_of(vault: Vault, words: str, day: date) -> Due | None:
    return due_in(words, datetime.combine(day, time(), vault.zone), is_task=True)


def _due_in_box(vault: Vault, path: str, words: str, written: date | None) -> Due | None:
    """In a note with no date in its name, nobody knows when "tomorrow" was typed. A day of the year will do."""
    if written:
        return _due_as_of(vault, words, written)
    now = vault.now()
    if not dates_in(words, now) or not (entry := vault.store.stat(path)):
        return None
    edited = min(datetime.fromtimestamp(entry.modified, vault.zone), now).date()
    due, *others = (_due_as_of(vault, words, edited - timedelta(back)) for back in (0, 8, 35))
    return due if all(other == due for other in others) else None
