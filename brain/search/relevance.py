"""Whether anything answers a query, and which candidates are only noise."""

import numpy as np

from ..index.evidence import Evidence
from ..text.stop_words import STOP_WORDS
from ..text.terms import is_unspaced
from .ranking import Weights, closeness

ANSWER = 0.3  # the strength that the best candidate must have
NOISE = 0.12  # and that the others must, if they share a word with the query
SIMILAR = 0.24  # the similarity that is enough with no word in common

_NEAREST = 0.2  # and for the one nearest, where no words match well
_RARE = 300  # A word is rare in at most one of so many sections.
_STRANGER = 0.08  # added to both where the query names someone whom the vault never does
_COVERAGE_WEIGHT = 0.5
_WITHOUT_VECTOR = 0.18  # so that a quarter of the query's weight is an answer


def answering(query: str, evidence: Evidence) -> np.ndarray:
    """True for each candidate worth showing. All false where the best of them is no answer."""
    strength = np.nan_to_num(evidence.similarity, nan=_WITHOUT_VECTOR) + _COVERAGE_WEIGHT * evidence.coverage
    certain = (
        (evidence.exact > 0) | (evidence.name > 0) | (evidence.coverage > 0.6) | _lacks_one_word(evidence)
    )
    certain |= _holds_rare_words(evidence)
    doubt = _STRANGER * _names_a_stranger(query, evidence) * ~np.isnan(evidence.similarity)
    nearest = _is_nearest(evidence) & (evidence.similarity >= _NEAREST + doubt) & ~certain.any()
    if not (
        certain | nearest | (strength >= ANSWER + doubt) | (evidence.similarity >= SIMILAR + doubt)
    ).any():
        return np.zeros(len(strength), bool)
    return (
        certain | nearest | ((evidence.coverage > 0) & (strength >= NOISE)) | (evidence.similarity >= SIMILAR)
    )


def _is_nearest(evidence: Evidence) -> np.ndarray:
    values = np.nan_to_num(closeness(evidence, Weights()), nan=-1)
    return values == values.max(initial=0)


def _names_a_stranger(query: str, evidence: Evidence) -> bool:
    """A capital letter marks a name in English, but any noun in German."""
    is_english = sum(word in STOP_WORDS for word in query.lower().split()) > 1
    return is_english and any(term.keyword.word.istitle() and not term.sections for term in evidence.terms)


def _holds_rare_words(evidence: Evidence) -> np.ndarray:
    """Two words that hardly occur elsewhere are not together by chance, as in a quoted error message."""
    is_rare = [
        term.sections * _RARE <= evidence.sections and not is_unspaced(term.keyword.term)
        for term in evidence.terms
    ]
    return (evidence.holds[np.array(is_rare, bool)] >= 1).sum(axis=0) >= 2


def _lacks_one_word(evidence: Evidence) -> np.ndarray:
    """A word that the vault never uses must not hide a passage with all the rest, unless it is a name."""
    unknown = [term.keyword for term in evidence.terms if not term.sections]
    rest = len(evidence.terms) - 1
    excused = len(unknown) == 1 and rest > 0 and unknown[0].word.islower() and not unknown[0].exact
    return ((evidence.holds > 0).sum(axis=0) == rest) & excused
