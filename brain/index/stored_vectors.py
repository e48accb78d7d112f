"""A large vault's vectors, left on disk. Each is stored with its section's labels, so filters reach the search."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa

from ...schemas.errors import Unavailable
from ..models.embedders import Embedder
from .columns import FILTER_COLUMNS, among
from .rows import NO_VECTOR, embedded_text, passage_of
from .tables import CacheTable, Indexes, Snapshot
from .vectors import SIGNATURE, is_same_model, matrix_of, vector_rows

INDEXES: Indexes = {"key": "ordered", "labels": "labels", "dated": "ordered", "talk": "ordered"}
NEAREST_FROM = 5000
"""Fewer vectors are compared one by one."""

_PLACE = ["key", "place", *FILTER_COLUMNS]
_TEXT = ["first_line", "last_line", "text", "words", "context", "role"]
_DELETED_AT_ONCE = 20_000

Embed = Callable[[Mapping[int, str]], Mapping[int, np.ndarray]]
"""Gives the vectors of some or all of the texts, by key."""


class StoredVectors:
    def __init__(self, table: CacheTable, embedder: Embedder) -> None:
        self.table = table
        self.embedder = embedder
        self._checked = Path(table.path, "checked")  # It goes when the table does.
        self._is_ours = False

    def now(self) -> Snapshot:
        if not (self._is_ours and self.table.exists):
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
        return _by_key(self.now().having("key", set(keys) - {NO_VECTOR}, ["key", "vector"]))

    def nearest(self, vector: np.ndarray, where: str, count: int) -> dict[int, np.ndarray]:
        found = _by_key(self.now().nearest(vector, ["key", "vector"], where, count))
        return {key: vector for key, vector in found.items() if key != SIGNATURE}

    def add(
        self, vectors: Mapping[int, np.ndarray], places: pa.Table | None = None, wait: float = 300
    ) -> None:
        """Without `places`, they are only kept for a section that may come to need them."""
        if keys := list(vectors) if places is None else places["key"].to_pylist():
            self.now()
            with self.table.locked(wait):
                self.table.write(vector_rows(keys, np.stack([vectors[key] for key in keys]), places))

    def unplaced(self, sections: Snapshot, *, thorough: bool) -> np.ndarray:
        """The keys and places, as two columns, of the sections that have no vector, oldest first.

        Unless `thorough`, only those are looked at that were written since none was last found missing.
        """
        checked = 0 if thorough else self._checked_until()
        rows = sections.select(["key", "place", "written"], f"written > {checked}" if checked else "")
        keys, places, written = (column.to_numpy() for column in rows.columns)
        is_few = len(rows) < 2000
        stored = (
            self.now().having("key", set(keys.tolist()), ["place"])
            if is_few
            else self.now().select(["place"])
        )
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

    def place(self, sections: Snapshot, unplaced: np.ndarray, embed: Embed, wait: float = 300) -> None:
        """Give these sections a vector: one that is stored for the same text, or else what `embed` gives."""
        rows = sections.having("key", set(unplaced[:, 0].tolist()), [*_PLACE, *_TEXT])
        places, first = np.unique(rows["place"].to_numpy(), return_index=True)
        rows = rows.take(first[np.isin(places, unplaced[:, 1])])
        keys = rows["key"].to_pylist()
        vectors = self.of(keys)
        texts = zip(keys, rows.select(_TEXT).to_pylist(), strict=True)
        vectors |= embed({key: embedded_text(passage_of(row)) for key, row in texts if key not in vectors})
        self.add(vectors, rows.filter(pa.array([key in vectors for key in keys], pa.bool_())), wait)

    def optimise(self, *, patience: float = 1) -> None:
        self.table.optimise(self._indexes(), patience=patience)

    def drop_unused(self, sections: Snapshot) -> None:
        """A vector whose section is gone would take the place of a real candidate."""
        stored = self.now().select(["key", "place"], f"key != {SIGNATURE}")
        places = stored["place"].to_numpy()
        unused = places[~np.isin(places, sections.select(["place"])["place"].to_numpy())]
        if len(unused) > len(places) / 20:
            gone = np.unique(unused).tolist()
            with self.table.locked():
                for at in range(0, len(gone), _DELETED_AT_ONCE):
                    self.table.delete(
                        f"key != {SIGNATURE} AND {among('place', gone[at : at + _DELETED_AT_ONCE])}"
                    )

    def _indexes(self) -> Indexes:
        return {**INDEXES, "vector": "nearest"} if self.now().count() >= NEAREST_FROM else INDEXES

    def embed(self, keys: Sequence[int], texts: Sequence[str]) -> np.ndarray:
        vectors = self.of(keys)
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in vectors}:
            made = dict(zip(new, self.embedder.embed(list(new.values())), strict=True))
            with suppress(Unavailable):
                self.add(made, wait=1)
            vectors |= made
        return np.array([vectors[key] for key in keys], np.float32).reshape(-1, self.embedder.dimensions)


def _by_key(rows: pa.Table) -> dict[int, np.ndarray]:
    return dict(zip(rows["key"].to_pylist(), matrix_of(rows), strict=True))
