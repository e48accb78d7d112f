"""Rows in memory, where they are judged: all of a small vault's, or those fetched for a question from a large one.

Rows are only added; those of a changed note are marked dead.
"""

import copy
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from .note_metadata import NoteCard
from .passages import Passage
from .postings import Postings
from .rows import PASSAGE_COLUMNS, passage_of

Derived = TypeVar("Derived")

EPOCH = date(1970, 1, 1).toordinal()
_MAX_DERIVED = 64
_MAX_PASSAGES = 2000
_ORDER = [("path", "ascending"), ("position", "ascending")]


class Origin(NamedTuple):
    """Where a capture was made."""

    project: str | None
    is_spoken: bool


class Corpus:
    def __init__(self, rows: pa.Table | None = None) -> None:
        self.cards: dict[str, NoteCard] = {}
        self.rows_of: dict[str, Sequence[int]] = {}
        self.lineage = object()  # shared by the copies in which a row keeps its number
        self.postings = Postings()
        self.alive = np.zeros(0, bool)
        self.note = np.zeros(0, np.int32)  # a number that the rows of one note share
        self.position = np.zeros(0, np.int32)  # within the note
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
        self._passages: dict[int, Passage] = {}
        self._derived: dict[Hashable, Any] = {}
        if rows is not None:
            self._add_notes(rows)

    def __len__(self) -> int:
        return len(self.alive)

    def replaced(self, paths: Iterable[str], rows: pa.Table) -> "Corpus":
        """A copy without `paths` and with these whole notes. Readers of this one are not disturbed."""
        twin = copy.copy(self)
        for name in (
            "cards",
            "rows_of",
            "postings",
            "alive",
            "origins",
            "citations",
            "_notes",
            "_starts",
            "_tables",
        ):
            setattr(twin, name, getattr(self, name).copy())
        twin._derived, twin._passages = {}, {}
        for path in {*paths, *rows["path"].unique().to_pylist()}:
            twin._forget(path)
        twin._add_notes(rows)
        return twin

    def _add_notes(self, rows: pa.Table) -> None:
        if not len(rows):
            return
        if not _in_order(rows):
            rows = rows.sort_by(_ORDER)
            if not _in_order(rows):
                raise ValueError("the rows of a note are incomplete")
        self._append(
            rows,
            map(NoteCard.from_json, rows["card"].drop_null().to_pylist()),
            rows["position"].to_numpy() == 0,
        )

    def add(self, rows: pa.Table, cards: Mapping[str, NoteCard]) -> None:
        """Add some rows of notes, given the cards of those that are not here yet."""
        self._derived = {}
        rows = rows.sort_by(_ORDER).combine_chunks()
        paths = rows["path"].to_numpy()
        opens = np.concatenate([[True], paths[1:] != paths[:-1]])
        self._append(rows, [self.cards.get(path) or cards[path] for path in paths[opens]], opens)

    def _append(self, rows: pa.Table, cards: Iterable[NoteCard], opens: np.ndarray) -> None:
        first, numbers = len(self), list[int]()
        bounds = [*(first + np.flatnonzero(opens)).tolist(), first + len(rows)]
        for start, stop, card in zip(bounds[:-1], bounds[1:], cards, strict=True):
            if earlier := self.rows_of.get(card.path):
                if earlier[0] >= first:
                    raise ValueError("a note is stored twice")
                numbers.append(self.note[earlier[0]])
                self.rows_of[card.path] = [*earlier, *range(start, stop)]
            else:
                numbers.append(len(self._notes))
                self._notes.append(card)
                self.cards[card.path], self.rows_of[card.path] = card, range(start, stop)
        days = rows["day"].cast(pa.int32()).fill_null(-EPOCH).to_numpy() + EPOCH
        self.alive = np.concatenate([self.alive, np.ones(len(rows), bool)])
        self.note = np.concatenate([self.note, np.repeat(np.array(numbers, np.int32), np.diff(bounds))])
        self.position = np.concatenate([self.position, rows["position"].to_numpy()])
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
            self.alive[rows] = False
            self._notes[self.note[rows[0]]] = None

    @property
    def is_wasteful(self) -> bool:
        """Whether so many rows are dead that loading afresh would pay."""
        return len(self) > 2 * int(np.count_nonzero(self.alive)) + 5000

    def derived(self, name: Hashable, compute: Callable[[], Derived]) -> Derived:
        """A value that is kept until the next change. Callers do not modify it."""
        if (value := self._derived.get(name)) is None:
            if len(self._derived) >= _MAX_DERIVED:
                self._derived = {}
            value = self._derived[name] = compute()
        return value

    def card_at(self, row: int) -> NoteCard:
        card = self._notes[self.note[row]]
        assert card is not None, "only live rows are asked for"
        return card

    def passage(self, row: int) -> Passage:
        if (passage := self._passages.get(row)) is None:
            at = bisect_right(self._starts, row) - 1
            (fields,) = self._tables[at].slice(row - self._starts[at], 1).to_pylist()
            if len(self._passages) >= _MAX_PASSAGES:
                self._passages = {}
            passage = self._passages[row] = passage_of(fields)
        return passage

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
