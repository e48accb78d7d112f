"""One embedder's vectors, kept by the hash of their text, on disk and, for a small vault, in memory."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from ...schemas.errors import Unavailable
from ..models.embedders import Embedder
from .columns import FILTER_COLUMNS
from .rows import NO_VECTOR
from .tables import CacheTable, Snapshot

ABSENT = -1

SIGNATURE = NO_VECTOR  # No text has this key, so its row records which model made the table.


class VectorCache:
    """A slot, once given, keeps its vector for the life of this object."""

    def __init__(self, table: CacheTable, embedder: Embedder) -> None:
        self.table = table
        self.embedder = embedder
        self._lock = threading.RLock()
        self._slots: dict[int, int] = {}
        self._matrix = np.zeros((0, embedder.dimensions), np.float32)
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

    def _take_in(self, table: Snapshot) -> int | None:
        rows = table.select(["key", "vector"])
        rows.validate(full=True)
        keys = rows["key"].to_numpy()
        signature = rows["vector"][int(np.flatnonzero(keys == SIGNATURE)[0])].values.to_numpy()
        if not is_same_model(signature, self.embedder):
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
            self.keep(new, self.embedder.embed([texts[key] for key in new]))
        return len(new)

    def keep(self, keys: list[int], vectors: np.ndarray) -> None:
        with self._lock:
            self._remember(keys, vectors)
            self._unsaved += keys

    def save(self, wait: float = 300) -> None:
        with self._lock:
            if not self._unsaved:
                return
            with self.table.locked(wait):
                keys = np.array([SIGNATURE, *self._unsaved], np.int64)
                slots = self.slots(keys[1:])
                vectors = np.vstack([self.embedder.signature, self.at(slots)])
                rows = vector_rows(keys.tolist(), vectors)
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
        new = {key: at for at, key in enumerate(keys) if key not in self._slots and key != SIGNATURE}
        self._reserve(len(new))
        slots, chosen = range(self.size, self.size + len(new)), list(new.values())
        self._matrix[slots.start : slots.stop] = vectors[chosen]
        self._slots.update(zip(new, slots, strict=True))

    def cosines(self, query: np.ndarray) -> np.ndarray:
        """For every slot."""
        size = self.size
        return np.einsum("ij,j->i", self._matrix[:size], query)


class Vectors(ABC):
    """The vectors of a corpus's rows."""

    embedder: Embedder

    @abstractmethod
    def of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of the rows have a vector, and those vectors."""

    @abstractmethod
    def nearest(self, query: np.ndarray, allowed: np.ndarray, count: int) -> np.ndarray:
        """Rows, in no order."""

    def similarity(self, query: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """NaN for a row without a vector."""
        values, (known, vectors) = np.full(len(rows), np.nan, np.float32), self.of(rows)
        values[known] = self.embedder.similarity(np.einsum("ij,j->i", vectors, query))
        return values

    def centroid(self, rows: np.ndarray) -> np.ndarray:
        total = self.of(rows)[1].sum(axis=0)
        return total / max(float(np.linalg.norm(total)), 1e-9)


class HeldVectors(Vectors):
    def __init__(self, cache: VectorCache, slots: np.ndarray) -> None:
        self.embedder = cache.embedder
        self._cache, self._slots = cache, slots

    def of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        slots = self._slots[rows]
        return slots != ABSENT, self._cache.at(slots[slots != ABSENT])

    def nearest(self, query: np.ndarray, allowed: np.ndarray, count: int) -> np.ndarray:
        rows = np.flatnonzero(allowed & (self._slots != ABSENT))
        return rows[largest(self._cache.cosines(query)[self._slots[rows]], count)]


def is_same_model(signature: np.ndarray, embedder: Embedder) -> bool:
    return len(signature) == embedder.dimensions and bool(signature @ embedder.signature >= 0.98)


def vector_rows(keys: Sequence[int], vectors: np.ndarray, places: pa.Table | None = None) -> pa.Table:
    """`places` are the sections' rows, whose filter columns the vectors take."""
    types, blank = {"place": pa.int64(), **FILTER_COLUMNS}, {"labels": []}
    columns = {
        name: pa.array([blank.get(name, 0)] * len(keys), type) if places is None else places[name]
        for name, type in types.items()
    }
    return pa.table({"key": pa.array(keys, pa.int64()), **columns, "vector": _column(vectors)})


def matrix_of(rows: pa.Table) -> np.ndarray:
    column: Any = rows["vector"].combine_chunks()
    return column.flatten().to_numpy().reshape(len(rows), column.type.list_size)


def keep_only(table: CacheTable, keys: np.ndarray) -> None:
    """Rewrite a table of vectors without those of any other text."""
    live = np.unique(np.append(keys, [SIGNATURE, np.iinfo(np.int64).max]))

    def wanted(rows: pa.RecordBatch) -> pa.RecordBatch:
        stored = rows["key"].to_numpy()
        return rows.filter(pa.array(live[live.searchsorted(stored)] == stored))

    table.rewrite(wanted)


def _grown(rows: np.ndarray, room: int) -> np.ndarray:
    grown = np.zeros((room, rows.shape[1]), rows.dtype)
    grown[: len(rows)] = rows
    return grown


def _column(rows: np.ndarray) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(pa.array(rows.ravel(), pa.float32()), rows.shape[1])


def largest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(values, -count)[-count:] if len(values) > count else np.arange(len(values))
