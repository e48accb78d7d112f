"""One embedder's vectors, kept by the hash of their text, on disk and in memory."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...schemas.errors import Unavailable
from ..models.embedders import Embedder
from .rows import NO_VECTOR
from .tables import CacheTable

EXACT_LIMIT = 12_000
SHORTLIST = 1500
ABSENT = -1

_SIGNATURE = NO_VECTOR  # No text has this key, so its row records which model made the table.


class VectorCache:
    """A slot, once given, keeps its vector for the life of this object."""

    def __init__(self, table: CacheTable, embedder: Embedder) -> None:
        self.table = table
        self.embedder = embedder
        self._lock = threading.RLock()
        self._slots: dict[int, int] = {}
        self._matrix = np.zeros((0, embedder.dimensions), np.float32)
        self._centre = np.zeros(embedder.dimensions, np.float32)
        self._signs = np.zeros((-(-embedder.dimensions // 64), 0), np.uint64)
        self._unsaved: list[int] = []
        self.catch_up()

    @property
    def size(self) -> int:
        return len(self._slots)

    def catch_up(self) -> None:
        """Take in what other processes have embedded."""
        with self._lock, self.table.locked():
            if not self.table.is_mirrored:
                stored = self.table.load(self._take_in)
                if stored is None:
                    self.table.drop()
                    self._unsaved = list(self._slots)

    def _take_in(self, rows: pa.Table) -> int | None:
        keys = rows["key"].to_numpy()
        signature = rows["vector"][int(np.flatnonzero(keys == _SIGNATURE)[0])].values.to_numpy()
        if len(signature) != self.embedder.dimensions or signature @ self.embedder.signature < 0.98:
            return None
        self._reserve(len(rows))
        for batch in rows.to_batches():
            vectors = batch["vector"].flatten().to_numpy().reshape(len(batch), len(signature))
            with np.errstate(all="ignore"):
                sound = np.abs(np.einsum("ij,ij->i", vectors, vectors) - 1) < 0.01
            self._remember(batch["key"].to_numpy()[sound].tolist(), vectors[sound])
        return len(rows)

    def slots(self, keys: np.ndarray) -> np.ndarray:
        """Each key's slot, or `ABSENT`."""
        find = self._slots.get
        return np.array([find(key, ABSENT) for key in keys.tolist()], np.int32)

    def at(self, slots: np.ndarray) -> np.ndarray:
        return self._matrix[slots]

    def embed(self, texts: Mapping[int, str]) -> int:
        """Embed the texts whose keys are new, and say how many. `save` makes them outlast the process."""
        if new := [key for key in texts if key not in self._slots]:
            embedded = self.embedder.embed([texts[key] for key in new])
            with self._lock:
                self._remember(new, embedded)
                self._unsaved += new
        return len(new)

    def save(self, wait: float = 300) -> None:
        with self._lock:
            if not self._unsaved:
                return
            with self.table.locked(wait):
                keys = np.array([_SIGNATURE, *self._unsaved], np.int64)
                slots = self.slots(keys[1:])
                vectors = np.vstack([self.embedder.signature, self.at(slots)])
                rows = pa.table({"key": keys, "vector": _column(vectors)})
                self.table.write(rows.slice(1) if self.table.exists else rows)
                self._unsaved = []

    def save_if_easy(self) -> None:
        """For readers, whose answer does not depend on the disk."""
        with suppress(Unavailable):
            self.save(wait=1)

    def _reserve(self, more: int) -> None:
        if self.size + more > len(self._matrix):
            room = self.size + more + max(1024, self.size // 4)
            self._matrix = _grown(self._matrix[: self.size], room)

    def _remember(self, keys: list[int], vectors: np.ndarray) -> None:
        new = {key: at for at, key in enumerate(keys) if key not in self._slots and key != _SIGNATURE}
        self._reserve(len(new))
        slots, chosen = range(self.size, self.size + len(new)), list(new.values())
        self._matrix[slots.start : slots.stop] = vectors[chosen]
        self._slots.update(zip(new, slots, strict=True))

    def nearest(self, query: np.ndarray, slots: np.ndarray, count: int) -> np.ndarray:
        """Positions in `slots` of the `count` nearest vectors, in no order.

        Among many, a bit for each dimension picks a shortlist first, which needs no training and no upkeep.
        """
        if len(slots) <= count:
            return np.arange(len(slots))
        if self.size <= EXACT_LIMIT:
            return largest(np.einsum("ij,j->i", self._matrix[: self.size], query)[slots], count)
        chosen = np.arange(len(slots))
        if len(slots) > 2 * SHORTLIST:
            distances = self._bit_distances(query)[slots]
            sample = distances[::8]
            limit = np.searchsorted(np.cumsum(np.bincount(sample)), max(SHORTLIST, 4 * count) // 8)
            chosen = np.flatnonzero(distances <= limit)
        return chosen[largest(np.einsum("ij,j->i", self.at(slots[chosen]), query), count)]

    def _bit_distances(self, query: np.ndarray) -> np.ndarray:
        with self._lock:
            if (done := self._signs.shape[1]) == 0:
                self._centre = self._matrix[: self.size].mean(axis=0)
            if done < self.size:
                self._signs = np.hstack(
                    [self._signs, self._bits(self._matrix[done : self.size] > self._centre)]
                )
            signs, offset = self._signs, query - self._centre
        # Where the query is near the centre its sign is noise, so only its stronger dimensions vote.
        wanted, voting = self._bits(
            np.stack([offset > 0, np.abs(offset) > np.quantile(np.abs(offset), 0.45)])
        ).T
        distances = np.zeros(signs.shape[1], np.uint16)
        for stored, word, mask in zip(signs, wanted, voting, strict=True):
            distances += np.bitwise_count((stored ^ word) & mask)
        return distances

    def _bits(self, flags: np.ndarray) -> np.ndarray:
        """A column of 64-bit words for each row of flags."""
        packed = np.packbits(flags, axis=1)
        padded = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))
        return np.ascontiguousarray(padded.view(np.uint64).T)


