"""The index in memory. Rows are only added; those of a changed note are marked dead."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import date
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from .note_metadata import NoteCard
from .passages import Passage
from .postings import Postings
from .rows import PASSAGE_COLUMNS

Derived = TypeVar("Derived")

EPOCH = date(1970, 1, 1).toordinal()
_MAX_DERIVED = 64


class Origin(NamedTuple):
    """Where a capture was made."""

    project: str | None
    is_spoken: bool


class Corpus:
    def __init__(self, rows: pa.Table | None = None) -> None:
        self.cards: dict[str, NoteCard] = {}
        self.rows_of: dict[str, range] = {}
        self.postings = Postings()
        self.alive = np.zeros(0, bool)
        self.note = np.zeros(0, np.int32)  # a number that the rows of one note share
        self.whole = np.zeros(0, np.int32)  # the same, but an exchange's rows share their conversation's
        self.prose = np.zeros(0, bool)
        self.is_part = np.zeros(0, bool)  # prose or an exchange
        self.length = np.zeros(0, np.float32)
        self.day = np.zeros(0, np.int32)  # an ordinal; 0 for an undated row
        self.occurred = np.zeros(0, np.float64)
        self.key = np.zeros(0, np.int64)
        self.origins: dict[str, Origin] = {}  # by capture id
        self.citations: dict[int, list[str]] = {}  # for each filed line that stays in its captures' projects
        self._wholes: dict[str, int] = {}
        self._notes: list[NoteCard | None] = []
        self._starts: list[int] = []
        self._tables: list[pa.Table] = []
        self._derived: dict[Hashable, Any] = {}
        if rows is not None:
            self.replace((), rows)

    def __len__(self) -> int:
        return len(self.alive)

    def replace(self, paths: Iterable[str], rows: pa.Table) -> None:
        """Forget `paths`, then add `rows`."""
        self._derived.clear()
        for path in paths:
            self._forget(path)
        if not len(rows):
            return
        if not _in_order(rows):
            rows = rows.sort_by([("path", "ascending"), ("position", "ascending")])
            if not _in_order(rows):
                raise ValueError("the rows of a note are incomplete")
        first, opens = len(self), rows["position"].to_numpy() == 0
        days = rows["day"].cast(pa.int32()).fill_null(-EPOCH).to_numpy() + EPOCH
        self.alive = np.concatenate([self.alive, np.ones(len(rows), bool)])
        self.note = np.concatenate([self.note, len(self._notes) - 1 + np.cumsum(opens, dtype=np.int32)])
        roles = rows["role"].to_numpy()
        self.prose = np.concatenate([self.prose, roles == "prose"])
        self.is_part = np.concatenate([self.is_part, (roles == "prose") | (roles == "exchange")])
        self._add_relations(first, rows, roles)
        self.length = np.concatenate([self.length, rows["length"].to_numpy().astype(np.float32)])
        self.day = np.concatenate([self.day, days.astype(np.int32)])
        self.occurred = np.concatenate([self.occurred, rows["occurred"].to_numpy()])
        self.key = np.concatenate([self.key, rows["key"].to_numpy()])
        self.postings.add(first, rows)
        self._starts.append(first)
        self._tables.append(rows.select(PASSAGE_COLUMNS))
        bounds = [*(first + np.flatnonzero(opens)).tolist(), len(self)]
        for start, stop, stored in zip(
            bounds[:-1], bounds[1:], rows["card"].drop_null().to_pylist(), strict=True
        ):
            card = NoteCard.from_json(stored)
            self._forget(card.path)
            self._notes.append(card)
            self.cards[card.path], self.rows_of[card.path] = card, range(start, stop)

    def _add_relations(self, first: int, rows: pa.Table, roles: np.ndarray) -> None:
        wholes: Any = rows["conversation"].fill_null(rows["path"]).combine_chunks().dictionary_encode()
        known = self._wholes
        numbers = np.array([known.setdefault(name, len(known)) for name in wholes.dictionary.to_pylist()])
        self.whole = np.concatenate([self.whole, numbers[wholes.indices.to_numpy()].astype(np.int32)])
        said = rows.select(["ids", "project", "is_spoken"]).filter(
            pa.array((roles == "capture") | (roles == "exchange"))
        )
        for ids, project, is_spoken in zip(*(column.to_pylist() for column in said.columns), strict=True):
            self.origins[ids[0]] = Origin(project, is_spoken)
        cited = np.flatnonzero((roles == "fact") & ~rows["everywhere"].to_numpy())
        self.citations.update(zip((first + cited).tolist(), rows["ids"].take(cited).to_pylist(), strict=True))

    def _forget(self, path: str) -> None:
        if self.cards.pop(path, None):
            rows = self.rows_of.pop(path)
            self.alive[rows.start : rows.stop] = False
            self._notes[self.note[rows.start]] = None

    @property
    def is_wasteful(self) -> bool:
        """Whether so many rows are dead that loading afresh would pay."""
        return len(self) > 2 * int(np.count_nonzero(self.alive)) + 5000

    def derived(self, name: Hashable, compute: Callable[[], Derived]) -> Derived:
        """A value that is kept until the next change. Callers do not modify it."""
        if name not in self._derived:
            if len(self._derived) >= _MAX_DERIVED:
                self._derived.clear()
            self._derived[name] = compute()
        return self._derived[name]

    def card_at(self, row: int) -> NoteCard:
        card = self._notes[self.note[row]]
        assert card is not None, "only live rows are asked for"
        return card

    def passage(self, row: int) -> Passage:
        return next(self.passages(range(row, row + 1)))

    def passages(self, rows: range) -> Iterator[Passage]:
        """Neighbouring rows of one note."""
        at = bisect_right(self._starts, rows.start) - 1
        for fields in self._tables[at].slice(rows.start - self._starts[at], len(rows)).to_pylist():
            yield Passage(**{**fields, "ids": tuple(fields["ids"])})

    def rows_with(self, term: str) -> np.ndarray:
        rows, _ = self.postings.find(term)
        return rows[self.alive[rows]]

    def mask_of(self, terms: Iterable[str]) -> np.ndarray:
        """True for each live row that has any of the terms."""
        mask = np.zeros(len(self), bool)
        for term in terms:
            mask[self.rows_with(term)] = True
        return mask

    def mask_of_notes(self, wanted: Callable[[NoteCard], bool]) -> np.ndarray:
        return np.array([card is not None and wanted(card) for card in self._notes], bool)[self.note]


def _in_order(rows: pa.Table) -> bool:
    positions = rows["position"].to_numpy()
    return bool(positions[0] == 0 and ((positions[1:] == 0) | (np.diff(positions) == 1)).all())
