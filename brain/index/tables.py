"""The index on disk: LanceDB tables that are only a cache, so whatever is wrong with one, it is dropped."""

import math
import os
import secrets
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np
import pyarrow as pa

from ...schemas.errors import Unavailable
from ..base.collector import without_collection
from ..base.locks import file_lock
from ..base.machine import private_folder
from ..base.progress import beat, while_beating
from .columns import among, both

if TYPE_CHECKING:
    from lancedb import DBConnection

Loaded = TypeVar("Loaded")
Indexes = dict[str, Literal["text", "labels", "ordered", "nearest"]]

_MAX_VERSIONS = 100
_LOOSE_ROWS, _LOOSE_WRITES = 500, 10  # Every query reads what is not indexed yet, a file for each write.
_FRAGMENT_ROWS = 20_000  # Only smaller files are rewritten by compaction.
_KEPT_FOR_READERS = timedelta(minutes=30)
_AT_ONCE = 5000
_PROBES = 96
_CACHE_BYTES = 1 << 30


class IndexUnreadable(Unavailable):
    """A query failed, perhaps because another process has just replaced the table."""


class Snapshot:
    """One version of a table. An empty condition is met by every row."""

    def __init__(self, table: Any) -> None:
        self.lance = table
        self._counts: dict[str, int] = {}
        self._schema: pa.Schema = table.schema

    def count(self, where: str = "") -> int:
        if where not in self._counts:
            with _reading():
                self._counts[where] = self.lance.count_rows(where or None)
        return self._counts[where]

    def select(self, columns: list[str], where: str = "", count: int | None = None) -> pa.Table:
        return self._run(self.lance.search(), columns, where, count)

    def having(
        self,
        column: str,
        numbers: Iterable[int],
        columns: list[str],
        where: str = "",
        most: int | None = None,
    ) -> pa.Table:
        asked = sorted(numbers)
        parts = (among(column, asked[at : at + _AT_ONCE]) for at in range(0, len(asked), _AT_ONCE))
        return pa.concat_tables(
            [self._none(columns), *(self.select(columns, both(part, where), most) for part in parts)]
        )

    def matching(
        self, column: str, terms: Iterable[str], columns: list[str], where: str, count: int | None
    ) -> pa.Table:
        """The best rows that hold any of the terms."""
        from lancedb.query import MatchQuery

        if not (text := " ".join(sorted(set(terms)))) or count == 0:
            return self._none(columns)
        query = MatchQuery(text, column)  # pyright: ignore[reportCallIssue]
        return self._run(self.lance.search(query), columns, where, count or self.count())

    def nearest(self, vector: np.ndarray, columns: list[str], where: str, count: int) -> pa.Table:
        """More of the vectors are searched where a filter leaves too few."""
        query = self.lance.search(vector, "vector").maximum_nprobes(0).minimum_nprobes(_PROBES)
        return self._run(query, columns, where, count)

    def _run(self, query: Any, columns: list[str], where: str, count: int | None) -> pa.Table:
        with _reading():
            query = query.where(where, prefilter=True) if where else query
            rows = query.select(columns).limit(count).to_arrow()
        return rows.select(columns).cast(self._none(columns).schema) if len(rows) else self._none(columns)

    def _none(self, columns: list[str]) -> pa.Table:
        return pa.schema([self._schema.field(name) for name in columns]).empty_table()


