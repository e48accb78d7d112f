"""The sections at one moment, found through LanceDB's indexes."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from .cache import Cache
from .columns import among, both, has, note_number, token
from .facets import OPENS
from .note_metadata import NoteCard
from .rows import Row, rows_in
from .snapshot import Snapshot
from .tables import Indexes

Item = TypeVar("Item")

INDEXES: Indexes = {
    "keywords": "text",
    "links": "text",
    "labels": "labels",
    "note": "ordered",
    "place": "ordered",
    "dated": "ordered",
    "talk": "ordered",
}

SAMPLED = 2000
_card = lru_cache(maxsize=4096)(NoteCard.from_json)


class Sample(NamedTuple):
    """Some of a scope's sections, which tell how common a word is without reading all that hold it."""

    total: int
    size: int
    sections_with: Counter[str]
    mean_length: float

    def holding(self, term: str) -> int:
        """About how many sections of the scope hold it. Unless the sample is all of them, one may be chance."""
        seen = self.sections_with[term]
        return seen if self.size >= self.total else max(0, seen - 1) * self.total // max(self.size, 1)


class Unsaved(NamedTuple):
    """A file as it is now, which could not be written to the table. Without a card, it is gone."""

    card: NoteCard | None = None
    rows: Sequence[Row] = ()


def as_unsaved(rows: pa.Table) -> dict[str, Unsaved]:
    """Their refs are below zero, so no stored row has one of them."""
    refs = pa.array(-1 - np.random.default_rng().choice(2**62, len(rows), replace=False))
    by_path: dict[str, list[Row]] = {}
    for row in rows_in(rows.append_column("_rowid", refs)):
        by_path.setdefault(row.path, []).append(row)
    return {card.path: Unsaved(card, by_path[card.path]) for card in _cards_in(rows)}


