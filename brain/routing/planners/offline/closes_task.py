"""Whether a statement plainly says that a task is over. In any doubt the task stays open."""

import re

from ....text.sentences import sentences
from ....text.stop_words import BASE_FORMS
from ....text.terms import content_words
from ....text.when import without_dates
from .kinds import DONE_LABEL
from .matching import is_negated, task_words

_OVER = re.compile(
    r"(?i)\b(?:done(?: with)?|finished|completed|cancell?ed|no longer need(?:ed)?|not needed|no need (?:to|for))\b"
)
_HEDGE = re.compile(
    r"(?i)\b(?:yet|still|half\w*|almost|nearly|partly|partially|tried|trying|failed|started|will|would|should|once"
    r"|until|if|when|but|except|some|most|reverted|rolled back)\b|[?？]"
)
_ASIDE = frozenset(
    content_words("need still remember forget someone must finally today yesterday already new due")
)


def closes(task: str, text: str) -> bool:
    """`Rotate the staging keys` is closed by `Rotated the staging keys`, and not by `Rotated the API keys`."""
    asked, text = _words(task_words(without_dates(task))), without_dates(text)
    if not asked or _HEDGE.search(text):
        return False
    label = DONE_LABEL.match(text)
    said = text[label.end() :] if label else text
    clauses = (clause for sentence in sentences(said) for clause in re.split(r"[;:,] ", sentence))
    for clause in clauses:
        rest = _OVER.sub("", clause)
        if not is_negated(rest) and (label or rest != clause or _in_the_past(asked[0], rest)):
            if _is_the_same_work(asked, rest):
                return True
    return False


def _is_the_same_work(asked: list[str], clause: str) -> bool:
    """The clause names nothing that the task does not, unless it goes on after naming all of it."""
    said = _words(clause)
    if set(said) <= set(asked):
        names_its_object = len(set(said) - {asked[0]}) >= min(2, len(asked) - 1)
        return bool(said) and (names_its_object or (asked[0] in said and len(said) > 1))
    leading = set(said[: len(asked)]) == set(asked)
    pieces = re.split(r"\b(?=(?:at|on|in|with|by|via|and|so|because|this)\b)", clause)
    return leading and any(set(_words("".join(pieces[:end]))) == set(asked) for end in range(1, len(pieces)))


def _words(text: str) -> list[str]:
    return [word for word in content_words(text) if word not in _ASIDE]


def _in_the_past(verb: str, text: str) -> bool:
    forms = (word for word in re.findall(r"[a-z]+", text.lower()) if content_words(word) == [verb])
    return any(word.endswith("ed") or word in BASE_FORMS for word in forms)
