"""The terms of the rows that are in memory: for each term, the rows that hold it and how often."""

import copy
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from .stubs import stubs_of

# One sorted 64-bit number for each (term, row, count), so building is a sort and a look-up is a bisection.
_ROW_SHIFT, _TERM_SHIFT = 12, 39
_COUNT_MASK, _ROW_MASK = (1 << _ROW_SHIFT) - 1, (1 << (_TERM_SHIFT - _ROW_SHIFT)) - 1
_SMALL_RUN = 200_000
_ROWS_AT_ONCE = 10_000


class Postings:
    def __init__(self) -> None:
        self.vocabulary: dict[str, int] = {}
        self._by_stub: dict[str, list[str]] = {}
        self._runs: list[np.ndarray] = []  # older rows in earlier runs

    def copy(self) -> "Postings":
        """The vocabulary only grows, so it is shared."""
        twin = copy.copy(self)
        twin._runs = list(self._runs)
        return twin

    def add(self, first_row: int, rows: pa.Table) -> None:
        """Index rows numbered from `first_row`, which is above every row so far."""
        parts = []
        for batch in rows.select(["terms", "counts"]).to_batches(_ROWS_AT_ONCE):
            parts.append(self._pack(first_row, batch["terms"], batch["counts"]))
            first_row += len(batch)
        # An edit re-sorts only the small last run, and runs merge as they near each other in size.
        while self._runs and len(self._runs[-1]) < max(_SMALL_RUN, 2 * sum(map(len, parts))):
            parts.append(self._runs.pop())
        if parts:
            self._runs.append(np.concatenate(parts))
            self._runs[-1].sort()

    def _pack(self, first_row: int, terms: Any, counts: Any) -> np.ndarray:
        encoded, known = terms.flatten().dictionary_encode(), self.vocabulary
        before = len(known)
        numbers = np.array(
            [known.setdefault(t, len(known)) for t in encoded.dictionary.to_pylist()], np.int64
        )
        for term in islice(reversed(known), len(known) - before):
            for stub in stubs_of(term):
                self._by_stub.setdefault(stub, []).append(term)
        rows = np.repeat(np.arange(first_row, first_row + len(terms)), terms.value_lengths().to_numpy())
        packed = numbers[encoded.indices.to_numpy()] << _TERM_SHIFT
        return packed | (rows << _ROW_SHIFT) | (counts.flatten().to_numpy() & _COUNT_MASK)

    def find(self, term: str) -> tuple[np.ndarray, np.ndarray]:
        """The rows, in order, and their counts. Rows that were removed are still among them."""
        number = self.vocabulary.get(term)
        if number is None or not self._runs:
            return np.zeros(0, np.int64), np.zeros(0, np.float32)
        bounds = (number << _TERM_SHIFT, (number + 1) << _TERM_SHIFT)
        found = np.concatenate([run[slice(*run.searchsorted(bounds))] for run in self._runs])
        return (found >> _ROW_SHIFT) & _ROW_MASK, (found & _COUNT_MASK).astype(np.float32)

    def terms_with(self, stub: str) -> list[str]:
        return list(self._by_stub.get(stub, ()))
