"""Whether a statement says that a task is over."""

import math
import re
from collections.abc import Callable
from itertools import pairwise

from ....text.terms import content_words
from ...grounding import is_negated
from .acts import Acts, acts_of
from .kinds import is_unfinished, reports_finishing, settled_clauses
from .matching import is_too_far, task_words
from .networks import chance

_ASKING = frozenset(
    content_words(
        "need still remember forget someone todo follow must should find ask whether tomorrow today week"
    )
)
_SOUNDS_OVER = 0.07


def ending_chance(task: str, text: str, similarity: float, closest: float) -> float:
    """That `text` says that `task` is over. Being on the same subject is not enough."""
    signs = ending_signs(task, text, similarity, closest, acts_of)
    if not signs or not (signs["finished"] or signs["verb in the past"] or acts_of(text).end > _SOUNDS_OVER):
        return 0
    return chance("ends", signs)


def ending_signs(
    task: str, text: str, similarity: float, closest: float, acts: Callable[[str], Acts]
) -> dict[str, float] | None:
    """None where it cannot be so."""
    if is_too_far(similarity, closest):
        return None
    asked = [word for word in content_words(task_words(task)) if word not in _ASKING]
    said, settled = set(content_words(text)), settled_clauses(text)
    if not settled or not said.intersection(content_words(task)) or not asked or _other_number(task, text):
        return None
    if re.match(r"\w+ing\b", text) and content_words(text)[0] == asked[0] and not reports_finishing(text):
        return None  # `Rotating the keys`
    shared = (said | _respelled(text, task)).intersection(asked)
    return {
        "similarity": similarity,
        "behind": 3 * (closest - similarity),
        "covered": len(shared) / len(set(asked)),
        "covering": len(shared) / len(said),
        "shared": min(len(shared), 4) / 2,
        "finished": reports_finishing(text),
        "unfinished": is_unfinished(text),
        "verb in the past": any(_in_the_past(asked[0], part) for part in settled),
        "any word in the past": any(_in_the_past(word, part) for word in shared for part in settled),
        **{name: math.log(value + 0.01) / 2 for name, value in acts(text)._asdict().items()},
    }


def _respelled(text: str, task: str) -> set[str]:
    """The task's words that the text runs together or takes apart: `back up` and `backup`."""
    said, asked = (re.findall(r"[a-z]+", each.lower()) for each in (text, task))
    joined = [f"{one} {two}" for one, two in pairwise(asked) if one + two in said]
    return set(content_words(" ".join([*joined, *(one + two for one, two in pairwise(said))])))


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
