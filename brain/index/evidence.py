"""The candidates for a query, each measured in several ways. `search` decides what the measures are worth."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from ..text.periods import Period, periods_in
from ..text.terms import Keyword, content_words, keywords
from .facets import RECORD, facet
from .matching import Matches, Term, match, saturated
from .rows import Row
from .stored_rows import Sample

NEIGHBOURS = 0.3  # what a word counts for in the section before or after


class Question(NamedTuple):
    """What a query asks for."""

    keywords: list[Keyword]
    periods: list[Period]
    date_terms: set[str]  # of the words that named those
    name: str | None  # the facet of a note that has the query as its name


class Closeness(NamedTuple):
    """For each candidate, as in `Evidence`."""

    similarity: np.ndarray
    typicality: np.ndarray


class Evidence(NamedTuple):
    """Each array has a value for each candidate, most of them from 0 to 1. Those of one note are in its order."""

    refs: np.ndarray  # for `Reader.section`
    keywords: np.ndarray
    note: np.ndarray  # the keyword score of the whole note or conversation
    similarity: np.ndarray  # NaN without a vector
    typicality: np.ndarray  # how much nearer than the others it is to the candidates' mean, on the same scale
    date: np.ndarray
    name: np.ndarray  # the query is the note's title or alias
    exact: np.ndarray  # the share of the query's identifiers that it holds
    coverage: np.ndarray  # the share of the query's weight that it holds
    holds: np.ndarray  # keyword by candidate: 1 in its own words, less in a fact's title
    whole: np.ndarray  # a number that the candidates of one note or conversation share
    is_part: np.ndarray  # it was cut from a longer text, where a capture or a fact stands alone
    is_record: np.ndarray
    said: np.ndarray  # when its exchange occurred; 0 for any other passage
    day: np.ndarray  # an ordinal; 0 if undated
    key: np.ndarray  # a hash of its text
    terms: list[Term]
    periods: list[Period]
    sections: int  # how many are in scope


def read_question(query: str, today: date) -> Question:
    periods, words = periods_in(query, today)[:4], content_words(query)
    date_terms = {keyword.term for period in periods for keyword in keywords(period.words)}
    asked = [word._replace(exact=word.exact and word.term not in date_terms) for word in keywords(query)]
    return Question(asked, periods, date_terms, facet("name", " ".join(words)) if words else None)


def measure(question: Question, rows: Sequence[Row], closeness: Closeness, sample: Sample) -> Evidence:
    """`rows` are the candidates, by path and then in the order of their note."""
    matches = match(question.keywords, rows, sample)
    numbers: dict[str, int] = {}
    whole = np.array([numbers.setdefault(row.whole, len(numbers)) for row in rows], np.int32)
    is_part = np.array([row.is_part for row in rows], bool)
    days = np.array([row.passage.day.toordinal() if row.passage.day else 0 for row in rows], np.int32)
    own = _scaled(matches._replace(counts=_with_neighbours(matches.counts, rows, whole, is_part)).bm25())
    dated, holds = _date_scores(days, question.periods), np.minimum(matches.counts, 1)
    exact = np.array([word.exact for word in question.keywords], bool)
    return Evidence(
        refs=np.array([row.ref for row in rows], np.int64),
        keywords=own,
        note=np.where(is_part, _scaled(_note_scores(matches, whole)), own),
        similarity=closeness.similarity,
        typicality=closeness.typicality,
        date=dated,
        name=np.array([question.name in row.passage.facets for row in rows], np.float32),
        exact=(holds[exact] > 0).sum(axis=0) / max(1, exact.sum()),
        coverage=_coverage(matches, question.date_terms, holds, dated),
        holds=holds,
        whole=whole,
        is_part=is_part,
        is_record=np.array([RECORD in row.passage.facets for row in rows], bool),
        said=np.array([row.passage.occurred if row.passage.conversation else 0 for row in rows], np.float64),
        day=days,
        key=np.array([row.key for row in rows], np.int64),
        terms=matches.terms,
        periods=question.periods,
        sections=max(sample.total, len(rows)),
    )


def _scaled(scores: np.ndarray) -> np.ndarray:
    return scores / max(float(scores.max(initial=0)), 1e-9)


def _with_neighbours(
    counts: np.ndarray, rows: Sequence[Row], whole: np.ndarray, is_part: np.ndarray
) -> np.ndarray:
    """A cut is arbitrary: the question may be in one section and its answer in the next."""
    steps = np.diff([row.position for row in rows])
    runs_on = (steps == 1) & (whole[1:] == whole[:-1]) & is_part[1:] & is_part[:-1]
    beside, held = np.zeros_like(counts), np.minimum(counts, 1)
    beside[:, 1:] += runs_on * held[:, :-1]
    beside[:, :-1] += runs_on * held[:, 1:]
    return counts + NEIGHBOURS * beside * (counts == 0)


def _note_scores(matches: Matches, whole: np.ndarray) -> np.ndarray:
    """The BM25 of each candidate's note, as far as that is among the candidates."""
    if not matches.counts.size:
        return np.zeros(len(whole), np.float32)
    counts = np.array([np.bincount(whole, row) for row in matches.counts])
    lengths = np.bincount(whole, matches.lengths)
    return (matches.weights @ saturated(counts, lengths / max(lengths.mean(), 1e-9)))[whole]


def _within(days: np.ndarray, periods: Sequence[Period], before: int = 0, after: int = 0) -> np.ndarray:
    inside = np.zeros(len(days), bool)
    for first, last in (span for period in periods for span in period.spans):
        inside |= (days >= first.toordinal() - before) & (days <= last.toordinal() + after)
    return inside


def _date_scores(days: np.ndarray, periods: Sequence[Period]) -> np.ndarray:
    """Things are often written down in the week after they happen."""
    return np.maximum(_within(days, periods), 0.7 * _within(days, periods, before=1, after=7))


def _coverage(matches: Matches, date_terms: set[str], holds: np.ndarray, dated: np.ndarray) -> np.ndarray:
    """A row of the right date holds the words that named the date, however it spells them."""
    of_date = np.array([term.keyword.term in date_terms for term in matches.terms], bool)
    held = np.where(of_date[:, None], np.maximum(holds, dated), holds)
    return matches.weights @ held / max(float(matches.weights.sum()), 1e-9)
