"""The words that say what a short note is about, for telling whether two notes are about one thing."""

import re
from functools import lru_cache

from .stop_words import GERMAN_STOP_WORDS
from .terms import content_words, fold
from .when import without_dates

_PARTICLES = re.compile("[的了是在我你他她们这那和与不没也都就还要把给对从到吧啊呢吗]|已经|一个")
_ENGLISH = re.compile(
    r"(?i)\b(?:the|is|are|to|of|and|for|with|that|it|we|i|my|on|at|has|have|be|not|from|by)\b"
)
_SHORTEST_PART = 5


def key_words(text: str) -> frozenset[str]:
    """Stems, without dates, bare numbers or the small words of English, German and Chinese."""
    return frozenset(_in_order(text))


def opens_with_word_of(one: str, other: str) -> bool:
    """Whether the first key word of `one`, which tends to be its subject, is in `other`."""
    return bool(shared_words(frozenset(_in_order(one)[:1]), key_words(other)))


def shared_words(one: frozenset[str], other: frozenset[str]) -> set[str]:
    """Those of `one` that `other` has, if only as part of a compound: `Marathon` in `Halbmarathon`."""
    long = [word for word in other if len(word) >= _SHORTEST_PART]
    parts = (
        word for word in one if len(word) >= _SHORTEST_PART and any(word in x or x in word for x in long)
    )
    return {*(one & other), *parts}


def is_english(text: str) -> bool:
    return bool(_ENGLISH.search(text))


@lru_cache(maxsize=4096)
def _in_order(text: str) -> tuple[str, ...]:
    plain = _PARTICLES.sub(" ", without_dates(text[:600]))
    kept = re.sub(r"\w+", lambda word: "" if fold(word[0]).lower() in GERMAN_STOP_WORDS else word[0], plain)
    return tuple(word for word in content_words(kept) if len(word) > 1 and re.search(r"[^\W\d]", word))
