"""How often each candidate holds each of a query's keywords, and what that is worth by BM25."""

import math
import string
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..text.terms import Keyword, fold, is_hash, stem
from .rows import ONCE, Row
from .stored_rows import Sample
from .stubs import is_part_of, stubs_for

K1, B = 1.0, 0.75
RESPELLED = 0.6  # the weight of a word that was guessed from a misspelling
IN_A_COMPOUND = 0.5  # what a word counts for inside a longer one


class Term(NamedTuple):
    """One keyword of a query, as common as it is within the scope."""

    keyword: Keyword
    rarity: float
    sections: int  # how many hold it
    found_as: str | None = None  # the term that stood in for a misspelt word

    @property
    def weight(self) -> float:
        return self.keyword.weight * self.rarity * (RESPELLED if self.found_as else 1)


class Matches(NamedTuple):
    terms: list[Term]
    counts: np.ndarray  # keyword by candidate
    lengths: np.ndarray  # of each candidate, against the scope's mean

    @property
    def weights(self) -> np.ndarray:
        return np.array([term.weight for term in self.terms], np.float32)

    def bm25(self) -> np.ndarray:
        return self.weights @ saturated(self.counts, self.lengths)


def rarity(having: int, total: int) -> float:
    return math.log(1 + (total - having + 0.5) / (having + 0.5))


def saturated(counts: np.ndarray, relative_length: np.ndarray) -> np.ndarray:
    return counts * (K1 + 1) / (counts + K1 * (1 - B + B * relative_length))


def match(
    keywords: Sequence[Keyword], rows: Sequence[Row], sample: Sample, *, respell: bool = True
) -> Matches:
    """The candidates tell how rare a rare word is, and the sample how common a common one."""
    total, terms = max(sample.total, len(rows)), list[Term]()
    counts = np.zeros((len(keywords), len(rows)), np.float32)
    for at, keyword in enumerate(keywords):
        counts[at], found_as = _counts(keyword.term, rows), None
        is_unknown = not (counts[at].any() or sample.sections_with[keyword.term])
        if respell and is_unknown and (found_as := _respelled(keyword, rows)):
            counts[at] = _counts(found_as, rows)
        having = min(total, max(int(np.count_nonzero(counts[at])), sample.holding(found_as or keyword.term)))
        terms.append(Term(keyword, rarity(having, total), having, found_as))
    return Matches(
        terms, counts / ONCE, np.array([row.length for row in rows], np.float32) / sample.mean_length
    )


def _counts(term: str, rows: Sequence[Row]) -> list[float]:
    """Of the term itself, or else of another form of it, or else of a longer word that it is part of."""
    counts: list[float] = [row.counts.get(term, 0) for row in rows]
    for form in forms_of(term)[1:]:
        counts = [count or row.counts.get(form, 0) for count, row in zip(counts, rows, strict=True)]
    if stubs_for(term):
        share = 1 if is_hash(term) else IN_A_COMPOUND
        for at, row in enumerate(rows):
            if term in row.long_terms and not counts[at]:
                longer = (other for other in row.long_terms.split() if is_part_of(term, other))
                counts[at] = share * next((row.counts[other] for other in longer), 0)
    return counts


def forms_of(term: str) -> list[str]:
    """The term, and for a hash its shortened forms too."""
    if not is_hash(term):
        return [term]
    return [term, stem(term), *(term[:length] for length in range(7, len(term)) if not term.isdigit())]


@lru_cache(maxsize=16)
def slips_of(keyword: Keyword) -> frozenset[str]:
    """The terms one slip of the finger away. Short words have too many such neighbours."""
    word = fold(keyword.word).lower()
    if not (6 <= len(word) <= 24 and word.isascii() and word.isalpha()):
        return frozenset()
    splits = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    slips = {head + tail[1:] for head, tail in splits}
    slips |= {head + tail[1::-1] + tail[2:] for head, tail in splits}
    slips |= {head + letter + tail for head, tail in splits for letter in string.ascii_lowercase}
    if len(word) > 7:
        slips |= {head + letter + tail[1:] for head, tail in splits for letter in string.ascii_lowercase}
    # A slip can look like an ending: "weeked" would make "weekend" a "week".
    return frozenset(term for term in map(stem, slips) if len(term) >= len(keyword.term) - 2)


def _respelled(keyword: Keyword, rows: Sequence[Row]) -> str | None:
    """The commonest of a word's slips."""
    slips = slips_of(keyword)
    seen = Counter(term for row in rows for term in slips.intersection(row.counts)) if slips else {}
    return max(seen, key=lambda term: (seen[term], term), default=None)
