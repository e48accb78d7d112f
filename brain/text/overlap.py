"""Whether a later statement is about the same thing as an earlier one, as far as the query asks.

These are guesses from wording: good enough to order hits, and never enough to drop one.
"""

import re
from collections.abc import Set

from .claims import changes_value
from .terms import content_words, fold

_WORD = re.compile(r"\w+(?:[.:'/-]\w+)*")
_CHANGE = re.compile(
    r"\b(?:now|no longer|not any ?more|instead|moved|switched|changed|renamed|replace[ds]|migrated|raised|lowered"
    r"|increased|reduced|upgraded|downgraded|bumped|rescheduled|postponed|correction)\b",
    re.IGNORECASE,
)


def is_rival(old: str, new: str, old_has: Set[int], new_has: Set[int], essential: Set[int]) -> bool:
    """The sets are keywords of the query. `essential` are its names and identifiers."""
    missing = old_has - new_has
    if not new_has or missing & essential or len(missing) > len(old_has) // 3 or same_words(old, new):
        return False
    return changes_value(old, new) or (bool(_CHANGE.search(new)) and overlap(old, new) >= 0.5)


def overlap(one: str, other: str) -> float:
    """The share of the shorter text's words that the other has too."""
    ours, theirs = set(content_words(one)), set(content_words(other))
    return len(ours & theirs) / max(1, min(len(ours), len(theirs)))


def same_words(one: str, other: str) -> bool:
    return _WORD.findall(fold(one).casefold()) == _WORD.findall(fold(other).casefold())
