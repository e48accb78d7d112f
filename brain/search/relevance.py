"""Whether anything answers a query, and which candidates are only noise."""

import numpy as np

from .ranking import Evidence


def answering(evidence: Evidence) -> np.ndarray:
    """True for each candidate worth showing. All false where the best of them is no answer."""
    similarity = np.nan_to_num(evidence.similarity, nan=0.25)
    strength = similarity + 0.5 * evidence.coverage
    certain = (evidence.exact > 0) | (evidence.name > 0) | (evidence.coverage > 0.6)
    if not (certain | (strength >= 0.42)).any():
        return np.zeros(len(strength), bool)
    return certain | (evidence.coverage > 0) | (similarity >= 0.3)
