"""Queries on one version of a LanceDB table.

Searches give only row ids, since reading a row costs more than finding it, and most have been read before.
"""

import math
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from ...schemas.errors import Unavailable
from .cache import Cache
from .columns import among, both

Value = TypeVar("Value")

_AT_ONCE = 5000
_FEWEST_PROBES, _PROBED_SHARE = 48, 0.2


class IndexUnreadable(Unavailable):
    """A query failed, perhaps because another process has just replaced the table."""


def wait_for(work: Coroutine[Any, Any, Value]) -> Value:
    """Finish a call of LanceDB's asynchronous interface. Its other one adds 2 ms to each query."""
    from lancedb.background_loop import LOOP

    return LOOP.run(work)


def clusters_for(vectors: int) -> int:
    return max(1, math.isqrt(vectors))


class Snapshot:
    """An empty condition is met by every row. `taken` outlasts it, since a row id is never given twice."""

    def __init__(self, table: Any, taken: Cache[int, Any]) -> None:
        self.has_failed = False
        self._table, self._taken = table, taken
        self._counts = Cache[str, int]()

    def count(self, where: str = "") -> int:
        with self.reading():
            return self._counts.get(
                [where], lambda _: {where: wait_for(self._table.count_rows(where or None))}
            )[where]

    def ids(self, where: str = "", count: int | None = None) -> list[int]:
        return self._run(self._table.query(), [], where, count)["_rowid"].to_pylist()

    def matching(self, column: str, terms: Iterable[str], where: str, count: int | None) -> list[int]:
        """The rows that hold any of the terms, best first by BM25."""
        from lancedb.query import MatchQuery

        if not (text := " ".join(sorted(set(terms)))) or not (count := count or self.count()):
            return []
        query = self._table.query().nearest_to_text(MatchQuery(text, column))  # pyright: ignore[reportCallIssue]
        return self._run(query, ["_score"], where, count)["_rowid"].to_pylist()

    def nearest(self, vector: np.ndarray, where: str, count: int) -> list[int]:
        """The rows with the nearest vectors. More clusters are searched where a filter leaves too few."""
        probes = max(_FEWEST_PROBES, round(_PROBED_SHARE * clusters_for(self.count())))
        query = self._table.query().nearest_to(vector).column("vector")
        query = query.maximum_nprobes(0).minimum_nprobes(probes)
        return self._run(query, ["_distance"], where, count)["_rowid"].to_pylist()

    def take(
        self, ids: Iterable[int], columns: list[str], decode: Callable[[pa.Table], list[Value]]
    ) -> list[Value]:
        """The rows with these ids, in their order. A table is always taken with the same `decode`."""

        def fetch(missing: list[int]) -> dict[int, Value]:
            rows = wait_for(
                self._table.take_row_ids(sorted(missing)).select(columns).with_row_id().to_arrow()
            )
            return dict(zip(rows["_rowid"].to_pylist(), decode(rows), strict=True))

        with self.reading():
            return list(self._taken.get(ids, fetch).values())

    def select(self, columns: list[str], where: str = "", count: int | None = None) -> pa.Table:
        """These columns, and `_rowid`."""
        return self._run(self._table.query(), columns, where, count)

    def having(self, column: str, numbers: Iterable[int], columns: list[str], where: str = "") -> pa.Table:
        """As `select`, for the rows that have one of the numbers in a column."""
        asked = sorted(numbers)
        parts = [among(column, asked[at : at + _AT_ONCE]) for at in range(0, len(asked), _AT_ONCE)]
        return pa.concat_tables([self.select(columns, both(part, where)) for part in parts or ["false"]])

    def batches(self, rows: int = 20_000) -> Iterator[pa.Table]:
        """The whole table, in flat memory."""
        with self.reading():
            reader = wait_for(self._table.query().to_batches(max_batch_length=rows))
            while (batch := wait_for(_next_of(reader))) is not None:
                batch.validate(full=True)
                yield pa.Table.from_batches([batch])

    def _run(self, query: Any, columns: list[str], where: str, count: int | None) -> pa.Table:
        with self.reading():
            query = query.where(where) if where else query
            query = query.limit(count) if count else query
            return wait_for(query.select(columns).with_row_id().to_arrow())

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Whatever fails inside this block marks the table for a check."""
        try:
            yield
        except (Unavailable, MemoryError):
            raise
        except Exception as error:  # Damage shows as any error at all, from Lance, Arrow or JSON.
            self.has_failed = True
            raise unreadable(error) from error


def unreadable(error: Exception) -> IndexUnreadable:
    return IndexUnreadable(f"Cannot read the index: {str(error)[:200]}. Run `nightclerk index --rebuild`.")


async def _next_of(reader: Any) -> pa.RecordBatch | None:
    return await anext(reader, None)
