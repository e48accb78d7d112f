"""The rows of a large vault that one reader has fetched so far, with their vectors."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from .columns import note_number
from .corpus import Corpus
from .facets import OURS, facet
from .stored_rows import StoredRows
from .stored_vectors import StoredVectors
from .vectors import Vectors, largest


class WorkingSet:
    def __init__(self, stored: StoredRows) -> None:
        self.stored = stored
        self.corpus = Corpus()
        self._held: set[tuple[str, int]] = set()
        self._links: set[str] = set()
        self._notes: set[int] = set()
        self._needs: dict[str, set[str]] = {"project": set(), "standing": set()}
        self._ids: set[str] = set()

    def add(self, *tables: pa.Table) -> None:
        rows, new = pa.concat_tables(tables), list[int]()
        for at, address in enumerate(
            zip(rows["path"].to_pylist(), rows["position"].to_pylist(), strict=True)
        ):
            if address not in self._held:
                self._held.add(address)
                new.append(at)
        if not new:
            return
        rows, first = rows.take(new), len(self.corpus)
        unknown = [path for path in rows["path"].unique().to_pylist() if path not in self.corpus.cards]
        self.corpus.add(rows, self.stored.cards_of(unknown))
        for row in self.corpus.rows_with(OURS).tolist():
            if row >= first and self.corpus.prose[row]:
                self._needs["project"].add(facet("facts", str(note_number(self.corpus.card_at(row).path))))
        for role, ids, continues in zip(
            *(rows[name].to_pylist() for name in ("role", "ids", "continues")), strict=True
        ):
            self._ids.update(ids)
            if role == "fact":
                self._needs["project"].update(facet("id", name) for name in ids)
            elif ids:
                self._needs["standing"].update(facet("replaces", name) for name in (*ids, continues) if name)

    def settle(self, *, project: bool, standing: bool) -> None:
        """Fetch the rows that decide whether those already here may be seen."""
        while project or standing:
            needs = [
                self._needs[name] for name, is_on in (("project", project), ("standing", standing)) if is_on
            ]
            if not self.follow(set[str]().union(*needs)):
                return

    def follow(self, links: Iterable[str]) -> bool:
        """Fetch every row with one of these facets. False if all had been fetched."""
        if new := set(links) - self._links:
            self._links |= new
            self.add(self.stored.linked(new))
        return bool(new)

    def follow_all(self, link: str) -> None:
        """Fetch for one link, and in the same query for those that the next hits are likely to need."""
        if link not in self._links:
            likely = (facet(relation, name) for name in self._ids for relation in ("cites", "replaces"))
            self.follow([link, *likely])

    def open(self, paths: Iterable[str]) -> None:
        """Fetch these notes whole, in any letter case."""
        if new := set(map(note_number, paths)) - self._notes:
            self._notes |= new
            self.add(self.stored.having("note", new))


class FetchedVectors(Vectors):
    """Each is read when it is first needed."""

    def __init__(self, stored: StoredVectors, corpus: Corpus) -> None:
        self.embedder = stored.embedder
        self._stored, self._corpus = stored, corpus
        self._vectors: dict[int, np.ndarray] = {}
        self._asked: set[int] = set()

    def beside(self, corpus: Corpus) -> "FetchedVectors":
        return FetchedVectors(self._stored, corpus)

    def search(self, query: np.ndarray, where: str, count: int) -> Sequence[int]:
        """The keys of the nearest in the whole vault."""
        found = self._stored.nearest(query, where, count)
        self._vectors |= found
        self._asked |= found.keys()
        return list(found)

    def nearest(self, query: np.ndarray, allowed: np.ndarray, count: int) -> np.ndarray:
        rows = np.flatnonzero(allowed & np.isin(self._corpus.key, list(self._vectors)))
        return rows[largest(self.of(rows)[1] @ query, count)]

    def of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        keys = self._corpus.key[rows].tolist()
        if new := set(keys) - self._asked:
            self._vectors |= self._stored.of(new)
            self._asked |= new
        found = np.array([self._vectors[key] for key in keys if key in self._vectors], np.float32)
        return np.array([key in self._vectors for key in keys], bool), found.reshape(
            -1, self.embedder.dimensions
        )
