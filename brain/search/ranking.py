"""From a query to scored rows: gather candidates, measure each in several ways, and add the measures up."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..index.corpus import Corpus
from ..index.facets import RECORD, facet
from ..index.rows import words_of
from ..index.vectors import ABSENT, VectorCache, largest
from ..models.embedders import QueryMeaning
from ..models.late_interaction import agreement
from ..text.periods import Period, periods_in
from ..text.terms import content_words, keywords
from .matching import Match, look_up, rarity, saturated

CANDIDATES = 100
DETAILED = 30  # how many of the best have their details compared
PHRASED = 10  # and how many are read for phrases
RECORDS = 0.8  # what the score of a journal line or a retired line is multiplied by
NEIGHBOURS = 0.3  # what a word counts for in the section before or after


class Weights(NamedTuple):
    keywords: float = 0.6
    meaning: float = 0.4
    note: float = 0.25
    date: float = 0.8
    name: float = 0.5
    exact: float = 1.0
    details: float = 0.8
    phrase: float = 0.4


class Meaning(NamedTuple):
    """The query's vector, and where the rows' vectors are."""

    query: QueryMeaning
    vectors: VectorCache
    slots: np.ndarray  # for each row of the corpus


class Evidence(NamedTuple):
    """Each array has a value for each candidate, most of them from 0 to 1."""

    rows: np.ndarray
    keywords: np.ndarray
    note: np.ndarray  # the keyword score of the whole note
    similarity: np.ndarray  # NaN without a vector
    date: np.ndarray
    name: np.ndarray  # the query is the note's title or alias
    exact: np.ndarray  # the share of the query's identifiers that it holds
    coverage: np.ndarray  # the share of the query's weight that it holds
    holds: np.ndarray  # keyword by candidate: 1 in its own words, less in a fact's title
    matches: list[Match]
    periods: list[Period]


def gather(
    corpus: Corpus, query: str, today: date, allowed: np.ndarray, meaning: Meaning | None, wanted: int
) -> Evidence:
    periods = periods_in(query, today)
    date_terms = {keyword.term for period in periods for keyword in keywords(period.words)}
    asked = [word._replace(exact=word.exact and word.term not in date_terms) for word in keywords(query)]
    matches = look_up(corpus, asked)
    count = max(CANDIDATES, 2 * wanted)
    relative = corpus.derived("relative length", lambda: _relative(corpus.length, corpus.alive))
    named = corpus.rows_with(facet("name", " ".join(words))) if (words := content_words(query)) else []
    plain = np.zeros(len(corpus), np.float32)
    for match in matches:
        plain[match.rows] += match.weight * saturated(match.counts, relative[match.rows])
    found = np.flatnonzero((plain > 0) & allowed)
    pools = [found[largest(plain[found], count)], np.asarray(named[:count], np.int64)]
    pools += [
        _best(match.rows[allowed[match.rows]], plain, count) for match in matches if match.keyword.exact
    ]
    if periods:
        pools.append(_best(np.flatnonzero(_within(corpus.day, periods) & allowed), plain, count))
    if meaning:
        embedded = np.flatnonzero(allowed & (meaning.slots != ABSENT))
        pools.append(embedded[meaning.vectors.nearest(meaning.query.vector, meaning.slots[embedded], count)])
    rows = np.unique(np.concatenate(pools))
    rows = rows[allowed[rows]]

    counts = _counts(matches, rows)
    weights = np.array([match.weight for match in matches], np.float32)
    around, span = _with_neighbours(corpus, matches, rows, counts, relative)
    own = weights @ saturated(around, span)
    dated = _date_scores(corpus.day[rows], periods)
    holds = np.minimum(counts, 1)
    exact = np.array([match.keyword.exact for match in matches], bool)
    return Evidence(
        rows=rows,
        keywords=_scaled(own),
        note=np.where(corpus.prose[rows], _scaled(_note_scores(corpus, matches, rows)), _scaled(own)),
        similarity=_similarity(meaning, rows),
        date=dated,
        name=np.isin(rows, named).astype(np.float32),
        exact=(counts[exact] > 0).sum(axis=0) / max(1, exact.sum()),
        coverage=_coverage(matches, date_terms, holds, dated),
        holds=holds,
        matches=matches,
        periods=periods,
    )


def fuse(evidence: Evidence, weights: Weights) -> np.ndarray:
    known = ~np.isnan(evidence.similarity)
    meaning = evidence.keywords.copy()  # A row that has no vector yet is judged by its words alone.
    if known.any():
        values = evidence.similarity[known]
        high = max(values.max(), 0.3)
        low = min(np.sort(values)[-CANDIDATES:][0], high - 0.25)
        meaning[known] = (values - low) / (high - low)
    return (
        weights.keywords * evidence.keywords
        + weights.meaning * meaning
        + weights.note * evidence.note
        + weights.date * evidence.date
        + weights.name * evidence.name
        + weights.exact * evidence.exact
    )


def refine(
    corpus: Corpus, query: str, evidence: Evidence, meaning: Meaning | None, weights: Weights
) -> np.ndarray:
    """The fused scores, with the best raised further by what is too costly to measure for all."""
    scores = fuse(evidence, weights)
    if meaning and meaning.query.states is not None and len(scores) > 1:
        best = largest(scores, DETAILED)
        slots = meaning.slots[evidence.rows[best]]
        closeness = evidence.keywords[best].copy()
        if (known := slots != ABSENT).any():
            values = agreement(meaning.query.states, meaning.vectors.details_at(slots[known]))
            closeness[known] = (values - values.min()) / max(float(np.ptp(values)), 0.1)
        # Details say much of what the whole vector said, so half of that is taken back.
        scores = fuse(evidence, weights._replace(meaning=weights.meaning / 2))
        scores[best] += weights.details * closeness * (1 - evidence.exact.max() * (1 - evidence.exact[best]))
    weight_of = {match.keyword.term: match.weight for match in evidence.matches}
    pairs = {pair: min(weight_of.get(word, 1) for word in pair) for pair in pairwise(content_words(query))}
    for at in largest(scores, PHRASED) if pairs else ():
        found = pairs.keys() & pairwise(
            content_words(words_of(corpus.passage(int(evidence.rows[at])))[:4000])
        )
        scores[at] += weights.phrase * sum(pairs[pair] for pair in found) / sum(pairs.values())
    is_record = corpus.derived("records", lambda: corpus.mask_of([RECORD]))[evidence.rows]
    return np.where(is_record & (scores > 0), RECORDS * scores, scores)


def _relative(lengths: np.ndarray, counted: np.ndarray) -> np.ndarray:
    return lengths / max(1.0, float(lengths[counted].mean())) if counted.any() else lengths


def _best(rows: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    return rows[largest(scores[rows], count)]


def _scaled(scores: np.ndarray) -> np.ndarray:
    return scores / max(float(scores.max(initial=0)), 1e-9)


def _counts(matches: Sequence[Match], rows: np.ndarray) -> np.ndarray:
    return np.array([match.counts_at(rows) for match in matches], np.float32).reshape(len(matches), len(rows))


def _with_neighbours(
    corpus: Corpus, matches: Sequence[Match], rows: np.ndarray, counts: np.ndarray, relative: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A cut is arbitrary: the question may be in one section and its answer in the next."""
    around = counts.copy()
    for step in (-1, 1):
        beside = np.clip(rows + step, 0, len(corpus) - 1)
        joined = (beside != rows) & (corpus.note[beside] == corpus.note[rows])
        joined &= corpus.prose[beside] & corpus.prose[rows]
        around += NEIGHBOURS * joined * np.minimum(_counts(matches, beside), 1) * (counts == 0)
    return around, relative[rows]


