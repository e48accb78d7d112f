"""Whether a statement plainly gives another value or date for an earlier one. In any doubt both stand."""

import re
from difflib import SequenceMatcher

from ....text.claims import changes_value
from ....text.dates import MONTHS, WEEKDAYS
from ....text.key_words import key_words
from ....text.stop_words import BASE_FORMS, STOP_WORDS
from .kinds import kind_of
from .matching import CHANGE, spoken

_CALENDAR = re.compile(rf"(?i)\b(?:{'|'.join(sorted({*WEEKDAYS, *MONTHS} - {'march', 'may'}))})")
_BEFORE_VALUES = STOP_WORDS | {"under", "within", "below", "above", "around", "every", "least", "roughly"}
_LONGEST_STATEMENT = 400
_LONGEST_VALUE = 3
_ADDS = re.compile(r"(?i)\b(?:also|too|as well|another)\b")
_MOVED = re.compile(
    r"(?i)\b(?:moved|rescheduled|postponed|pushed(?: back)?|extended|brought forward|changed|now|verschoben|verlegt"
    r"|vorgezogen|verlängert|jetzt)\b|改到|改在|推迟到|推到|提前到|挪到|延期到"
)
_NO_SUBJECT = key_words("appointment appt deadline due got been termin wurde")


def moves(old: str, new: str) -> bool:
    """Of two dated lines: `dentist moved to thursday` moves `dentist tuesday 3pm`, and `vet moved` does not."""
    subject = key_words(_MOVED.sub(" ", new)) - _NO_SUBJECT
    return bool(_MOVED.search(new) and subject and subject <= key_words(old)) or replaces(old, new)


def replaces(old: str, new: str) -> bool:
    """The two are worded alike but for one value: a number, a day, a choice, or one said to have changed."""
    if max(len(old), len(new)) > _LONGEST_STATEMENT or _ADDS.search(new):
        return False
    before, after = (spoken(CHANGE.sub("", text)) for text in (old, new))
    edits = [edit for edit in SequenceMatcher(None, before, after, False).get_opcodes() if edit[0] != "equal"]
    if len(edits) != 1:
        return False
    action, start, end, new_start, new_end = edits[0]
    was, now = before[start:end], after[new_start:new_end]
    if action != "replace" or start < 2 or max(len(was), len(now)) > _LONGEST_VALUE:
        return False
    if kind_of(old) == kind_of(new) == "decision":
        return _is_another_choice(before, start, end)
    if CHANGE.search(new):
        return changes_value(old, new) or _is_a_value(before[start - 1], was, now)
    is_last_number = end == len(before) and all(word[0].isdigit() for word in (*was, *now))
    is_a_value = _is_a_value(before[start - 1], was, now) or (is_last_number and changes_value(old, new))
    return is_a_value and before[0] not in ("i", "we") and _is_present(before)


def _is_another_choice(words: list[str], start: int, end: int) -> bool:
    """In `use X for the queue` the choice is X. What follows `for` is the matter, so another is no change."""
    return "for" not in words[:start] and words[end : end + 1] == ["for"]


def _is_a_value(previous: str, was: list[str], now: list[str]) -> bool:
    """After a small word or a verb a number is a value. After a noun it is a name: `server 3`, `server 4`."""
    if len(was) != 1 or len(now) != 1:
        return False
    if _CALENDAR.match(was[0]) and _CALENDAR.match(now[0]):
        return True
    are_numbers = all(word.lstrip("$€£")[:1].isdigit() for word in (*was, *now))
    return are_numbers and (previous in _BEFORE_VALUES or previous.endswith("s"))


def _is_present(words: list[str]) -> bool:
    """What happened twice, with two amounts, is two events."""
    return not any(
        word in ("was", "were", "had") or word in BASE_FORMS or word.endswith("ed") for word in words[:4]
    )
