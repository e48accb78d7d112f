"""What a short English text does: state a fact, open work, end work, or only talk.

Its words, their shapes and its cues are looked up in `acts.txt` and added. `python -m bench.routing_fit` writes
that table.
"""

import math
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....conversations.wording import Sentence
from ....text.stop_words import BASE_FORMS, STOP_WORDS
from .chatter import is_chatter, signs_of_talk
from .kinds import Kind, cued_kind, is_explicit, is_unfinished, reports_finishing, without_label

TABLE = files(__package__ or "") / "acts.txt"
"""A line for each word or trait: its name, then its weight for each of `Acts`, in hundredths."""
_TOKEN = re.compile(r"\d+(?:[.,:]\d+)*|[^\W\d]\w*(?:'\w+)?|[.,;:!?%]")
_ONLY_A_QUESTION = re.compile(r"(?i)(?!(?:can|could|would|will) (?:you|we|some))[^.!;]*\?")
_OWED = re.compile(
    r"(?i)\b(?:need|must|should|ought|ha(?:s|ve) to|to (?:be|do|fix)|(?:over)?due|yet|still|please|ask|want|owe|some"
    r"(?:one|body)|nobody|no\b|could|would|will|next|list|missing|lack|requir|request|promis|wait|pending|outstanding"
    r"|can you|got to|worth|better|time|let's)|'ll\b|n't\b"
)
_TEACHING = re.compile(
    r"(?i)\b(?:let's say|suppose|consider|for (?:instance|example)|(?:if|when) you|you can)\b"
)
_PLAIN_STATEMENT = re.compile(r"(?:[\w-]+ ){1,2}(?:is|are|has|have|[a-z]+s (?:an?|the)) [^.;:,]*\.?$")
_MOST_WORDS = 40
_TALK, _TALK_DESPITE_A_CUE = 0.5, 0.75
_TASK, _TASK_WITH_A_CUE = 0.48, 0.3
_SURELY_A_TASK, _SURELY_NO_FACT = 0.85, 0.1


class Acts(NamedTuple):
    """Chances, which add up to 1."""

    fact: float
    talk: float
    task: float
    end: float


def kind_of(text: str, *, titled: bool = False) -> Kind:
    kind, said = cued_kind(text, titled=titled), without_label(text)
    if titled or is_explicit(text):
        return kind
    if not _is_familiar(said):
        return "chatter" if is_chatter(said, cued=kind != "fact") else kind
    chances, cued = acts_of(said), kind not in ("fact", "task", "belief")
    if _ONLY_A_QUESTION.fullmatch(said) or chances.talk > (_TALK_DESPITE_A_CUE if cued else _TALK):
        return "chatter"
    if cued:
        return kind
    if chances.task > (_TASK_WITH_A_CUE if kind == "task" else _TASK) and _asks_for_work(said):
        return "task"
    in_the_past = reports_finishing(said) or "-ed" in map(_shape, _words(said))
    if in_the_past and chances.end > chances.talk and chances.fact < _SURELY_NO_FACT:
        return "done"
    return "belief" if kind == "belief" else "fact"


@lru_cache(maxsize=64)
def acts_of(text: str) -> Acts:
    if not _is_familiar(text):
        return Acts(0.1, 0.05, 0.05, 0.8) if reports_finishing(text) else Acts(0.9, 0.04, 0.04, 0.02)
    table = _table()
    odds = sum((table[name] * share for name, share in evidence(text).items() if name in table), np.zeros(4))
    chances = np.exp(odds - odds.max())
    return Acts(*(chances / chances.sum()).tolist())


def evidence(text: str) -> dict[str, float]:
    """Each name to look up, with how much it counts. Only a plain word starts with a letter."""
    text = text[:1000]
    words = _words(text) or ["."]
    share = 2 / math.sqrt(len(words) + 1)
    shapes = ["^", *map(_shape, words), "$"]
    found = dict.fromkeys(words, share)
    found |= {f"+{one}_{two}": 0.7 * share for one, two in pairwise(["^", *words, "$"])}
    runs = (shapes[at : at + length] for length in (1, 2, 3) for at in range(len(shapes) - length + 1))
    found |= {"~" + "_".join(run): 0.6 * share for run in runs}
    found |= {"=" + "_".join(shapes[1:length]): 0.6 for length in (2, 3, 4)}
    starts = [word for before, word in pairwise([".", *words]) if before in ".,;:!?"]
    found |= {f"%{word}": 0.7 / math.sqrt(len(starts)) for word in starts}
    found[f"^{words[0]}"] = 1.0
    return found | dict.fromkeys(_traits(text, len(words)), 0.7)


def _asks_for_work(text: str) -> bool:
    """Whether anything in it could be an order or a debt. A lesson speaks to `you`, or leads on to an example."""
    if text.endswith(":") or _TEACHING.search(text):
        return False
    words = _words(text)
    starts = (
        word for before, word in pairwise([".", *words]) if before in ".,;:!?" or before in ("so", "and")
    )
    commands = any(
        _shape(word) == "-" or word.endswith(("ss", "ply")) for word in starts
    ) and not _PLAIN_STATEMENT.match(text)
    return commands or bool(_OWED.search(text)) or acts_of(text).task > _SURELY_A_TASK


def _traits(text: str, length: int) -> Iterator[str]:
    yield f"@cued-{(kind := cued_kind(text))}"
    yield from (f"@over-{least}" for least in (4, 7, 10, 15, 25) if length > least)
    yield from (f"@hook-{name[1:]}" for name in Sentence(text or ".").traits() if name[0] == "@")
    signs = signs_of_talk(text) | {
        "chatter": is_chatter(text, cued=kind != "fact"),
        "finished": reports_finishing(text),
        "unfinished": is_unfinished(text),
    }
    yield from (f"@{name}" for name, present in signs.items() if present)


def _words(text: str) -> list[str]:
    plain = re.sub(r"`[^`]*`", "code", text).lower().replace("’", "'")
    return ["0" if word[0].isdigit() else word for word in _TOKEN.findall(plain)]


def _shape(word: str) -> str:
    """Small words stand for themselves, and others for their ending."""
    if word in STOP_WORDS or "'" in word or not word[0].isalpha():
        return word
    if word in BASE_FORMS or (word.endswith("ed") and not word.endswith("eed")):
        return "-ed"
    return next((f"-{ending}" for ending in ("ing", "ly", "s") if word.endswith(ending)), "-")


def _is_familiar(text: str) -> bool:
    """Whether it is like what the table was fitted to: short, and English."""
    words = [word for word in _words(text) if word[0].isalpha()]
    return 0 < len(words) <= _MOST_WORDS and sum(word in _table() for word in words) >= len(words) / 2


@cache
def _table() -> dict[str, np.ndarray]:
    rows = [line.split() for line in TABLE.read_text(encoding="utf-8").splitlines()[1:]]
    weights = np.array([row[1:] for row in rows], np.float32) / 100
    return dict(zip((row[0] for row in rows), weights, strict=True))
