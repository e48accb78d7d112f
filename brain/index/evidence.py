"""The candidates for a query, each measured in several ways. `search` decides what the measures are worth."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from ..text.periods import Period, periods_in
from ..text.terms import content_words, keywords
from .corpus import Corpus
from .facets import RECORD, facet
from .matching import Match, Term, bm25, look_up, rarity, relative, relative_lengths, saturated, size_of
from .stored_rows import Sample
from .vectors import Vectors, largest

NEIGHBOURS = 0.3  # what a word counts for in the section before or after


class Evidence(NamedTuple):
    """Each array has a value for each candidate, most of them from 0 to 1."""

    refs: np.ndarray  # for `Reader.section`
    keywords: np.ndarray
    note: np.ndarray  # the keyword score of the whole note or conversation
    similarity: np.ndarray  # NaN without a vector
    date: np.ndarray
    name: np.ndarray  # the query is the note's title or alias
    exact: np.ndarray  # the share of the query's identifiers that it holds
    coverage: np.ndarray  # the share of the query's weight that it holds
    holds: np.ndarray  # keyword by candidate: 1 in its own words, less in a fact's title
    whole: np.ndarray  # a number that the candidates of one note or conversation share
    is_part: np.ndarray  # it was cut from a longer text, where a capture or a fact stands alone
    is_record: np.ndarray
    day: np.ndarray  # an ordinal; 0 if undated
    key: np.ndarray  # a hash of its text
    terms: list[Term]
    periods: list[Period]
    sections: int  # how many are in scope


def gather(
    corpus: Corpus,
    vectors: Vectors | None,
    query: str,
    vector: np.ndarray | None,
    today: date,
    visible: np.ndarray,
    allowed: np.ndarray,
    count: int,
    sample: Sample | None,
) -> Evidence:
    """Words are weighed among the `visible` rows, and candidates are taken from the `allowed` ones."""
    periods = periods_in(query, today)
    date_terms = {keyword.term for period in periods for keyword in keywords(period.words)}
    asked = [word._replace(exact=word.exact and word.term not in date_terms) for word in keywords(query)]
    matches = look_up(corpus, asked, visible, sample)
    named = corpus.rows_with(facet("name", " ".join(words))) if (words := content_words(query)) else []
    plain = bm25(corpus, matches)
    pools = [_best(np.flatnonzero((plain > 0) & allowed), plain, count), np.asarray(named[:count], np.int64)]
    pools += [
        _best(match.rows[allowed[match.rows]], plain, count) for match in matches if match.term.keyword.exact
    ]
    if periods:
        pools.append(_best(np.flatnonzero(_within(corpus.day, periods) & allowed), plain, count))
    if vectors and vector is not None:
        pools.append(vectors.nearest(vector, allowed, count))
    rows = np.unique(np.concatenate(pools))
    rows = rows[allowed[rows]]

    terms, counts = [match.term for match in matches], _counts(matches, rows)
    weights = np.array([term.weight for term in terms], np.float32)
    own = weights @ saturated(_with_neighbours(corpus, matches, rows, counts), relative_lengths(corpus)[rows])
    dated = _date_scores(corpus.day[rows], periods)
    holds = np.minimum(counts, 1)
    exact = np.array([term.keyword.exact for term in terms], bool)
    return Evidence(
        refs=rows,
        keywords=_scaled(own),
        note=np.where(
            corpus.is_part[rows], _scaled(_note_scores(corpus, matches, rows, sample is None)), _scaled(own)
        ),
        similarity=vectors.similarity(vector, rows)
        if vectors and vector is not None
        else np.full(len(rows), np.nan, np.float32),
        date=dated,
        name=np.isin(rows, named).astype(np.float32),
        exact=(counts[exact] > 0).sum(axis=0) / max(1, exact.sum()),
        coverage=_coverage(terms, date_terms, holds, dated),
        holds=holds,
        whole=corpus.whole[rows],
        is_part=corpus.is_part[rows],
        is_record=corpus.derived("records", lambda: corpus.mask_of([RECORD]))[rows],
        day=corpus.day[rows],
        key=corpus.key[rows],
        terms=terms,
        periods=periods,
        sections=size_of(visible, sample),
    )


def _best(rows: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    return rows[largest(scores[rows], count)]


def _scaled(scores: np.ndarray) -> np.ndarray:
    return scores / max(float(scores.max(initial=0)), 1e-9)


def _counts(matches: Sequence[Match], rows: np.ndarray) -> np.ndarray:
    return np.array([match.counts_at(rows) for match in matches], np.float32).reshape(len(matches), len(rows))


def _with_neighbours(
    corpus: Corpus, matches: Sequence[Match], rows: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """A cut is arbitrary: the question may be in one section and its answer in the next."""
    around = counts.copy()
    for step in (-1, 1):
        beside = np.clip(rows + step, 0, len(corpus) - 1)
        joined = (corpus.position[beside] == corpus.position[rows] + step) & (
            corpus.note[beside] == corpus.note[rows]
        )
        joined &= (corpus.whole[beside] == corpus.whole[rows]) & corpus.is_part[beside] & corpus.is_part[rows]
        around += NEIGHBOURS * joined * np.minimum(_counts(matches, beside), 1) * (counts == 0)
    return around


def _note_scores(corpus: Corpus, matches: Sequence[Match], rows: np.ndarray, is_whole: bool) -> np.ndarray:
    """Unless the corpus `is_whole`, it cannot tell in how many notes a word is, so sections stand in."""

    def whole_lengths() -> np.ndarray:
        lengths = np.bincount(corpus.whole, corpus.length * corpus.alive)
        return relative(lengths, lengths > 0)

    wholes, lengths = corpus.whole[rows], corpus.derived("relative note length", whole_lengths)
    scores, total = np.zeros(len(rows)), int(np.count_nonzero(lengths))
    for match in matches:
        counts = np.bincount(corpus.whole[match.rows], match.counts, len(lengths))
        among_notes = rarity(int(np.count_nonzero(counts > 0)), total) if is_whole else match.term.rarity
        weight = match.term.weight / match.term.rarity * among_notes
        scores += weight * saturated(counts[wholes], lengths[wholes])
    return scores


def _within(days: np.ndarray, periods: Sequence[Period], before: int = 0, after: int = 0) -> np.ndarray:
    inside = np.zeros(len(days), bool)
    for first, last in (span for period in periods[:4] for span in period.spans):
        inside |= (days >= first.toordinal() - before) & (days <= last.toordinal() + after)
    return inside


def _date_scores(days: np.ndarray, periods: Sequence[Period]) -> np.ndarray:
    """Things are often written down in the week after they happen."""
    return np.maximum(_within(days, periods), 0.7 * _within(days, periods, before=1, after=7))


def _coverage(
    terms: Sequence[Term], date_terms: set[str], holds: np.ndarray, dated: np.ndarray
) -> np.ndarray:
    """A row of the right date holds the words that named the date, however it spells them."""
    of_date = np.array([term.keyword.term in date_terms for term in terms], bool)
    held = np.where(of_date[:, None], np.maximum(holds, dated), holds)
    weights = np.array([term.weight for term in terms], np.float32)
    return weights @ held / max(float(weights.sum()), 1e-9)