class StoredRows:
    """What it gives are candidates. Conditions only narrow them, and every unsaved row is among them.

    `samples` outlasts it, since a few more rows change no word's rarity in a large scope.
    """

    def __init__(
        self, table: Snapshot | None, unsaved: Mapping[str, Unsaved], samples: dict[str, Sample]
    ) -> None:
        self.table, self.unsaved, self._lasting_samples = table, unsaved, samples
        self._unsaved_rows = [row for file in unsaved.values() for row in file.rows]
        self._samples = Cache[str, Sample](16)
        self._linked = Cache[str, list[Row]]()
        self._placed = Cache[int, list[Row]]()
        self._cards = Cache[int, list[NoteCard]]()

    def count(self, where: str = "") -> int:
        return self.table.count(where) if self.table else 0

    def matching(self, terms: Iterable[str], where: str, count: int) -> list[Row]:
        """The best by BM25."""
        return self._rows(lambda table: table.matching("keywords", terms, where, count))

    def with_facet(self, name: str, where: str, count: int) -> list[Row]:
        rows = self._rows(lambda table: table.matching("links", [token(name)], where, count))
        return [row for row in rows if name in row.passage.facets]

    def linked(self, facets: Iterable[str]) -> dict[str, list[Row]]:
        """All the rows that have each of these facets, in one query."""

        def fetch(missing: list[str]) -> dict[str, list[Row]]:
            found: dict[str, list[Row]] = {name: [] for name in missing}
            rows = self._rows(lambda table: table.matching("links", map(token, missing), "", None))
            for row in sorted(rows, key=lambda row: (row.path, row.position)):
                for name in found.keys() & row.passage.facets:
                    found[name].append(row)
            return found

        return self._linked.get(facets, fetch)

    def at(self, places: Iterable[int]) -> list[Row]:
        """The rows that these vectors were stored for. There is none for a vector whose text is gone."""

        def fetch(missing: list[int]) -> dict[int, list[Row]]:
            found: dict[int, list[Row]] = {place: [] for place in missing}
            for row in self._read(lambda table: rows_in(table.having("place", missing, ["row"]))):
                found[row.place].append(row)
            return found

        return self._current(chain.from_iterable(self._placed.get(places, fetch).values()))

    def where(self, condition: str, count: int | None = None) -> list[Row]:
        return self._rows(lambda table: table.ids(condition, count))

    def of_notes(self, paths: Iterable[str]) -> list[Row]:
        """By path, then in the order of the note."""
        asked = set(paths)
        rows = self._rows(
            lambda table: table.having("note", map(note_number, asked), [])["_rowid"].to_pylist()
        )
        return sorted((row for row in rows if row.path in asked), key=lambda row: (row.path, row.position))

    def cards(self, where: str) -> list[NoteCard]:
        """Of the notes whose first section meets the condition."""
        stored = self._read(lambda table: _cards_in(table.select(["card"], both(has(OPENS), where))))
        return self._current_cards(stored)

    def cards_named(self, paths: Iterable[str]) -> list[NoteCard]:
        """Of the notes at these paths, in any letter case or Unicode form."""

        def fetch(missing: list[int]) -> dict[int, list[NoteCard]]:
            found: dict[int, list[NoteCard]] = {note: [] for note in missing}
            stored = self._read(lambda table: _cards_in(table.having("note", missing, ["card"], has(OPENS))))
            for card in self._current_cards(stored):
                found.get(note_number(card.path), []).append(card)
            return found

        return list(chain.from_iterable(self._cards.get(map(note_number, paths), fetch).values()))

    def cards_with(self, name: str) -> list[NoteCard]:
        """Of the notes whose first section has this facet."""
        rows = self._rows(lambda table: table.matching("links", [token(name)], "", None))
        return self.cards_named(row.path for row in rows)

    def following(self, talk: int, after: float, count: int) -> list[Row]:
        """The rows of the next few exchanges of a conversation."""

        def find(table: Snapshot) -> list[int]:
            later = table.select(["occurred"], f"{among('talk', [talk])} AND occurred > {after!r}")
            times = later["occurred"].to_numpy()
            return later["_rowid"].to_numpy()[np.isin(times, np.unique(times)[:count])].tolist()

        return self._rows(find)

    def sample(self, where: str) -> Sample:
        return self._samples.get([where], lambda _: {where: self._sampled(where)})[where]

    def some(self, where: str, count: int) -> str:
        """A condition that about `count` of these rows meet, by the chance of their hash."""
        share = count / max(self.count(where), 1)
        return where if share >= 0.5 else both(where, f"place BETWEEN 1 AND {math.floor(share * 2**64)}")

    def _sampled(self, where: str) -> Sample:
        total, known = self.count(where) + len(self._unsaved_rows), self._lasting_samples.get(where)
        if known and abs(total - known.total) <= known.total / 10:
            return known._replace(total=total)
        rows = self.where(self.some(where, SAMPLED))
        mean_length = max(1.0, sum(row.length for row in rows) / max(len(rows), 1))
        sample = Sample(
            total, len(rows), Counter(chain.from_iterable(row.counts for row in rows)), mean_length
        )
        if len(self._lasting_samples) >= 16:
            self._lasting_samples.clear()
        if total >= SAMPLED:
            self._lasting_samples[where] = sample
        return sample

    def _rows(self, find: Callable[[Snapshot], list[int]]) -> list[Row]:
        """`find` gives their ids."""
        return self._current(self._read(lambda table: table.take(find(table), ["row"], rows_in)))

    def _read(self, read: Callable[[Snapshot], list[Item]]) -> list[Item]:
        if self.table is None:
            return []
        with self.table.reading():
            return read(self.table)

    def _current(self, stored: Iterable[Row]) -> list[Row]:
        return [*(row for row in stored if row.path not in self.unsaved), *self._unsaved_rows]

    def _current_cards(self, stored: Iterable[NoteCard]) -> list[NoteCard]:
        unsaved = (file.card for file in self.unsaved.values() if file.card)
        return [*(card for card in stored if card.path not in self.unsaved), *unsaved]


def _cards_in(rows: pa.Table) -> list[NoteCard]:
    return list(map(_card, rows["card"].drop_null().to_pylist()))