class CacheTable:
    """One table. It is loaded and changed with the lock held, so that no change is made twice or by halves."""

    def __init__(self, folder: str, name: str) -> None:
        self.folder = folder
        self.name = name
        self.path = os.path.join(folder, f"{name}.lance")
        self.was_damaged = False
        self._mirrored: object = None
        self._connection: tuple[str, DBConnection] | None = None
        self._snapshot: tuple[object, Snapshot] | None = None
        self._opening = threading.Lock()

    @contextmanager
    def locked(self, wait: float = 300) -> Iterator[None]:
        with file_lock(os.path.join(private_folder(self.folder), "lock"), "updating the index", wait=wait):
            yield

    @property
    def exists(self) -> bool:
        return os.path.lexists(self.path)

    @property
    def is_mirrored(self) -> bool:
        """Whether the table holds just what this process last loaded and has written since."""
        return self._mirrored == self._stamp()

    def out_of_step(self) -> None:
        self._mirrored = None

    def snapshot(self) -> Snapshot:
        """The latest version. It needs no lock."""
        with self._opening, _reading():
            stamp = self._stamp()
            if self._snapshot is None or self._snapshot[0] != stamp:
                self._snapshot = (stamp, Snapshot(self._open()))
            return self._snapshot[1]

    def load(self, build: Callable[[Snapshot], Loaded]) -> Loaded | None:
        """`build` applied to the table. None if there is no table, or none that can be trusted."""
        loaded = None
        if self.exists:
            try:
                with without_collection():
                    loaded = build(self.snapshot())
            except MemoryError:
                raise
            except Exception:  # Damage shows as any error at all, from Lance, Arrow, JSON or numpy.
                self.drop()
                self.was_damaged = True
        self._mirrored = self._stamp()
        return loaded

    def write(self, rows: pa.Table, *, replacing: Any = None) -> None:
        """Add rows, after deleting those that meet a condition.

        A crash between the two steps leaves notes missing, which the next comparison with the vault mends.
        """
        mirrored, self._mirrored = self.is_mirrored, None
        with self._explained():
            if not self.exists:
                self._create(rows)
            else:
                table = self._open()
                if replacing is not None:
                    table.delete(replacing)
                if len(rows):
                    table.add(rows)
                is_indexed = os.path.isdir(os.path.join(self.path, "_indices"))
                if not is_indexed and len(self._stamp()) > _MAX_VERSIONS:
                    table.optimize(cleanup_older_than=timedelta(milliseconds=1), delete_unverified=True)
        self._mirrored = self._stamp() if mirrored else None

    def delete(self, where: str) -> None:
        self.write(pa.table({}), replacing=where)

    def index(self, indexes: Indexes) -> None:
        """Build those that are missing."""
        with self._explained():
            table = self._open()
            built = {index.columns[0] for index in table.list_indices()}
            for column in indexes.keys() - built:
                self._build(table, column, indexes[column])

    def optimise(self, indexes: Indexes, *, patience: float = 1) -> None:
        """Take recent writes into the indexes, if they have come to slow queries. It needs no lock."""
        with (
            self._explained(),
            file_lock(os.path.join(self.folder, "optimising.lock"), "optimising", wait=3600),
        ):
            self.index(indexes)
            table, notes = self._open(), Path(self.path, "optimised")
            version, trained = _numbers_in(notes)
            loose = max(index.num_unindexed_rows for index in table.list_indices())
            if loose < patience * _LOOSE_ROWS and table.version - version < patience * _LOOSE_WRITES:
                return
            if "vector" in indexes and (size := table.count_rows()) > 2 * trained:
                if loose:  # The clusters were drawn for far fewer vectors.
                    self._build(table, "vector", "nearest")
                trained = size
            compaction = {"target_rows_per_fragment": _FRAGMENT_ROWS}
            while_beating(
                lambda: table.optimize(cleanup_older_than=_KEPT_FOR_READERS, compaction_options=compaction)
            )
            notes.write_text(f"{table.version} {trained}\n", "ascii")

    def rewrite(self, keep: Callable[[pa.RecordBatch], pa.RecordBatch]) -> None:
        """Write the table afresh. Compaction would leave deleted rows inside files that it judged tidy enough."""
        fresh = CacheTable(self.folder, f"{self.name}-new")

        def copy(table: Snapshot) -> bool:
            batches = table.lance.search().limit(None).to_batches(_AT_ONCE)
            kept = pa.RecordBatchReader.from_batches(batches.schema, map(keep, batches))
            while_beating(lambda: fresh._create(kept))
            return True

        fresh.drop()
        copied = self.load(copy)
        self.drop()
        if copied:
            with self._explained():
                os.rename(fresh.path, self.path)
        fresh.drop()
        self.out_of_step()

    def drop(self) -> None:
        with self._explained():
            remove(self.path)
        self._mirrored = self._stamp()

    def _create(self, rows: pa.Table | pa.RecordBatchReader) -> None:
        _connect(self.folder).create_table(self.name, rows)
        Path(self.path, "born").write_text(secrets.token_hex(8), "ascii")

    def _build(self, table: Any, column: str, kind: str) -> None:
        from lancedb.index import FTS, BTree, IvfSq, LabelList

        beat()
        if kind == "nearest":
            clusters = max(1, math.isqrt(table.count_rows()))
            config = IvfSq(num_partitions=clusters, sample_rate=32, max_iterations=10)
        elif kind == "text":  # The terms are ours, so they are only split at spaces.
            off = dict.fromkeys(("lower_case", "stem", "remove_stop_words", "ascii_folding"), False)
            config = FTS(base_tokenizer="whitespace", max_token_length=None, **off)  # pyright: ignore
        else:
            config = LabelList() if kind == "labels" else BTree()
        while_beating(lambda: table.create_index(column, config=config))

    def _stamp(self) -> list[tuple[str, int]]:
        try:
            with os.scandir(os.path.join(self.path, "_versions")) as versions:
                return sorted((version.name, version.stat().st_mtime_ns) for version in versions)
        except OSError:
            return []

    def _open(self) -> Any:
        """A connection caches files by name, so it is kept only for as long as the table is the same one."""
        born = ""
        with suppress(OSError, ValueError):
            born = Path(self.path, "born").read_text("ascii")
        if not born or self._connection is None or self._connection[0] != born:
            self._connection = (born, _connect(self.folder))
        return self._connection[1].open_table(self.name)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (Unavailable, MemoryError):
            raise
        except Exception as error:
            raise Unavailable(
                f"Cannot write the index in {self.folder}: {str(error)[:200]}. "
                "Check that the disk has room, then run `nightclerk index --rebuild`."
            ) from error


def _connect(folder: str) -> "DBConnection":
    os.environ.setdefault("LANCEDB_LOG", "off")
    with without_collection():
        import lancedb

    return lancedb.connect(folder, session=lancedb.Session(_CACHE_BYTES, _CACHE_BYTES // 8))


def _numbers_in(path: Path) -> tuple[int, int]:
    with suppress(OSError, ValueError):
        first, second = map(int, path.read_text("ascii").split())
        return first, second
    return 0, 0


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (Unavailable, MemoryError):
        raise
    except Exception as error:
        message = f"Cannot read the index: {str(error)[:200]}. Run `nightclerk index --rebuild`."
        raise IndexUnreadable(message) from error


def remove(path: str) -> None:
    if os.path.isdir(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


def drop_others(folder: str, keep: Sequence[CacheTable], prefix: str = "") -> bool:
    """Remove the tables of other formats, layouts or embedders, and say whether there were any."""
    names = (name for name in os.listdir(folder) if name.startswith(prefix) and name.endswith(".lance"))
    others = {os.path.join(folder, name) for name in names} - {table.path for table in keep}
    for path in others:
        remove(path)
    return bool(others)
