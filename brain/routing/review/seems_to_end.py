"""Which open goal, rule, task, decision or appointment a capture seems to end.

The guess only raises a question, so it is looser than the rules by which a task is closed.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ....schemas.capture import Capture
from ...text.key_words import key_words, shared_words
from ...text.tokens import estimate_tokens
from ...text.when import dates_in
from ...text.when.tense import tells_of_the_past
from ..inputs.planner_input import PlannerInput

_CONTRASTS = (
    ("I am not doing that any more.", "I am doing that."),
    ("It is cancelled.", "It is going well."),
    ("Never mind, no need for it.", "Here is a note about it."),
    ("I changed my mind and gave it up.", "I learned something about it."),
    ("Leave it as it is after all.", "This is what it is like."),
    ("Forget it, it is off.", "Remember it, it is good."),
    ("That is fine again now.", "That is what it is called."),
)
"""The difference between their vectors is the direction of taking something back, in any language."""
_TAKES_BACK = re.compile(
    r"(?i)\b(?:drop(?:ped|ping)?|g[ai]v(?:e|en|ing) up|cancel\w*|call(?:ed|ing)? off|scra(?:p|tch)\w*|abandon\w*"
    r"|ditch\w*|shelv\w+|skip(?:ping)?|quit\w*|stop(?:ped|ping)|no longer|any ?more|no more|no need|never ?mind"
    r"|nvm|forget|after all|changed? (?:my|our|of) (?:mind|plan)s?|instead|actually|on hold"
    r"|(?:is|['’]s) (?:off|over|dead|out)|not (?:doing|going|gonna|happening|needed|necessary|worth|bother\w*)"
    r"|won['’]?t|do(?:es)?n['’]?t (?:need|have to|want)|fine|ok|okay|allowed|back (?:to|on)|decided against"
    r"|doch|mehr|gestrichen|aufge(?:geben|hoben)|ab(?:gesagt|geblasen)|(?:ent)?fällt|stattdessen|wieder"
    r"|hat sich erledigt)\b|不[^，。]{1,14}了|不再|不用|取消|放[弃棄]|算了|可以.*了"
)
_LABEL = re.compile(r"^\w{2,8}[:：] ?(?=\S)")
_IS_DONE = re.compile(r"(?i)\b(?:done|finished|sorted|erledigt|fertig)\b|[了过]")
_NO_SUBJECT = key_words(
    "goal rule task todo decided decision want need must never always thing plan use go going get got make do done"
    " finished sorted sent new now again back week month year day time due re eur euro please still just ziel regel"
    " aufgabe beschlossen erledigt fertig 目标 规则 决定 待办 记得"
)
_LONGEST_ASIDE = 20
_MOST_TRIED = 10

# What each sign adds to the similarity of the capture and the line. Chosen on model-labelled pairs.
_SHARED_WORD, _PLAIN_WORDS, _DIRECTION, _REPORT, _PAST = 0.6, 0.5, 0.28, -0.6, -0.2
_ENOUGH = 0.9


class Ending(NamedTuple):
    line: int
    """Its position among the open lines."""
    strength: float
    is_done: bool
    """It reads as a report that the work is finished, not as a change of mind."""


class OpenLines:
    def __init__(self, day: PlannerInput, statements: Sequence[str], is_work: Sequence[bool]) -> None:
        self._day, self._is_work = day, is_work
        self._words = [key_words(statement) - _NO_SUBJECT for statement in statements]
        taking_back, neutral = (
            day.vectors(list(side)).mean(axis=0) for side in zip(*_CONTRASTS, strict=True)
        )
        self._middle, self._direction = (taking_back + neutral) / 2, (taking_back - neutral) / 2
        self._vectors = self._subjects(day.vectors([_LABEL.sub("", statement) for statement in statements]))

    def ended_by(self, capture: Capture, text: str, admits: Callable[[int], bool]) -> Ending | None:
        """The likeliest of the lines whose positions it `admits`, if that is likely enough."""
        vector, words = self._day.around[capture.id].vector, key_words(text) - _NO_SUBJECT
        alike = self._day.likeness(self._vectors @ self._subjects(vector))
        sharing = {at for at, own in enumerate(self._words) if shared_words(own, words)}
        done = {at for at in sharing if self._is_work[at] and _reports_done(self._words[at], text)}
        ranked = sorted(range(len(alike)), key=lambda at: -alike[at] - 0.35 * (at in sharing) - (at in done))
        if (best := next(filter(admits, ranked[:_MOST_TRIED]), None)) is None:
            return None
        says_so = bool(_TAKES_BACK.search(text))
        strength = (
            float(alike[best])
            + _SHARED_WORD * (best in sharing)
            + _PLAIN_WORDS * says_so
            + _DIRECTION * float(self._leaning(vector))
            + _REPORT * _is_a_report(capture, text)
            + _PAST * tells_of_the_past(text)
        )
        if best in done:
            return Ending(best, max(strength, _ENOUGH), not says_so)
        return Ending(best, strength, False) if strength >= _ENOUGH else None

    def _leaning(self, vectors: np.ndarray) -> np.ndarray:
        """1 for the examples that take something back, and -1 for the others."""
        return (
            (vectors - self._middle) @ self._direction / max(float(self._direction @ self._direction), 1e-9)
        )

    def _subjects(self, vectors: np.ndarray) -> np.ndarray:
        """Without their leaning, so that two texts are not alike just because both say no."""
        return vectors - np.multiply.outer(self._leaning(vectors), self._direction)


def _is_a_report(capture: Capture, text: str) -> bool:
    """People take things back briefly. A figure, a date or a project marks a report instead."""
    has_figures = bool(re.search(r"\d", text) or dates_in(text, capture.occurred))
    return has_figures or bool(capture.project) or estimate_tokens(text) > _LONGEST_ASIDE


def _reports_done(work: frozenset[str], text: str) -> bool:
    """With unshared words on both sides, it is another bill or another key."""
    for clause in re.split(r"[,;.!:] |[，。；]", text):
        words = key_words(clause) - _NO_SUBJECT
        if (shared := shared_words(work, words)) and (_IS_DONE.search(clause) or tells_of_the_past(clause)):
            share, own = len(shared) / min(len(work), len(words)), words - shared_words(words, work)
            if share >= 1 or (share >= 0.5 and all(map(_may_be_a_verb, own))):
                return True
    return False


def _may_be_a_verb(word: str) -> bool:
    """A German participle, or a pair of Chinese characters, of which some straddle two words."""
    return tells_of_the_past(word) or not word.isascii()
