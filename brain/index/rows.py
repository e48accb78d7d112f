"""The stored form of the index: one row for each passage."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import pyarrow as pa
from pydantic_core import from_json

from ..text.terms import count_terms
from .columns import FILTER_COLUMNS, facts_facet, folder_facets, mention_facet, note_number, number, token
from .facets import BOARD, OPENS, WARNED, is_label
from .note_metadata import NoteCard
from .passages import Indexed, Passage
from .stubs import stubs_of

FORMAT = 10
"""Raise this whenever cutting, terms or columns change: an index of another format is built afresh."""

ONCE = 4
"""Term counts are kept in quarters, so that a word in a fact's title or an exchange's subject can count for less."""

NO_VECTOR = 0

_DAY, _IDS, _FACETS = map(Passage._fields.index, ("day", "ids", "facets"))

SCHEMA = pa.schema(
    {
        "row": pa.large_string(),  # a `Row`, as JSON: each further column would slow the reading of a few rows
        **FILTER_COLUMNS,
        "keywords": pa.large_string(),  # its terms and their stubs, for the full-text index
        "links": pa.large_string(),  # the facets that lead to it
        "path": pa.string(),
        "note": pa.int64(),  # of its path
        "key": pa.int64(),  # of its vector
        "place": pa.int64(),  # of its key and its filter columns
        "occurred": pa.float64(),
        "written": pa.int64(),
        "card": pa.large_string(),  # this and the next two are on a note's first row only
        "version": pa.string(),
        "modified": pa.float64(),
    }
)


class Row(NamedTuple):
    """A passage, with what is needed to judge it."""

    ref: int  # LanceDB's row id
    passage: Passage
    path: str
    kind: str
    modified: float
    position: int  # within the note
    key: int
    place: int
    length: int  # in words that carry meaning
    counts: dict[str, int]
    long_terms: str  # those that may have a query's word as a part, between spaces

    @property
    def is_part(self) -> bool:
        """Whether it was cut from a longer text, where a capture or a fact stands alone."""
        return self.passage.role in ("prose", "exchange")

    @property
    def whole(self) -> str:
        return self.passage.conversation or self.path


def words_of(passage: Passage) -> str:
    return passage.text if passage.words is None else passage.words


def embedded_text(passage: Passage) -> str:
    """What a model reads. A fact is read alone, so it shares its vector with the capture that it repeats."""
    words = words_of(passage)
    return f"{passage.context}\n{words}" if passage.context and passage.role != "fact" else words


def rows_in(table: pa.Table) -> list[Row]:
    """Decode the columns `_rowid` and `row`."""
    rows = []
    for ref, stored in zip(table["_rowid"].to_pylist(), table["row"].to_pylist(), strict=True):
        passage, *rest = from_json(stored)
        passage[_DAY] = passage[_DAY] and date.fromordinal(passage[_DAY])
        passage[_IDS], passage[_FACETS] = tuple(passage[_IDS]), tuple(passage[_FACETS])
        rows.append(Row(ref, Passage._make(passage), *rest))
    return rows


def to_table(files: Iterable[Indexed]) -> pa.Table:
    rows = [_row(file, position, passage) for file in files for position, passage in enumerate(file.passages)]
    return pa.Table.from_pylist(rows, SCHEMA)


def _row(file: Indexed, position: int, passage: Passage) -> dict[str, Any]:
    card, (counts, length) = file.card, _counted(passage)
    key = number(embedded_text(passage)) if file.listed else NO_VECTOR
    if passage.role == "fact":
        passage = passage._replace(facets=(*passage.facets, facts_facet(card.path)))
    facets = [*passage.facets, *_page_facets(card, position)]
    labels = sorted({token(name) for name in facets if is_label(name)})
    edited = datetime.fromtimestamp(card.modified, UTC)
    dated = passage.day.toordinal() if passage.day else -edited.toordinal()
    talk = number(passage.conversation) if passage.conversation else 0
    place = number(f"{key} {labels} {dated} {talk}")
    long_terms = " ".join(filter(_stubs, counts))
    row = Row(
        0, passage, card.path, card.kind, card.modified, position, key, place, length, counts, long_terms
    )
    first = {} if position else {"card": card.to_json(), "version": card.version, "modified": card.modified}
    return {
        "row": json.dumps(row[1:], default=date.toordinal, ensure_ascii=False, separators=(",", ":")),
        "labels": labels,
        "dated": dated,
        "talk": talk,
        "keywords": "".join(
            f"{term} " * -(-min(count, 20 * ONCE) // ONCE) + _stubs(term) for term, count in counts.items()
        ),
        "links": " ".join({token(name) for name in facets if not is_label(name)}),
        "path": card.path,
        "note": note_number(card.path),
        "key": key,
        "place": place,
        "occurred": passage.occurred,
        "written": time.time_ns(),
        **first,
    }


def _counted(passage: Passage) -> tuple[dict[str, int], int]:
    """How often it holds each term, and its length."""
    own, length = count_terms(words_of(passage))
    around, context_length = count_terms(passage.context)
    counts = Counter({term: count * ONCE for term, count in own.items()})
    is_aside = passage.role in ("fact", "exchange")
    for term, count in around.items():
        counts[term] += 1 if is_aside else count * ONCE
    return counts, length + (0 if is_aside else context_length)


@lru_cache(maxsize=100_000)
def _stubs(term: str) -> str:
    return "".join(f"{stub} " for stub in stubs_of(term))


def _page_facets(card: NoteCard, position: int) -> Iterator[str]:
    """Those that only LanceDB's indexes need."""
    yield from folder_facets(card.path)
    if card.kind == "agent" and card.path.count("/") > 1 and not card.path.lower().endswith("/role.md"):
        yield BOARD
    if not position:
        yield from (OPENS, WARNED) if card.warnings else (OPENS,)
        yield from (mention_facet(link.target) for link in card.links)
