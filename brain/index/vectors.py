"""One embedder's vectors, by the hash of their text. Each has its section's labels, so filters reach the search."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...schemas.errors import Unavailable
from ..models.embedders import Embedder
from .cache import Cache
from .columns import FILTER_COLUMNS, among, token
from .facets import UNLISTED
from .rows import NO_VECTOR, embedded_text, rows_in
from .snapshot import Snapshot
from .tables import CacheTable, Indexes

INDEXES: Indexes = {
    "key": "ordered",
    "labels": "labels",
    "dated": "ordered",
    "talk": "ordered",
    "vector": "nearest",
}
SIGNATURE = NO_VECTOR  # No text has this key, so its row records which model made the table.

_PLACE = {"place": pa.int64(), **FILTER_COLUMNS}
_DELETED_AT_ONCE = 20_000

Embed = Callable[[Mapping[int, str]], Mapping[int, np.ndarray]]
"""Gives the vectors of some or all of the texts, by key."""


class _Stored(NamedTuple):
    key: int
    place: int
    vector: np.ndarray


class StoredVectors:
    def __init__(self, table: CacheTable, sections: CacheTable, embedder: Embedder) -> None:
        self.table, self._sections, self.embedder = table, sections, embedder
        self._checked = Path(table.path, "checked")  # It goes when the table does.
        self._is_ours = False
        self._by_key = Cache[int, np.ndarray]()

    def now(self) -> Snapshot:
        if not (self._is_ours and self.table.exists) or self.table.has_failed:
            with self.table.locked():
                if not self.table.load(self._has_signature):
                    self.table.drop()
                    self.table.write(vector_rows([SIGNATURE], self.embedder.signature[None]))
            self._is_ours = True
        return self.table.snapshot()

    def _has_signature(self, table: Snapshot) -> bool:
        found = matrix_of(table.select(["vector"], f"key = {SIGNATURE}", 1))
        return len(found) > 0 and is_same_model(found[0], self.embedder)

    def of(self, keys: Iterable[int]) -> dict[int, np.ndarray]:
        """The vectors that there are for these keys."""

        def fetch(missing: list[int]) -> dict[int, np.ndarray]:
            return {
                item.key: item.vector for item in _stored_in(self.now().having("key", missing, ["record"]))
            }

        return self._by_key.get((key for key in keys if key != NO_VECTOR), fetch)

    def nearest(self, vector: np.ndarray, where: str, count: int) -> list[int]:
        """The places of about the nearest, in no order."""
        table = self.now()
        found = table.take(table.nearest(vector, where, count), ["record"], _stored_in)
        self._by_key.keep({item.key: item.vector for item in found})
        return [item.place for item in found]

    def embed(self, keys: Sequence[int], texts: Sequence[str]) -> np.ndarray:
        """A vector for each text. New ones are stored, for the sections that may come to need them."""
        vectors = self.of(keys)
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in vectors}:
            made = self.embedder.embed(list(new.values())).astype(np.float16)  # as they will be read
            with suppress(Unavailable), self.table.locked(wait=1):
                self.table.write(vector_rows(list(new), made))
            vectors |= zip(new, made, strict=True)
        return np.array([vectors[key] for key in keys], np.float32).reshape(-1, self.embedder.dimensions)

    def unplaced(self, *, thorough: bool) -> np.ndarray:
        """The keys and places, as two columns, of the sections that have no vector, oldest first.

        Unless `thorough`, only those are looked at that were written since none was last found missing.
        """
        if not self._sections.exists:
            return np.zeros((0, 2), np.int64)
        table, columns = self.now(), ["key", "place", "written"]
        checked = 0 if thorough else self._checked_until()
        rows = self._sections.snapshot().select(columns, f"written > {checked}" if checked else "")
        keys, places, written = (rows[name].to_numpy() for name in columns)
        is_few = len(rows) < 2000
        stored = table.having("key", set(keys.tolist()), ["place"]) if is_few else table.select(["place"])
        lacking = (keys != NO_VECTOR) & ~np.isin(places, stored["place"].to_numpy())
        if len(rows):
            with suppress(OSError):
                self._checked.write_text(
                    f"{written[lacking].min() - 1 if lacking.any() else written.max()}\n"
                )
        chosen = np.flatnonzero(lacking)[np.unique(places[lacking], return_index=True)[1]]
        return np.stack([keys, places], axis=1)[chosen[np.argsort(written[chosen], kind="stable")]]

    def _checked_until(self) -> int:
        with suppress(OSError, ValueError):
            return min(int(self._checked.read_text()), time.time_ns())
        return 0

    def place(self, unplaced: np.ndarray, embed: Embed, wait: float = 300) -> None:
        """Give these sections a vector: one that is stored for the same text, or else what `embed` gives."""
        places = unplaced[:, 1].tolist()
        rows = rows_in(self._sections.snapshot().having("place", places, ["row"]))
        vectors = self.of(row.key for row in rows)
        vectors |= embed({row.key: embedded_text(row.passage) for row in rows if row.key not in vectors})
        self.now()
        with self.table.locked(wait):
            # Read again with the lock held, so that what was forgotten meanwhile leaves no vector.
            left = self._sections.snapshot().having("place", places, ["key", *_PLACE])
            left = left.take(np.unique(left["place"].to_numpy(), return_index=True)[1])
            left = left.filter(pa.array([key in vectors for key in left["key"].to_pylist()], pa.bool_()))
            if keys := left["key"].to_pylist():
                self.table.write(vector_rows(keys, np.stack([vectors[key] for key in keys]), left))

    def drop_unused(self) -> None:
        """Delete the vectors whose sections are gone, once those are many. They take the places of candidates."""
        places = self.now().select(["place"], f"key != {SIGNATURE}")["place"].to_numpy()
        unused = places[~np.isin(places, column_of(self._sections, "place"))]
        if len(unused) > len(places) / 20:
            gone = np.unique(unused).tolist()
            with self.table.locked():
                for at in range(0, len(gone), _DELETED_AT_ONCE):
                    self.table.delete(
                        f"key != {SIGNATURE} AND {among('place', gone[at : at + _DELETED_AT_ONCE])}"
                    )


def column_of(table: CacheTable, name: str, where: str = "") -> np.ndarray:
    return table.snapshot().select([name], where)[name].to_numpy() if table.exists else np.zeros(0, np.int64)


def is_same_model(signature: np.ndarray, embedder: Embedder) -> bool:
    return len(signature) == embedder.dimensions and bool(signature @ embedder.signature >= 0.98)


def vector_rows(keys: Sequence[int], vectors: np.ndarray, places: pa.Table | None = None) -> pa.Table:
    """`places` are the sections' rows, whose filter columns the vectors take. Without them, no search finds one."""
    blank = {"labels": [token(UNLISTED)]}
    columns = {
        name: pa.array([blank.get(name, 0)] * len(keys), type) if places is None else places[name]
        for name, type in _PLACE.items()
    }
    records = np.empty(len(keys), _record_type(vectors.shape[1]))
    records["key"], records["place"], records["vector"] = keys, columns["place"].to_numpy(), vectors
    return pa.table(
        {
            "key": pa.array(keys, pa.int64()),
            **columns,
            "vector": pa.FixedSizeListArray.from_arrays(
                pa.array(vectors.astype(np.float32).ravel()), vectors.shape[1]
            ),
            # Reading a few rows costs by the column, so all that a search reads is also stored as one.
            "record": pa.array([record.tobytes() for record in records], pa.binary(records.itemsize)),
        }
    )


def matrix_of(rows: pa.Table) -> np.ndarray:
    column: Any = rows["vector"].combine_chunks()
    return column.flatten().to_numpy().reshape(len(rows), column.type.list_size)


def keep_only(table: CacheTable, keys: np.ndarray) -> None:
    """Rewrite a table of vectors without those of any other text."""
    live = np.unique(np.append(keys, [SIGNATURE, np.iinfo(np.int64).max]))

    def wanted(rows: pa.Table) -> pa.Table:
        stored = rows["key"].to_numpy()
        return rows.filter(pa.array(live[live.searchsorted(stored)] == stored))

    table.rewrite(wanted)


def _record_type(dimensions: int) -> np.dtype:
    return np.dtype([("key", "<i8"), ("place", "<i8"), ("vector", "<f2", (dimensions,))])


def _stored_in(rows: pa.Table) -> list[_Stored]:
    if not (stored := rows["record"].to_pylist()):
        return []
    records = np.frombuffer(b"".join(stored), _record_type((len(stored[0]) - 16) // 2))
    vectors = records["vector"].astype(np.float32)
    return list(map(_Stored, records["key"].tolist(), records["place"].tolist(), vectors))