def _note_scores(corpus: Corpus, matches: Sequence[Match], rows: np.ndarray) -> np.ndarray:
    def relative_lengths() -> np.ndarray:
        lengths = np.bincount(corpus.note, corpus.length * corpus.alive)
        return _relative(lengths, lengths > 0)

    notes, lengths = corpus.note[rows], corpus.derived("relative note length", relative_lengths)
    scores = np.zeros(len(rows))
    for match in matches:
        counts = np.bincount(corpus.note[match.rows], match.counts, len(lengths))
        weight = match.weight / match.rarity * rarity(int(np.count_nonzero(counts > 0)), len(corpus.cards))
        scores += weight * saturated(counts[notes], lengths[notes])
    return scores


def _similarity(meaning: Meaning | None, rows: np.ndarray) -> np.ndarray:
    values = np.full(len(rows), np.nan, np.float32)
    if meaning:
        slots = meaning.slots[rows]
        cosines = np.einsum("ij,j->i", meaning.vectors.at(slots[slots != ABSENT]), meaning.query.vector)
        values[slots != ABSENT] = meaning.vectors.embedder.similarity(cosines)
    return values


def _within(days: np.ndarray, periods: Sequence[Period], before: int = 0, after: int = 0) -> np.ndarray:
    inside = np.zeros(len(days), bool)
    for first, last in (span for period in periods[:4] for span in period.spans):
        inside |= (days >= first.toordinal() - before) & (days <= last.toordinal() + after)
    return inside


def _date_scores(days: np.ndarray, periods: Sequence[Period]) -> np.ndarray:
    """Things are often written down in the week after they happen."""
    return np.maximum(_within(days, periods), 0.7 * _within(days, periods, before=1, after=7))


def _coverage(
    matches: Sequence[Match], date_terms: set[str], holds: np.ndarray, dated: np.ndarray
) -> np.ndarray:
    """A row of the right date holds the words that named the date, however it spells them."""
    of_date = np.array([match.keyword.term in date_terms for match in matches], bool)
    held = np.where(of_date[:, None], np.maximum(holds, dated), holds)
    weights = np.array([match.weight for match in matches], np.float32)
    return weights @ held / max(float(weights.sum()), 1e-9)
