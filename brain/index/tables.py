"""The index on disk: LanceDB tables that are only a cache, so whatever is wrong with one, it is dropped."""

import os
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import pyarrow as pa

from ...schemas.errors import Unavailable
from ..base.collector import without_collection
from ..base.locks import Busy, file_lock
from ..base.machine import private_folder
from ..base.progress import beat, while_beating
from .cache import Cache
from .snapshot import Snapshot, clusters_for, unreadable, wait_for

Loaded = TypeVar("Loaded")
Indexes = dict[str, Literal["text", "labels", "ordered", "nearest"]]

INDEXED_FROM = 500
"""A table with fewer rows has only its full-text indexes, and is otherwise scanned."""

NO_PATIENCE, SEARCH_PATIENCE, BUILDING_PATIENCE = 0.1, 3, 200
"""How many times the usual loose rows or writes a caller leaves unoptimised. The first is a single write."""

_LOOSE_ROWS, _LOOSE_WRITES = 200, 10  # Every query reads what is not indexed yet, a file for each write.
_SMALL_FILE, _LARGE_FILE = 1000, 200_000  # in rows. Compaction rewrites only the files that are smaller.
_MOST_SEGMENTS = 4
_REST = 20  # After optimising for a second, a few more writes are left alone for this many.
_KEPT_FOR_READERS = timedelta(minutes=10)
_CACHE_BYTES = 1 << 30


class IndexUnwritable(Unavailable):
    pass


class _Optimised(NamedTuple):
    version: int = 0
    clustered: int = 0  # how many vectors there were when the clusters were drawn
    rests_until: int = 0


class _Connection(NamedTuple):
    table_id: str
    database: Any
    taken: Cache[int, Any]


