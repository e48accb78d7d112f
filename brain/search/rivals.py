"""Whether a later statement gives a new value for what an earlier one said. These are guesses from wording:
good enough to order hits or to ask a person, and never enough to drop anything."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from .english import STOP_WORDS
from .terms import content_words, fold

MAX_WORDS = 80

_WORD = re.compile(r"\w+(?:[.:'/-]\w+)*")
_VERBS_OF_BEING = frozenset({"is", "are", "was", "were", "has", "have"})
_CHANGE = re.compile(
    r"\b(?:now|no longer|not any ?more|instead|moved|switched|changed|renamed|replace[ds]|migrated|raised|lowered"
    r"|increased|reduced|upgraded|downgraded|bumped|rescheduled|postponed|correction)\b",
    re.IGNORECASE,
)


def changes_value(old: str, new: str) -> bool:
    """The two read alike but for one stretch, which is not their subject: the end, or a number."""
    before, after = _words(old), _words(_CHANGE.sub("", new) if _CHANGE.search(old) is None else new)
    if max(len(before), len(after)) > MAX_WORDS:
        return False
    shared = next((at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), 0)
    was, now = before[shared:], after[shared:]
    if not was or not now or sum(word not in STOP_WORDS for word in before[:shared]) < 1:
        return False
    edits = [
        edit for edit in SequenceMatcher(None, was, now, autojunk=False).get_opcodes() if edit[0] != "equal"
    ]
    if _has_number(was[: edits[0][2]]) and _has_number(now[: edits[0][4]]):
        return len(edits) == 1 and not _VERBS_OF_BEING.intersection(was[edits[0][2] :][:1])
    if _VERBS_OF_BEING.intersection(was) or _VERBS_OF_BEING.intersection(now):
        return False
    return before[shared - 1] in STOP_WORDS and sum(word not in STOP_WORDS for word in before[:shared]) > 1


def announces_change(text: str) -> bool:
    return bool(_CHANGE.search(text))


def overlap(one: str, other: str) -> float:
    """The share of the shorter text's words that the other has too."""
    ours, theirs = set(content_words(one)), set(content_words(other))
    return len(ours & theirs) / max(1, min(len(ours), len(theirs)))


def same_words(one: str, other: str) -> bool:
    return _words(one) == _words(other)


def _words(text: str) -> list[str]:
    return _WORD.findall(fold(text).casefold())


def _has_number(words: Sequence[str]) -> bool:
    return any(character.isdigit() for word in words for character in word)
