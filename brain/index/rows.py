"""The stored form of the index: one Arrow row for each passage, a note's rows together and in order."""

import time
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import pyarrow as pa

from ..text.terms import count_terms
from .columns import FILTER_COLUMNS, folder_facets, mention_facet, note_number, number, token
from .facets import BOARD, OPENS, WARNED, facet, is_label
from .passages import Indexed, Passage
from .stubs import stubs_of

FORMAT = 8
"""Raise this whenever cutting, terms or columns change: an index of another format is built afresh."""

ONCE = 4
"""Term counts are kept in quarters, so that a word in a fact's title or an exchange's subject can count for less."""

NO_VECTOR = 0

_TEXTS = pa.list_(pa.string())
_HELD = {
    "path": pa.string(),
    "position": pa.int32(),
    "card": pa.large_string(),  # on a note's first row only
    "first_line": pa.int32(),
    "last_line": pa.int32(),
    "text": pa.large_string(),
    "heading": pa.string(),
    "role": pa.string(),
    "words": pa.large_string(),
    "context": pa.string(),
    "day": pa.date32(),
    "occurred": pa.float64(),
    "captured": pa.float64(),
    "ids": _TEXTS,
    "by": pa.string(),
    "project": pa.string(),
    "is_spoken": pa.bool_(),
    "conversation": pa.string(),
    "continues": pa.string(),
    "replaces": pa.string(),
    "everywhere": pa.bool_(),
    "replaced_by": pa.string(),
    "likely": pa.bool_(),
    "page": pa.int32(),
    "figure": pa.string(),
    "key": pa.int64(),  # of its vector
    "length": pa.int32(),
    "terms": _TEXTS,
    "counts": pa.list_(pa.uint16()),
}
SCHEMA = pa.schema(
    {
        **_HELD,
        **FILTER_COLUMNS,
        "keywords": pa.large_string(),  # its terms and their stubs, for the full-text index
        "links": pa.large_string(),  # the facets that lead to it
        "note": pa.int64(),  # of its path
        "place": pa.int64(),  # of its key and its filter columns
        "written": pa.int64(),
        "version": pa.string(),  # of the file, on its first row only
        "modified": pa.float64(),
    }
)
HELD_COLUMNS = list(_HELD)
"""Those that are read into memory. The others serve LanceDB's indexes."""
PASSAGE_COLUMNS = [name for name in Passage._fields if name in SCHEMA.names]


def words_of(passage: Passage) -> str:
    return passage.text if passage.words is None else passage.words


def embedded_text(passage: Passage) -> str:
    """What a model reads. A fact is read alone, so it shares its vector with the capture that it repeats."""
    words = words_of(passage)
    return f"{passage.context}\n{words}" if passage.context and passage.role != "fact" else words


def passage_of(fields: dict[str, Any]) -> Passage:
    return Passage(**{**fields, "ids": tuple(fields.get("ids", ()))})


def to_table(files: Iterable[Indexed]) -> pa.Table:
    rows = [_row(file, position, passage) for file in files for position, passage in enumerate(file.passages)]
    return pa.Table.from_pylist(rows, SCHEMA)


def _row(file: Indexed, position: int, passage: Passage) -> dict[str, Any]:
    own, length = count_terms(words_of(passage))
    around, context_length = count_terms(passage.context)
    counts = Counter({term: count * ONCE for term, count in own.items()})
    is_aside = passage.role in ("fact", "exchange")
    for term, count in around.items():
        counts[term] += 1 if is_aside else count * ONCE
    keywords = [
        f"{term} " * -(-min(count, 20 * ONCE) // ONCE) + _stubs(term) for term, count in counts.items()
    ]
    counts.update(dict.fromkeys(passage.facets, ONCE))
    key = number(embedded_text(passage)) if file.listed else NO_VECTOR
    return {
        **_for_indexes(file, position, passage, key),
        "keywords": "".join(keywords),
        **passage._asdict(),
        "path": file.card.path,
        "position": position,
        "card": None if position else file.card.to_json(),
        "key": key,
        "length": length + (0 if is_aside else context_length),
        "terms": list(counts),
        "counts": [min(count, 4095) for count in counts.values()],
    }


@lru_cache(maxsize=100_000)
def _stubs(term: str) -> str:
    return "".join(f"{stub} " for stub in stubs_of(term))


def _for_indexes(file: Indexed, position: int, passage: Passage, key: int) -> dict[str, Any]:
    card, note = file.card, note_number(file.card.path)
    facets = [*passage.facets, *folder_facets(card.path)]
    if card.kind == "agent" and card.path.count("/") > 1 and not card.path.lower().endswith("/role.md"):
        facets.append(BOARD)
    if passage.role == "fact":
        facets.append(facet("facts", str(note)))
    if not position:
        facets += [OPENS, *([WARNED] if card.warnings else [])]
        facets += [mention_facet(link.target) for link in card.links]
    labels = sorted({token(name) for name in facets if is_label(name)})
    dated = (
        passage.day.toordinal() if passage.day else -datetime.fromtimestamp(card.modified, UTC).toordinal()
    )
    talk = number(passage.conversation) if passage.conversation else 0
    return {
        "labels": labels,
        "dated": dated,
        "talk": talk,
        "links": " ".join({token(name) for name in facets if not is_label(name)}),
        "note": note,
        "place": number(f"{key} {labels} {dated} {talk}"),
        "written": time.time_ns(),
        "version": None if position else card.version,
        "modified": card.modified,
    }