class CacheTable:
    """One table. It is loaded and changed with the lock held, so that no change is made twice or by halves."""

    def __init__(self, folder: str, name: str, indexes: Indexes) -> None:
        self.folder, self.name, self._indexes = folder, name, indexes
        self.path = os.path.join(folder, f"{name}.lance")
        self.was_damaged = False
        self._mirrored: object = None
        self._connection: _Connection | None = None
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
    def has_failed(self) -> bool:
        """Whether a query has failed since it was loaded."""
        return self._snapshot is not None and self._snapshot[1].has_failed

    @property
    def is_mirrored(self) -> bool:
        """Whether the table holds just what this process last loaded and has written since."""
        return self._mirrored == self._stamp() and not self.has_failed

    def snapshot(self) -> Snapshot:
        """The latest version. It needs no lock."""
        with self._opening:
            stamp = self._stamp()
            if self._snapshot is None or self._snapshot[0] != stamp:
                try:
                    connection = self._connected()
                    table = wait_for(connection.database.open_table(self.name))
                except (ValueError, RuntimeError, OSError) as error:
                    raise unreadable(error) from error
                self._snapshot = (stamp, Snapshot(table, connection.taken))
            return self._snapshot[1]

    def load(
        self, build: Callable[[Snapshot], Loaded], check: Callable[[pa.Table], object] = len
    ) -> Loaded | None:
        """`build` applied to the table. None if there is no table, or none that can be trusted.

        After a query has failed, every row is read first, and given to `check`.
        """
        loaded, is_suspect = None, self.has_failed
        if is_suspect:
            self._snapshot = self._connection = None
        if self.exists:
            try:
                for batch in self.snapshot().batches() if is_suspect else ():
                    check(batch)
                    beat()
                for column in self._text_indexes:
                    self.snapshot().matching(column, ["anything"], "", 1)
                loaded = build(self.snapshot())
            except MemoryError:
                raise
            except Exception:  # Damage shows as any error at all, from Lance, Arrow, JSON or numpy.
                self.drop()
                self.was_damaged = True
        self._mirrored = self._stamp()
        return loaded

    def write(self, rows: pa.Table, *, replacing: str | None = None) -> None:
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
                    wait_for(table.delete(replacing))
                if len(rows):
                    wait_for(table.add(rows))
        self._mirrored = self._stamp() if mirrored else None

    def delete(self, where: str) -> None:
        self.write(pa.table({}), replacing=where)

    def optimise(self, patience: float = 1, wait: float = 3600) -> None:
        """Take recent writes into the indexes, if they have come to slow queries.

        It needs no lock of the caller's, and does nothing if another is at it for longer than `wait`.
        """
        lock = os.path.join(self.folder, "optimising.lock")
        if self.exists:
            with suppress(Busy), self._explained(), file_lock(lock, "optimising", wait=wait):
                self._optimise(self._open(), patience)

    def _optimise(self, table: Any, patience: float) -> None:
        record, started = Path(self.path, "optimised"), time.time()
        last, size = _read_record(record), wait_for(table.count_rows())
        built = {index.columns[0]: index for index in wait_for(table.list_indices())}
        wanted = self._indexes if size >= INDEXED_FROM else self._text_indexes
        loose = max((built[name].num_unindexed_rows if name in built else size for name in wanted), default=0)
        looseness = max(loose / _LOOSE_ROWS, (wait_for(table.version()) - last.version) / _LOOSE_WRITES)
        is_resting = started < last.rests_until and patience > NO_PATIENCE
        # Each optimising adds a segment to the vector index, and every search probes them all.
        segments = built["vector"].num_segments if "vector" in built else 0
        is_split = segments > _MOST_SEGMENTS * max(1, 5 * patience)
        if looseness < (max(patience, 10) if is_resting else patience) and not is_split:
            return
        # Readers may hold the latest version, however old that is.
        idle = max(0, started - Path(self.path, "_versions").stat().st_mtime)
        kept = _KEPT_FOR_READERS + timedelta(seconds=idle)
        clusters_anew = is_split or "vector" not in built or size > 2 * last.clustered
        for column, kind in wanted.items():
            if column not in built or (kind == "nearest" and clusters_anew):
                self._build(table, column)
        compaction = {"target_rows_per_fragment": _LARGE_FILE if loose >= _SMALL_FILE else _SMALL_FILE}
        while_beating(
            lambda: wait_for(table.optimize(cleanup_older_than=kept, compaction_options=compaction))
        )
        rests_until = int(started + _REST * (time.time() - started))
        done = _Optimised(wait_for(table.version()), size if clusters_anew else last.clustered, rests_until)
        record.write_text(" ".join(map(str, done)), "ascii")

    def rewrite(self, keep: Callable[[pa.Table], pa.Table]) -> None:
        """Write the table afresh. Compaction would leave deleted rows inside files that it judged tidy enough."""
        fresh = CacheTable(self.folder, f"{self.name}-new", self._indexes)

        def copy(table: Snapshot) -> bool:
            for batch in table.batches():
                beat()
                fresh.write(keep(batch))
            return fresh.exists

        fresh.drop()
        is_copied = self.load(copy)
        self.drop()
        if is_copied:
            with self._explained():
                os.rename(fresh.path, self.path)
        fresh.drop()

    def drop(self) -> None:
        with self._explained():
            remove(self.path)
        self._snapshot, self._mirrored = None, self._stamp()

    @property
    def _text_indexes(self) -> Indexes:
        return {column: kind for column, kind in self._indexes.items() if kind == "text"}

    def _create(self, rows: pa.Table) -> None:
        table = wait_for(_connect(self.folder).create_table(self.name, rows))
        for column in self._text_indexes:
            self._build(table, column)
        Path(self.path, "id").write_text(secrets.token_hex(8), "ascii")

    def _build(self, table: Any, column: str) -> None:
        from lancedb.index import FTS, BTree, IvfRq, IvfSq, LabelList

        beat()
        if (kind := self._indexes[column]) == "nearest":
            clusters = clusters_for(wait_for(table.count_rows()))
            training: dict[str, Any] = {"num_partitions": clusters, "sample_rate": 32, "max_iterations": 10}
            fills_bytes = wait_for(table.schema()).field(column).type.list_size % 8 == 0
            config = IvfRq(num_bits=1, **training) if fills_bytes else IvfSq(**training)
        elif kind == "text":  # The terms are ours, so they are only split at spaces.
            off = dict.fromkeys(("lower_case", "stem", "remove_stop_words", "ascii_folding"), False)
            config = FTS(base_tokenizer="whitespace", max_token_length=None, **off)  # pyright: ignore
        else:
            config = LabelList() if kind == "labels" else BTree()
        while_beating(lambda: wait_for(table.create_index(column, config=config)))

    def _stamp(self) -> tuple[str, list[str]]:
        """Which table it is, and its versions."""
        table_id, versions = "", []
        with suppress(OSError, ValueError):
            versions = sorted(os.listdir(os.path.join(self.path, "_versions")))
            with open(os.path.join(self.path, "id"), encoding="ascii") as file:
                table_id = file.read()
        return table_id, versions

    def _open(self) -> Any:
        return wait_for(self._connected().database.open_table(self.name))

    def _connected(self) -> _Connection:
        """A connection caches files by name, so it is kept only for as long as the table is the same one."""
        (table_id, _), connection = self._stamp(), self._connection
        if not table_id or connection is None or connection.table_id != table_id:
            connection = self._connection = _Connection(table_id, _connect(self.folder), Cache())
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (Unavailable, MemoryError):
            raise
        except Exception as error:
            raise IndexUnwritable(
                f"Cannot write the index in {self.folder}: {str(error)[:200]}. "
                "Check that the disk has room, then run `nightclerk index --rebuild`."
            ) from error


def _connect(folder: str) -> Any:
    os.environ.setdefault("LANCEDB_LOG", "off")
    with without_collection():
        import lancedb

    return wait_for(lancedb.connect_async(folder, session=lancedb.Session(_CACHE_BYTES, _CACHE_BYTES // 8)))


def _read_record(path: Path) -> _Optimised:
    with suppress(OSError, ValueError, TypeError):
        return _Optimised(*map(int, path.read_text("ascii").split()))
    return _Optimised()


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
