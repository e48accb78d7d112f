"""A section's details: what its words mean one by one, which its single vector averages away.

The embedder computes a state for each word piece anyway. We keep a few of them, a bit for each dimension, and
let each piece of a query find its nearest among them (late interaction, as in ColBERT).
"""

import numpy as np

KEPT = 32
_BIT_COSINE = 0.8  # about the cosine between a vector and its signs


def detail_bytes(dimensions: int) -> int:
    return KEPT * -(-dimensions // 8)


def summarise(states: np.ndarray) -> np.ndarray:
    """Group a text's states around those that differ most, and keep the signs of each group's sum."""
    if len(states) > KEPT:
        norms = np.linalg.norm(states, axis=1)
        units = states / np.maximum(norms, 1e-9)[:, None]
        cosines, nearest = [], np.full(len(states), -1, np.float32)
        for _ in range(KEPT):
            cosines.append(np.vecdot(units, units[((1 - nearest) * norms).argmax()]))
            nearest = np.maximum(nearest, cosines[-1])
        group = np.argmax(cosines, axis=0)
        members = (group == np.unique(group)[:, None]).astype(np.float32)
        states = (members[:, None] @ states)[:, 0]  # Row by row, which keeps BLAS from starting threads.
    return np.resize(np.packbits(states > 0, axis=1), detail_bytes(states.shape[1]))


def agreement(query_states: np.ndarray, details: np.ndarray) -> np.ndarray:
    """For each section, the mean cosine between a piece of the query and its nearest detail."""
    dimensions = query_states.shape[1]
    bits = np.unpackbits(details.reshape(len(details), KEPT, -1), axis=2, count=dimensions)
    products = 2 * (bits.astype(np.float32) @ query_states.T) - query_states.sum(axis=1)
    scale = np.linalg.norm(query_states, axis=1).sum() * np.sqrt(dimensions) * _BIT_COSINE
    return products.max(axis=1).sum(axis=1) / scale
