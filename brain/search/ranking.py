"""From a query's evidence to scores: the measures of each candidate, weighed and added up."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..index.evidence import Evidence
from ..index.reader import Reader
from ..text.terms import content_words

CANDIDATES = 100
PHRASED = 10  # how many of the best are read for phrases
RECORDS = 0.8  # what the score of a journal line or a retired line is multiplied by


class Weights(NamedTuple):
    keywords: float = 0.6
    meaning: float = 0.6
    note: float = 0.25
    date: float = 0.8
    name: float = 0.5
    exact: float = 1.0
    phrase: float = 0.4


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


def refine(reader: Reader, query: str, evidence: Evidence, weights: Weights) -> np.ndarray:
    """The fused scores, with the best raised further by what is too costly to measure for all."""
    scores = fuse(evidence, weights)
    weight_of = {term.keyword.term: term.weight for term in evidence.terms}
    pairs = {pair: min(weight_of.get(word, 1) for word in pair) for pair in pairwise(content_words(query))}
    for at in np.argsort(-scores, kind="stable")[:PHRASED] if pairs else ():
        found = pairs.keys() & pairwise(content_words(reader.section(int(evidence.refs[at])).words[:4000]))
        scores[at] += weights.phrase * sum(pairs[pair] for pair in found) / sum(pairs.values())
    return np.where(evidence.is_record & (scores > 0), RECORDS * scores, scores)