class RowVectors(NamedTuple):
    """The vectors of a corpus's rows."""

    cache: VectorCache
    slots: np.ndarray

    def nearest(self, query: np.ndarray, allowed: np.ndarray, count: int) -> np.ndarray:
        """Rows, in no order."""
        rows = np.flatnonzero(allowed & (self.slots != ABSENT))
        return rows[self.cache.nearest(query, self.slots[rows], count)]

    def similarity(self, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """NaN for a row without a vector."""
        values, slots = np.full(len(rows), np.nan, np.float32), self.slots[rows]
        cosines = np.einsum("ij,j->i", self.cache.at(slots[slots != ABSENT]), query)
        values[slots != ABSENT] = self.cache.embedder.similarity(cosines)
        return values

    def centroid(self, rows: np.ndarray) -> np.ndarray:
        slots = self.slots[rows]
        total = self.cache.at(slots[slots != ABSENT]).sum(axis=0)
        return total / max(float(np.linalg.norm(total)), 1e-9)


def keep_only(table: CacheTable, keys: np.ndarray) -> None:
    """Rewrite a table of vectors without those of any other text."""

    def wanted(rows: pa.Table) -> pa.Table:
        stored = rows["key"].to_numpy()
        first_of_each = np.zeros(len(stored), bool)
        first_of_each[np.unique(stored, return_index=True)[1]] = True
        return rows.filter(pa.array(first_of_each & (np.isin(stored, keys) | (stored == _SIGNATURE))))

    table.rewrite(wanted)


def _grown(rows: np.ndarray, room: int) -> np.ndarray:
    grown = np.zeros((room, rows.shape[1]), rows.dtype)
    grown[: len(rows)] = rows
    return grown


def _column(rows: np.ndarray) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(pa.array(rows.ravel()), rows.shape[1])


def largest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(values, -count)[-count:] if len(values) > count else np.arange(len(values))
