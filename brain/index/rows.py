"""The stored form of the index: one Arrow row for each passage, a note's rows together and in order."""

from collections import Counter
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

import pyarrow as pa

from ..text.terms import count_terms
from .passages import Indexed, Passage

FORMAT = 7
"""Raise this whenever cutting, terms or columns change: an index of another format is built afresh."""

ONCE = 4
"""Term counts are kept in quarters, so that a word in a fact's title or an exchange's subject can count for less."""

NO_VECTOR = 0

_TEXTS = pa.list_(pa.string())
SCHEMA = pa.schema(
    {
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
)
PASSAGE_COLUMNS = [name for name in Passage._fields if name in SCHEMA.names]


def words_of(passage: Passage) -> str:
    return passage.text if passage.words is None else passage.words


def embedded_text(passage: Passage) -> str:
    """What a model reads. A fact is read alone, so it shares its vector with the capture that it repeats."""
    words = words_of(passage)
    return f"{passage.context}\n{words}" if passage.context and passage.role != "fact" else words


def content_key(text: str) -> int:
    digest = blake2b(text.encode("utf-8", "replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True) or 1


def to_table(files: Iterable[Indexed]) -> pa.Table:
    return pa.Table.from_pylist(
        [_row(file, position, passage) for file in files for position, passage in enumerate(file.passages)],
        SCHEMA,
    )


def _row(file: Indexed, position: int, passage: Passage) -> dict[str, Any]:
    own, length = count_terms(words_of(passage))
    around, context_length = count_terms(passage.context)
    counts = Counter({term: count * ONCE for term, count in own.items()})
    is_aside = passage.role in ("fact", "exchange")
    for term, count in around.items():
        counts[term] += 1 if is_aside else count * ONCE
    counts.update(dict.fromkeys(passage.facets, ONCE))
    return {
        **passage._asdict(),
        "path": file.card.path,
        "position": position,
        "card": None if position else file.card.to_json(),
        "key": content_key(embedded_text(passage)) if file.listed else NO_VECTOR,
        "length": length + (0 if is_aside else context_length),
        "terms": list(counts),
        "counts": [min(count, 4095) for count in counts.values()],
    }
