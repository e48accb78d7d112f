"""The index on disk: LanceDB tables that are only a cache, so whatever is wrong with one, it is dropped."""

import gc
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa

from ...schemas.errors import Unavailable
from ..base.locks import file_lock
from ..base.machine import private_folder

if TYPE_CHECKING:
    from lancedb import DBConnection

Loaded = TypeVar("Loaded")

_MAX_VERSIONS = 100


class CacheTable:
    """One table. Every method but `locked` is called with the lock held, so no reader meets a half-made change."""

    def __init__(self, folder: str, name: str) -> None:
        self.folder = folder
        self.name = name
        self.path = os.path.join(folder, f"{name}.lance")
        self.was_damaged = False
        self._mirrored: object = None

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

    def load(self, build: Callable[[pa.Table], Loaded]) -> Loaded | None:
        """`build` applied to all the rows. None if there is no table, or none that can be trusted."""
        loaded = None
        if self.exists:
            try:
                rows = self._open().to_arrow()
                rows.validate(full=True)
                with _without_collection():
                    loaded = build(rows)
            except MemoryError:
                raise
            except Exception:  # Damage shows as any error at all, from Lance, Arrow, JSON or numpy.
                self.drop()
                self.was_damaged = True
        self._mirrored = self._stamp()
        return loaded

    def write(self, rows: pa.Table, *, replacing: tuple[str, Sequence[str]] | None = None) -> None:
        """Add rows, after deleting those whose column has one of the values.

        A crash between the two steps leaves notes missing, which the next comparison with the vault mends.
        """
        from lancedb.expr import col

        mirrored, self._mirrored = self.is_mirrored, None
        with self._explained():
            if not self.exists:
                self._connect().create_table(self.name, rows)
            else:
                table = self._open()
                if replacing and replacing[1]:
                    table.delete(col(replacing[0]).isin(list(replacing[1])))
                if len(rows):
                    table.add(rows)
                if len(self._stamp()) > _MAX_VERSIONS:
                    table.optimize(cleanup_older_than=timedelta(milliseconds=1), delete_unverified=True)
        self._mirrored = self._stamp() if mirrored else None

    def rewrite(self, keep: Callable[[pa.Table], pa.Table]) -> None:
        """Write the table afresh. Compaction would leave deleted rows inside files that it judged tidy enough."""
        mirrored = self.is_mirrored
        rows = self.load(keep)
        self.drop()
        if rows is not None:
            self.write(rows)
        if not mirrored:
            self.out_of_step()

    def drop(self) -> None:
        with self._explained():
            remove(self.path)
        self._mirrored = self._stamp()

    def _stamp(self) -> list[tuple[str, int]]:
        try:
            with os.scandir(os.path.join(self.path, "_versions")) as versions:
                return sorted((version.name, version.stat().st_mtime_ns) for version in versions)
        except OSError:
            return []

    def _connect(self) -> "DBConnection":
        os.environ.setdefault("LANCEDB_LOG", "off")
        with _without_collection():
            import lancedb

        # A kept connection would cache the files of a table that another process has since rebuilt.
        return lancedb.connect(self.folder)

    def _open(self) -> Any:
        return self._connect().open_table(self.name)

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


@contextmanager
def _without_collection() -> Iterator[None]:
    """Making many objects that all stay sets off the garbage collector again and again, for nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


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
