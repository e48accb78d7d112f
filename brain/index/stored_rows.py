"""A large vault's sections, left on disk and found through LanceDB's indexes."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .columns import among, both, has, note_number, token
from .facets import OPENS
from .note_metadata import NoteCard
from .postings import Postings
from .rows import HELD_COLUMNS, SCHEMA
from .tables import CacheTable, Indexes

INDEXES: Indexes = {
    "keywords": "text",
    "links": "text",
    "labels": "labels",
    "note": "ordered",
    "key": "ordered",
    "dated": "ordered",
    "talk": "ordered",
}

_SAMPLED = 2000
_MOST_SAMPLES = 16
_COLUMNS = [name for name in HELD_COLUMNS if name != "card"]


class Sample(NamedTuple):
    """Some of a scope's sections, which tell how common a word is without reading all that hold it."""

    total: int
    size: int
    postings: Postings

    def holding(self, term: str) -> int:
        """One section in the sample may be chance, so it says nothing."""
        return max(0, len(self.postings.find(term)[0]) - 1) * self.total // max(self.size, 1)


class StoredRows:
    """The table at one moment. `samples` outlasts it, since a few more rows change no word's rarity."""

    def __init__(self, table: CacheTable, samples: dict[str, Sample]) -> None:
        self.table = table.snapshot()
        self.latest = table.snapshot
        self._samples = samples

    def matching(self, terms: Iterable[str], where: str, count: int) -> pa.Table:
        """The best by BM25."""
        return self.table.matching("keywords", terms, _COLUMNS, where, count)

    def linked(self, facets: Iterable[str], where: str = "", count: int | None = None) -> pa.Table:
        return self.table.matching("links", map(token, facets), _COLUMNS, where, count)

    def where(self, condition: str, count: int | None = None) -> pa.Table:
        return self.table.select(_COLUMNS, condition, count)

    def having(
        self, column: str, numbers: Iterable[int], where: str = "", most: int | None = None
    ) -> pa.Table:
        return self.table.having(column, numbers, _COLUMNS, where, most)

    def cards(self, where: str) -> list[NoteCard]:
        """Of the notes whose first section meets the condition."""
        stored = self.table.select(["card"], both(has(OPENS), where))["card"]
        return [NoteCard.from_json(card) for card in stored.to_pylist() if card]

    def cards_of(self, paths: Sequence[str]) -> dict[str, NoteCard]:
        stored = self.table.having("note", map(note_number, paths), ["card"], has(OPENS))["card"]
        return {card.path: card for text in stored.to_pylist() if text for card in [NoteCard.from_json(text)]}

    def first_times(self, talk: int, after: float, count: int) -> list[float]:
        """When the next few exchanges of a conversation occurred."""
        times = self.table.select(["occurred"], among("talk", [talk]))["occurred"].to_numpy()
        return np.unique(times[times > after])[:count].tolist()

    def sample(self, where: str) -> Sample:
        total, known = self.table.count(where), self._samples.get(where)
        if known is None or abs(total - known.total) > known.total / 10:
            rows, postings = self.table.select(["terms", "counts"], self.some(where, _SAMPLED)), Postings()
            postings.add(0, rows if len(rows) else SCHEMA.empty_table())
            if len(self._samples) >= _MOST_SAMPLES:
                self._samples.clear()
            known = self._samples[where] = Sample(total, len(rows), postings)
        return known._replace(total=total)

    def some(self, where: str, count: int) -> str:
        """A condition that about `count` of these rows meet, by the chance of their hash."""
        share = count / max(self.table.count(where), 1)
        return where if share >= 0.5 else both(where, f"key BETWEEN 1 AND {math.floor(share * 2**64)}")
