"""The columns that LanceDB's indexes are built on, and the conditions that are pushed down to them.

Values are hashed, so no word of a note or a query is ever part of a statement.
"""

from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

import pyarrow as pa

from ...schemas.search import Filters
from ..markdown import link_key, stem
from ..vault.layout import Layout, project_folder
from ..vault.scope import Scope
from .facets import BOARD, CONFINED, FIGURE, FILTERED, FRAGMENT, RECORD, UNLISTED, facet

FILTER_COLUMNS = {
    "labels": pa.list_(pa.string()),  # the facets that many rows share
    "dated": pa.int32(),  # the ordinal of its day; if it has none, minus that of its last edit
    "talk": pa.int64(),  # of its conversation
}
"""Both sections and vectors have these, so one condition narrows either search."""


class Wanted(NamedTuple):
    """Narrows the results within a scope. What a result links to, such as its replacement, is not narrowed."""

    filters: Filters = Filters()
    figures: bool = False
    standing: bool = False
    """Leaves out fragments, exchanges that were taken back, journals and retired lines."""
    except_conversation: str | None = None
    except_path: str | None = None


def number(text: str) -> int:
    """A hash that is never 0."""
    digest = blake2b(text.encode("utf-8", "replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True) or 1


@lru_cache(maxsize=4096)
def token(name: str) -> str:
    return f"{number(name) % 2**64:x}"


def note_number(path: str) -> int:
    return number(link_key(path))


def mention_facet(target: str) -> str:
    return facet("mentions", link_key(stem(target)))


def facts_facet(path: str) -> str:
    return facet("facts", str(note_number(path)))


def folder_facets(path: str) -> list[str]:
    parts = link_key(path).split("/")
    return [facet("folder", "/".join(parts[:depth])) for depth in range(1, len(parts))]


def has(*facets: str) -> str:
    return f"array_has_any(labels, [{', '.join(repr(token(name)) for name in facets)}])"


def among(column: str, numbers: Iterable[int]) -> str:
    return f"{column} IN ({', '.join(map(str, numbers))})"


def both(*conditions: str) -> str:
    return " AND ".join(f"({condition})" for condition in conditions if condition)


def between(first: date | None, last: date | None) -> str:
    """An edit's day is stored without the vault's time zone, so a day more is allowed on either side."""
    low, high = (first or date.min).toordinal(), (last or date.max).toordinal()
    return f"dated BETWEEN {low} AND {high} OR dated BETWEEN {-high - 1} AND {-low + 1}"


def condition(layout: Layout, scope: Scope, wanted: Wanted | None = None) -> str:
    """What narrows the candidates. `selection` has the last word on each, since it also follows citations."""
    return both(*_of_scope(layout, scope), *(_of_wanted(scope, wanted) if wanted else ()))


def required_facets(wanted: Wanted) -> Iterator[list[str]]:
    """A wanted row has a facet of each list."""
    if wanted.figures:
        yield [FIGURE]
    for name in FILTERED:
        if values := getattr(wanted.filters, name):
            yield [facet(name, value.strip().lstrip("#")) for value in values]


def _of_scope(layout: Layout, scope: Scope) -> Iterator[str]:
    if scope.since or scope.until:
        yield between(scope.since, scope.until)
    if scope.agent:
        yield f"NOT {has(BOARD)} OR {has(facet('folder', link_key(layout.agent_folder(scope.agent))))}"
    if scope.kinds:
        yield has(*(facet("kind", kind) for kind in scope.kinds))
    if scope.project is not None:
        yield f"NOT {has(CONFINED)} OR {has(facet('within', project_folder(scope.project)))}"


def _of_wanted(scope: Scope, wanted: Wanted) -> Iterator[str]:
    filters = wanted.filters
    if filters.since or filters.until:
        yield between(filters.since, filters.until)
    if filters.as_of:
        yield f"dated <= {filters.as_of.toordinal()}"
    if wanted.standing:
        yield f"NOT {has(FRAGMENT, RECORD, UNLISTED)}"
    elif not (filters.kind or filters.folder or scope.kinds):
        yield f"NOT {has(UNLISTED)}"
    if wanted.except_conversation:
        yield f"talk != {number(wanted.except_conversation)}"
    yield from (has(*choices) for choices in required_facets(wanted))
    folders = [link_key(folder).strip("/") for folder in filters.folder]
    if folders and not any(folder.endswith(".md") for folder in folders):  # A note's path is no label.
        yield has(*(facet("folder", folder) for folder in folders))
