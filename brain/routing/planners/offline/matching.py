"""Whether a new statement repeats an earlier one, or supports it."""

import re
from functools import lru_cache

from ....text.errands import TASK_LABEL
from ....text.overlap import overlap
from ....text.terms import fold
from .kinds import without_label

_IDLE = frozenset({"a", "an", "the", "still", "again", "indeed"})
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|none|cannot|without|neither|nothing|nobody)\b|n['’]t\b")
CHANGE = re.compile(
    r"(?i)\b(?:now|no longer|any ?more|instead|mov(?:ed?|ing)|switch(?:ed|ing)?|changed|renamed|replace[ds]|migrated"
    r"|raised|lowered|increased|reduced|upgraded|downgraded|bumped|rescheduled|postponed|pushed|slipped|correction"
    r"|actually|revers(?:ed|ing)|(?:up|down) (?:to|from)|went (?:up|down)|drop(?:ped|s) to|cut to"
    r"|rose|t(?:ook|akes|aken) over|these days|from (?:now|today|here)|as of|(?-i:new|^New(?= [a-z]))|going forward"
    r"|shortened|extended|revised|updated|lifted|tightened|relaxed|doubled|halved)\b"
)


def repeats(old: str, new: str) -> bool:
    """The same words in the same order. Anything looser could be a contradiction."""
    return spoken(old) == spoken(new)


def supports(belief: str, new: str, similarity: float) -> bool:
    agrees = is_negated(belief) == is_negated(new) and not CHANGE.search(new)
    return agrees and similarity >= 0.55 and overlap(belief, new) >= 0.5


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def task_words(text: str) -> str:
    return text[found.end() :] or text if (found := TASK_LABEL.match(text)) else text


@lru_cache(maxsize=1024)
def spoken(text: str) -> list[str]:
    words = re.findall(r"[^\s.,;:!\"“”]+(?:[.,:]\w+)*", fold(task_words(without_label(text))).casefold())
    return [word for word in words if word not in _IDLE]
