"""Keeps the index's sections equal to the vault's files."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from ...schemas.errors import NightclerkError, NotFound, Unavailable
from ..base.ids import short_id
from ..base.locks import is_held
from ..base.progress import beat
from ..markdown import MAX_NOTE_BYTES
from ..store import Entry
from ..vault.captures import inbox
from ..vault.excluded import Excluded, excluded
from ..vault.layout import is_markdown
from ..vault.vault import Vault
from .canvas import is_canvas
from .columns import among, has, note_number
from .facets import OPENS
from .listing import Listing
from .passages import read_file
from .rows import FORMAT, SCHEMA, to_table
from .snapshot import Snapshot
from .stored_rows import INDEXES, Sample, StoredRows, Unsaved, as_unsaved
from .tables import SEARCH_PATIENCE, CacheTable

Progress = Callable[[str, int, int], None]
"""Called with the stage ("notes", "vectors" or "waiting"), how many are done, and of how many."""

_NEWEST_FILES = 50
_BATCH_FILES = 500
_BATCH_BYTES = 2_000_000
_RELOAD_AT = 300  # With this many files to read, see first whether another process has read them.


class Changes(NamedTuple):
    changed: int = 0
    removed: int = 0


class IndexSync:
    """Not safe for threads: `Index` takes turns."""

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.listing = Listing(vault)
        self.folder = os.path.join(vault.state, "index")
        self.table = CacheTable(self.folder, f"sections-{short_id(str(FORMAT), *vault.layout)}", INDEXES)
        self._bookmark = Path(self.table.path, "bookmark")  # It goes when the table does.
        self.building = os.path.join(self.folder, "building.lock")
        """Held by whoever is reading many files, so that searches leave those to it."""
        self.versions: dict[str, str] = {}
        self.pending: set[str] = set()
        """The files that are known to differ from the index."""
        self._samples: dict[str, Sample] = {}
        self.rows = StoredRows(None, {}, self._samples)
        """The index as it last caught up. It is taken with the lock held, so it shows no write by halves."""
        self.unreadable: dict[str, str] = {}
        self._excluded = Excluded(vault.layout)
        self._loaded = False
        self._interrupted = False

    def catch_up(self, *, relist: bool = False, partly: bool = False) -> None:
        """Read what has changed. With `partly`, only the newest files while someone else is reading many."""
        stale = self.survey(relist=relist)
        if partly and len(stale) > _RELOAD_AT and is_held(self.building):
            entries = self.listing.entries
            stale = sorted(stale, key=lambda path: entries[path].modified if path in entries else 0)
            stale = stale[-_NEWEST_FILES:]
        for batch in self.batches(stale):
            self.apply(batch, must_save=False)
        self.leave_bookmark()
        if stale and not self.rows.unsaved:  # Where nothing else runs, nothing else would.
            with suppress(Unavailable):
                self.table.optimise(patience=SEARCH_PATIENCE, wait=0)

    def survey(self, *, thorough: bool = False, relist: bool = False) -> list[str]:
        """The files to read or drop. A thorough survey lists every file, and trusts only what is saved."""
        everything, self._interrupted = thorough or relist or self._interrupted, True
        if not self._loaded and self.vault.store.root is None:
            self._resume()
        touched = self.listing.update(everything=everything)
        if not self.listing.entries and self.vault.store.root and not os.path.isdir(self.vault.store.root):
            raise NotFound(f"{self.vault.location} is gone. Put it back, or mount its drive, and try again.")
        if (now := excluded(self.vault)) != self._excluded:
            self._excluded, touched = now, None
        stale = self._stale(None if touched is None else touched | self.pending)
        if self._load(thorough):
            stale = self._stale(None)
            if (
                touched is not None and len(stale) <= _RELOAD_AT
            ):  # Another process may have seen a later state.
                self.listing.check(set(stale))
                stale = self._stale(set(stale))
        self.pending, self._interrupted = set(stale), False
        return stale

    def confirm(self, paths: Iterable[str]) -> bool:
        """Whether these files are still as indexed. Those that are not are read again."""
        self.listing.check(asked := set(paths))
        return not any(self.apply(sorted(asked), must_save=False))

    def start_again(self) -> None:
        self.versions, self._samples, self._loaded = {}, {}, False

    def _resume(self) -> None:
        """A large bucket is too slow to list for one search, so go on from where the stored index stands."""
        self._load()
        with suppress(OSError, ValueError, Unavailable):
            log_read, notes = map(int, self._bookmark.read_text("ascii").split())
            if notes == len(self.versions):
                files = self.table.snapshot().select(["path", "modified", "version"], has(OPENS)).to_pylist()
                entries = (Entry(file["path"], 1, file["modified"], file["version"]) for file in files)
                self.listing.resume(entries, log_read)

    def leave_bookmark(self) -> None:
        if (
            self.vault.store.root is None
            and not (self.pending or self.rows.unsaved)
            and self.table.is_mirrored
        ):
            with suppress(OSError):
                self._bookmark.write_text(f"{self.listing.log_read} {len(self.versions)}\n", "ascii")

    def _load(self, thorough: bool = False) -> bool:
        """Read the versions of the stored files again, and say so, if they may not be those that are held."""
        if self._loaded and self.table.is_mirrored and not (self.rows.unsaved and thorough):
            return False
        with self.table.locked():
            self.versions = self.table.load(_versions, check=_decode) or {}
            self._take_rows({})
            self._loaded = True
        return True

    def _take_rows(self, unsaved: dict[str, Unsaved]) -> None:
        self.rows = StoredRows(self.table.snapshot() if self.table.exists else None, unsaved, self._samples)

    def _stale(self, touched: set[str] | None) -> list[str]:
        entries, versions = self.listing.entries, self.versions
        paths = entries.keys() | versions.keys() if touched is None else touched
        self.unreadable = {path: why for path, why in self.unreadable.items() if path in entries}

        def differs(path: str) -> bool:
            entry, version = entries.get(path), versions.get(path)
            if version is not None:
                return entry is None or entry.version != version or self._excluded.covers(path)
            return entry is not None and self._is_note(entry)

        return sorted(filter(differs, paths))

    def _is_note(self, entry: Entry) -> bool:
        if is_canvas(entry.path):
            return self.vault.layout.kind_of(entry.path) == "note" and not self._excluded.covers(entry.path)
        if not is_markdown(entry.path) and not entry.path.lower().endswith(".txt"):
            return False
        kind = self.vault.layout.kind_of(entry.path)
        wanted = is_markdown(entry.path) or (kind == "inbox" and inbox.is_capture_file(entry))
        return wanted and kind not in ("drop", "internal") and not self._excluded.covers(entry.path)

    def apply(self, batch: list[str], *, must_save: bool) -> Changes:
        """Read those of these files that still differ. Unless it `must_save`, memory stands in for a busy disk."""
        stale = self._stale(set(batch))
        changes = self._replace(stale, must_save) if stale else Changes()
        self.pending.difference_update(batch)
        beat()
        return changes

    def _replace(self, batch: list[str], must_save: bool) -> Changes:
        with ExitStack() as stack:
            try:
                stack.enter_context(self.table.locked(300 if must_save else 1))
                is_locked = True
            except Unavailable:
                if must_save:
                    raise
                is_locked = False
            # Read with the lock held, so that text which `forget` has purged cannot be written back.
            rows = self._read(batch)
            read = _versions_in(rows)
            # A file that cannot be read just now, such as a cloud placeholder, is not a deleted file.
            known = (path for path in batch if path in read or path in self.versions)
            if not (dropped := [path for path in known if path not in self.unreadable]):
                return Changes()
            if is_locked and self._save(dropped, rows, must_save):
                self._take_rows(
                    {path: file for path, file in self.rows.unsaved.items() if path not in dropped}
                )
            else:
                unsaved = {**self.rows.unsaved, **dict.fromkeys(dropped, Unsaved()), **as_unsaved(rows)}
                self.rows = StoredRows(self.rows.table, unsaved, self._samples)
            for path in dropped:
                self.versions.pop(path, None)
            self.versions.update(read)
        return Changes(len(read), len(dropped) - len(read))

    def _save(self, paths: list[str], rows: pa.Table, must_save: bool) -> bool:
        is_known = self.table.is_mirrored and not self.rows.unsaved
        stored = [path for path in paths if path in self.versions] if is_known else paths
        names = ", ".join("'" + path.replace("'", "''") + "'" for path in stored)
        try:
            replacing = f"{among('note', map(note_number, stored))} AND path IN ({names})" if stored else None
            self.table.write(rows, replacing=replacing)
        except Unavailable:
            if must_save:
                raise
            return False
        return True

    def batches(self, paths: list[str]) -> Iterator[list[str]]:
        batch, size = list[str](), 0
        for path in paths:
            batch.append(path)
            size += entry.size if (entry := self.listing.entries.get(path)) else 0
            if len(batch) >= _BATCH_FILES or size >= _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _read(self, paths: list[str]) -> pa.Table:
        wanted = (path for path in paths if not self._excluded.covers(path))
        entries = [entry for path in wanted if (entry := self.listing.entries.get(path))]
        if self.vault.store.root is None:
            with ThreadPoolExecutor(8) as pool:
                contents = list(pool.map(self._content, entries))
        else:
            contents = map(self._content, entries)
        tables = [SCHEMA.empty_table()]
        for entry, data in zip(entries, contents, strict=True):
            if data is None and not self._is_too_large(entry):
                continue
            try:
                tables.append(to_table([read_file(self.vault.layout, self.vault.zone, entry, data)]))
            except UnicodeError:
                self._cannot_read(entry.path, "its name or text is not valid Unicode")
        return pa.concat_tables(tables).combine_chunks()

    def _is_too_large(self, entry: Entry) -> bool:
        """A day of the stream is the only copy of its captures, so it is read whatever its size."""
        return entry.size > MAX_NOTE_BYTES and self.vault.layout.kind_of(entry.path) != "stream"

    def _content(self, entry: Entry) -> bytes | None:
        self.unreadable.pop(entry.path, None)
        try:
            return None if self._is_too_large(entry) else self.listing.read(entry.path)
        except NightclerkError as error:
            if isinstance(error, Unavailable) and self.vault.store.root is None:
                raise
            self._cannot_read(entry.path, str(error))
            return None

    def _cannot_read(self, path: str, reason: str) -> None:
        self.unreadable[path] = f"{path}: skipped. {reason}".encode("utf-8", "replace").decode()


def _decode(rows: pa.Table) -> None:
    for stored in (*rows["row"].to_pylist(), *rows["card"].drop_null().to_pylist()):
        json.loads(stored)


def _versions(table: Snapshot) -> dict[str, str]:
    return _versions_in(table.select(["path", "version"], has(OPENS)))


def _versions_in(rows: pa.Table) -> dict[str, str]:
    firsts = rows.filter(rows["version"].is_valid())
    return dict(zip(firsts["path"].to_pylist(), firsts["version"].to_pylist(), strict=True))
