"""How a new statement stands to an earlier one: the same, a likely replacement, or the end of a task."""

import re
from functools import lru_cache
from itertools import pairwise

from ...claims import changes_value, sentences
from ...claims.numbers import numbers
from ...search.english import STOP_WORDS
from ...search.rivals import overlap
from ...search.terms import content_words, fold
from ..grounding import CALENDAR, DECISION_CUES, is_negated
from .kinds import TASK_LABEL, reports_finishing, settled_clauses, without_label
from .titles import purpose_of, subject_of

_IDLE = frozenset({"a", "an", "the", "still", "again", "indeed"})
_ASKING = frozenset(
    content_words(
        "need still remember forget someone todo follow must should find ask whether tomorrow today week"
    )
)
_BEFORE_VALUES = STOP_WORDS | {"under", "within", "below", "above", "around", "every", "least", "roughly"}
_LONGEST_STATEMENT = 400
_CHANGE = re.compile(
    r"(?i)\b(?:now|no longer|any ?more|instead|mov(?:ed?|ing)|switch(?:ed|ing)?|changed|renamed|replace[ds]|migrated"
    r"|raised|lowered|increased|reduced|upgraded|downgraded|bumped|rescheduled|postponed|pushed|slipped|correction"
    r"|actually|revers(?:ed|ing)|(?:up|down) (?:to|from)|went (?:up|down)|drop(?:ped|s) to|cut to"
    r"|rose|t(?:ook|akes) over)\b"
)


def repeats(old: str, new: str) -> bool:
    """The same words in the same order. Anything looser could be a contradiction."""
    return _spoken(old) == _spoken(new)


def likely_replaces(old: str, new: str, similarity: float) -> bool:
    if similarity < 0.3 or max(len(old), len(new)) > _LONGEST_STATEMENT:
        return False
    if similarity < 0.7 and min(len(sentences(old)), len(sentences(new))) > 1:
        return False  # Two passages can disagree in passing, about different things.
    old, new = without_label(old), without_label(new) if not new.lower().startswith("correction") else new
    if changes_value(old, without_label(new)) or _differs_in_one_number(old, new):
        return True
    if similarity >= 0.5 and all(map(DECISION_CUES.search, (old, new))):
        purpose = content_words(purpose_of(old))
        if (
            len(purpose) > 1
            and set(purpose) <= set(content_words(new))
            and (purpose_of(new) == purpose_of(old) or _CHANGE.search(new))
        ):
            return True
    if not _CHANGE.search(new) or similarity < 0.4:
        return False
    subject, said = set(content_words(subject_of(old))), set(content_words(new))
    if numbers(old) and not numbers(new) - numbers(old):
        return False
    return (bool(subject) and subject <= said and overlap(old, new) >= 0.4) or overlap(old, new) >= 0.6


def supports(belief: str, new: str, similarity: float) -> bool:
    agrees = is_negated(belief) == is_negated(new) and not _CHANGE.search(new)
    return agrees and similarity >= 0.55 and overlap(belief, new) >= 0.5


def closing_strength(task: str, text: str, similarity: float) -> float:
    """Above 0 if `text` says that `task` is over. It must say so: being on the same subject is not enough."""
    if similarity < 0.15:
        return 0
    asked = [word for word in content_words(task_words(task)) if word not in _ASKING]
    said = set(content_words(text)) | _respelled(text, task)
    if not asked or (numbers(task) and numbers(text) and _other_number(task, text)):
        return 0
    covered = len(said.intersection(asked)) / len(set(asked))
    if not reports_finishing(text) and not any(
        _in_the_past(asked[0], part) for part in settled_clauses(text)
    ):
        return 0
    shared = len(said.intersection(asked))
    enough = covered >= 0.6 or (shared >= 2 and covered >= 0.3 and similarity >= 0.45)
    return covered + similarity if enough else 0


def task_words(text: str) -> str:
    return text[found.end() :] or text if (found := TASK_LABEL.match(text)) else text


def _respelled(text: str, task: str) -> set[str]:
    """The task's words that the text runs together or takes apart: `back up` and `backup`."""
    said, asked = (re.findall(r"[a-z]+", each.lower()) for each in (text, task))
    joined = [f"{one} {two}" for one, two in pairwise(asked) if one + two in said]
    return set(content_words(" ".join([*joined, *(one + two for one, two in pairwise(said))])))


def _differs_in_one_number(old: str, new: str) -> bool:
    """After a small word or a verb a number is a value. After a noun it is a name: `server 3`, `server 4`."""
    before, after = _spoken(old), _spoken(new)
    changed = [at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]]
    if len(before) != len(after) or len(changed) != 1 or (at := changed[0]) < 2 or before[0] in ("i", "we"):
        return False
    if CALENDAR.match(before[at]) and CALENDAR.match(after[at]):
        return True
    led = before[at - 1] in _BEFORE_VALUES or before[at - 1].endswith("s")
    return led and before[at].lstrip("$€£")[:1].isdigit() and after[at].lstrip("$€£")[:1].isdigit()


def _other_number(task: str, text: str) -> bool:
    """`ticket 12` is not closed by `ticket 13`."""
    pattern = r"([A-Za-z]+)[ #-]+(\d[\d.]*\d|\d)"
    ours, theirs = re.findall(pattern, task.lower()), re.findall(pattern, text.lower())
    return any(
        name in dict(theirs) and (name, number) not in theirs
        for name, number in ours
        if len(name) > 3 or name == "pr"
    )


def _in_the_past(verb: str, text: str) -> bool:
    """`Rotate the keys` is closed by `Rotated the keys`, and not by `Rotating the keys`."""
    forms = (word for word in re.findall(r"[a-z]+", text.lower()) if content_words(word) == [verb])
    return any(
        word.endswith("ed") or not word.startswith(verb[:-1] if verb.endswith("i") else verb)
        for word in forms
    ) and not is_negated(text)


@lru_cache(maxsize=1024)
def _spoken(text: str) -> list[str]:
    words = re.findall(r"[^\s.,;:!\"“”]+(?:[.,:]\w+)*", fold(task_words(without_label(text))).casefold())
    return [word for word in words if word not in _IDLE]
