"""A query's keywords looked up in the corpus, and scored with BM25."""

import math
import string
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..text.terms import Keyword, fold, is_hash, stem
from .corpus import Corpus
from .rows import ONCE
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


class Match(NamedTuple):
    """Where one keyword occurs."""

    term: Term
    rows: np.ndarray
    counts: np.ndarray

    def counts_at(self, rows: np.ndarray) -> np.ndarray:
        if not len(self.rows):
            return np.zeros(len(rows), np.float32)
        at = np.minimum(self.rows.searchsorted(rows), len(self.rows) - 1)
        return np.where(self.rows[at] == rows, self.counts[at], 0)


def rarity(having: int, total: int) -> float:
    return math.log(1 + (total - having + 0.5) / (having + 0.5))


def saturated(counts: np.ndarray, relative_length: np.ndarray) -> np.ndarray:
    return counts * (K1 + 1) / (counts + K1 * (1 - B + B * relative_length))


def relative(lengths: np.ndarray, counted: np.ndarray) -> np.ndarray:
    return lengths / max(1.0, float(lengths[counted].mean())) if counted.any() else lengths


def relative_lengths(corpus: Corpus) -> np.ndarray:
    return corpus.derived("relative length", lambda: relative(corpus.length, corpus.alive))


def bm25(corpus: Corpus, matches: Sequence[Match]) -> np.ndarray:
    """A score for every row."""
    scores, lengths = np.zeros(len(corpus), np.float32), relative_lengths(corpus)
    for match in matches:
        scores[match.rows] += match.term.weight * saturated(match.counts, lengths[match.rows])
    return scores


def size_of(visible: np.ndarray, sample: Sample | None) -> int:
    return max(int(np.count_nonzero(visible)), sample.total if sample else 0)


def look_up(
    corpus: Corpus,
    keywords: Sequence[Keyword],
    visible: np.ndarray,
    sample: Sample | None,
    *,
    respell: bool = True,
) -> list[Match]:
    """With a `sample`, the corpus is only a part of the scope."""
    total, matches = size_of(visible, sample), list[Match]()
    for keyword in keywords:
        rows, counts = _holding(corpus, _spellings(corpus, keyword), visible)
        found_as = None
        if respell and not len(rows) and (found_as := _respelled(corpus, keyword, visible)):
            rows, counts = _holding(corpus, {found_as: 1}, visible)
        having = min(total, max(len(rows), sample.holding(found_as or keyword.term) if sample else 0))
        matches.append(Match(Term(keyword, rarity(having, total), having, found_as), rows, counts))
    return matches


def _holding(
    corpus: Corpus, terms: Mapping[str, float], visible: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    found = [(rows, terms[term] * counts) for term in terms for rows, counts in [corpus.postings.find(term)]]
    rows, counts = found[0]
    if len(found) > 1:
        rows, first = np.unique(np.concatenate([rows for rows, _ in found]), return_index=True)
        counts = np.concatenate([counts for _, counts in found])[first]
    seen = visible[rows]
    return rows[seen], counts[seen] / ONCE


def forms_of(term: str) -> list[str]:
    """A hash also finds its own shortened forms."""
    if not is_hash(term):
        return [term]
    return [term, stem(term), *(term[:length] for length in range(7, len(term)) if not term.isdigit())]


def _spellings(corpus: Corpus, keyword: Keyword) -> dict[str, float]:
    """The terms that stand for a keyword, each with what it counts for."""
    term = keyword.term
    listed = (longer for stub in stubs_for(term) for longer in corpus.postings.terms_with(stub))
    longer = [other for other in listed if is_part_of(term, other)]
    return dict.fromkeys(forms_of(term), 1.0) | dict.fromkeys(longer, 1 if is_hash(term) else IN_A_COMPOUND)


def slips_of(keyword: Keyword) -> set[str]:
    """The terms one slip of the finger away. Short words have too many such neighbours."""
    word = fold(keyword.word).lower()
    if not (6 <= len(word) <= 24 and word.isascii() and word.isalpha()):
        return set()
    splits = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    slips = {head + tail[1:] for head, tail in splits}
    slips |= {head + tail[1::-1] + tail[2:] for head, tail in splits}
    slips |= {head + letter + tail for head, tail in splits for letter in string.ascii_lowercase}
    if len(word) > 7:
        slips |= {head + letter + tail[1:] for head, tail in splits for letter in string.ascii_lowercase}
    return {stem(slip) for slip in slips}


def _respelled(corpus: Corpus, keyword: Keyword, visible: np.ndarray) -> str | None:
    """The commonest of a word's slips."""
    known = [term for term in slips_of(keyword) if term in corpus.postings.vocabulary]
    frequency, term = max(
        ((visible[corpus.rows_with(term)].sum(), term) for term in known), default=(0, None)
    )
    return term if frequency else None
