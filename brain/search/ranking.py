"""From a query's evidence to scores: the measures of each candidate, weighed and added up."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from ..index.evidence import Evidence
from ..index.reader import Reader
from ..text.sentences import split_sentences
from ..text.terms import Keyword, content_words, count_terms, is_unspaced, share_of_word

Item = TypeVar("Item")

CANDIDATES = 100
PHRASED = 10  # how many of the best are read for phrases and sentences
_MANY_WORDS = 4  # A match with so many is trusted, however long the query.
_LONE_WORD = (0.35, 0.7)  # the shares of the query between which one word alone gains its weight
_LEAST_TRUST = 0.02
_FADING = 0.85  # what is left of a match's lead after each further exchange
RECORDS = 0.8  # what the score of a journal line or a retired line is multiplied by


class Weights(NamedTuple):
    keywords: float = 0.6
    meaning: float = 0.45
    typicality: float = 0.5  # taken from the similarity: a text that is near to everything says little
    note: float = 0.45
    date: float = 0.8
    name: float = 1.2
    exact: float = 1.0
    phrase: float = 0.2
    sentence: float = 0.5
    sequel: float = 0.2  # of the best score, after a perfect match in the exchange before
    closing: float = 0.05  # of the best score, at the end of an exchange, where an agent sums up


def closeness(evidence: Evidence, weights: Weights) -> np.ndarray:
    """Each candidate's similarity, less a part of what it shares with them all. NaN without a vector."""
    return evidence.similarity - weights.typicality * evidence.typicality


def fuse(evidence: Evidence, weights: Weights) -> np.ndarray:
    known = ~np.isnan(evidence.similarity)
    meaning = evidence.keywords.copy()  # A row that has no vector yet is judged by its words alone.
    if known.any():
        values = closeness(evidence, weights)[known]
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
    if not np.isnan(evidence.similarity).all():
        held = _trust_in_words(evidence)
        weights = weights._replace(
            keywords=held * weights.keywords, note=held * weights.note, sentence=held * weights.sentence
        )
    scores = fuse(evidence, weights)
    weight_of = {term.found_as or term.keyword.term: term.weight for term in evidence.terms}
    pairs = {pair: min(weight_of.get(word, 1) for word in pair) for pair in pairwise(content_words(query))}
    for at in np.argsort(-scores, kind="stable")[:PHRASED]:
        own_pairs, sentences = _read(reader.section(int(evidence.refs[at])).words[:4000])
        scores[at] += weights.phrase * _share(pairs, own_pairs)
        scores[at] += weights.sentence * max((_share(weight_of, terms) for terms in sentences), default=0)
    best, order = max(float(scores.max(initial=0)), 1e-9), np.argsort(-scores, kind="stable")[:CANDIDATES]
    leads, closes = sequels(evidence, scores / best, order)
    scores[order] += best * (weights.sequel * leads + weights.closing * closes)
    return np.where(evidence.is_record & (scores > 0), RECORDS * scores, scores)


def sequels(evidence: Evidence, shares: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each chosen candidate, how well the exchanges just before it matched, and whether it closes its own.

    A question matches the place where its problem came up. The answer, or its correction, came after.
    """
    leads, closes = np.zeros((2, len(shares)))
    conversations: dict[int, dict[float, list[int]]] = {}
    for at in chosen[evidence.said[chosen] != 0].tolist():
        conversations.setdefault(int(evidence.whole[at]), {}).setdefault(float(evidence.said[at]), []).append(
            at
        )
    for exchanges in conversations.values():
        lead = 0.0
        for _, parts in sorted(exchanges.items()):
            leads[parts], closes[max(parts)] = lead, 1
            lead = _FADING * max(lead, float(shares[parts].max()) ** 3)
    return leads[chosen], closes[chosen]


def _trust_in_words(evidence: Evidence) -> float:
    """From 0 to 1, by the best match. It may hold one word of five, and must not beat the meaning with that."""
    best = int(evidence.coverage.argmax())
    share = float(evidence.coverage[best])
    words = np.array([_words_in(term.keyword) for term in evidence.terms]) @ evidence.holds[:, best]
    least, full = _LONE_WORD
    alone = min(max((share - least) / (full - least), _LEAST_TRUST), 1)
    return alone if words < 2 else max(alone, share, min(float(words - 1) / (_MANY_WORDS - 1), 1))


def _words_in(keyword: Keyword) -> float:
    """How many words a keyword counts for. A name counts for two."""
    if is_unspaced(keyword.term):
        return share_of_word(keyword.term)
    return keyword.weight * (2 if keyword.exact or not keyword.word.islower() else 1)


@lru_cache(maxsize=256)
def _read(words: str) -> tuple[frozenset[tuple[str, str]], list[frozenset[str]]]:
    """A passage's pairs of neighbouring words, and the terms of each of its sentences."""
    sentences = [frozenset(count_terms(sentence)[0]) for sentence in split_sentences(words)]
    return frozenset(pairwise(content_words(words))), sentences


def _share(weights: Mapping[Item, float], held: frozenset[Item]) -> float:
    return sum(weight for item, weight in weights.items() if item in held) / (sum(weights.values()) or 1)
