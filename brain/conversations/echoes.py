"""Words that came from the vault must not be captured again when an agent repeats them.

They are remembered as checksums of word pairs, which reveal no text and still tell "A, not B" from "B, not A".
"""

from binascii import crc32
from collections.abc import Iterable
from itertools import pairwise

from .cues import COMMON
from .prose import sentences
from .wording import words_of

_MOST_PAIRS = 8000
_MOST_CHARACTERS = 40_000
_REWORDED_SHARE = 0.7


class Echoes:
    def __init__(self, known: Iterable[int] = ()) -> None:
        self._known = dict.fromkeys(known)

    def add(self, text: str) -> None:
        for line in text[:_MOST_CHARACTERS].split("\n"):
            self._known.update(dict.fromkeys(map(_checksum, _pairs(line))))

    def repeats(self, text: str, *, exactly: bool) -> bool:
        """Whether every sentence is known. A new number or a new negation always makes one new."""
        for sentence in sentences(text):
            pairs = _pairs(sentence)
            new = [pair for pair in pairs if _checksum(pair) not in self._known]
            allowed = 0 if exactly else len(pairs) * (1 - _REWORDED_SHARE)
            if len(new) > allowed or any(map(_is_telling, new)):
                return False
        return bool(self._known) and bool(_pairs(text))

    def saved(self) -> list[int]:
        return list(self._known)[-_MOST_PAIRS:]


def _pairs(text: str) -> list[str]:
    return list(map(" ".join, pairwise(word for word in words_of(text) if word not in COMMON)))


def _checksum(pair: str) -> int:
    return crc32(pair.encode("utf-8", "replace"))


def _is_telling(pair: str) -> bool:
    return any(word[0].isdigit() or word.endswith(("not", "n't", "never")) for word in pair.split())
