"""Keeps the index's sections, on disk and for a small vault in memory, equal to the vault's files."""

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
from .corpus import Corpus
from .facets import OPENS
from .listing import Listing
from .passages import read_file
from .rows import FORMAT, HELD_COLUMNS, SCHEMA, to_table
from .stored_rows import INDEXES, Sample, StoredRows
from .tables import CacheTable, Snapshot

Progress = Callable[[str, int, int], None]
"""Called with the stage ("notes", "vectors" or "waiting"), how many are done, and of how many."""

HELD_ROWS = 30_000
"""Up to so many sections, reading all from memory is faster than asking LanceDB's indexes."""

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
        self.table = CacheTable(self.folder, f"sections-{short_id(str(FORMAT), *vault.layout)}")
        self._bookmark = Path(self.table.path, "bookmark")  # It goes when the table does.
        self.building = os.path.join(self.folder, "building.lock")
        """Held by whoever is reading many files, so that searches leave those to it."""
        self.corpus: Corpus | None = Corpus()
        """None for a large vault."""
        self.versions: dict[str, str] = {}
        self.pending: set[str] = set()
        """The files that are known to differ from the index."""
        self._samples: dict[str, Sample] = {}
        self.unreadable: dict[str, str] = {}
        self._excluded = Excluded(vault.layout)
        self._loaded = False
        self._interrupted = False

    @property
    def rows(self) -> Corpus | StoredRows:
        """The index as it is now, which later changes leave alone."""
        return StoredRows(self.table, self._samples) if self.corpus is None else self.corpus

    def is_large(self) -> bool:
        """Whether the sections are left on disk. It reads none of them."""
        with suppress(Unavailable):
            if not self._loaded and self.table.exists:
                return self.table.snapshot().count() > HELD_ROWS
        return self.corpus is None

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
        is_doubtful = self.corpus is None or self.corpus.is_wasteful or len(stale) > _RELOAD_AT
        if (thorough or is_doubtful or not self._loaded) and self._load():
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
        self.corpus, self.versions, self._samples, self._loaded = Corpus(), {}, {}, False
        self.table.out_of_step()

    def _resume(self) -> None:
        """A large bucket is too slow to list for one search, so go on from where the stored index stands."""
        self._load()
        with suppress(OSError, ValueError, Unavailable):
            log_read, notes = map(int, self._bookmark.read_text("ascii").split())
            if notes == len(self.versions):
                files = self.table.snapshot().select(["path", "modified", "version"], has(OPENS)).to_pylist()
                self.listing.resume((Entry(size=1, **file) for file in files), log_read)

    def leave_bookmark(self) -> None:
        if self.vault.store.root is None and not self.pending and self.table.is_mirrored:
            with suppress(OSError):
                self._bookmark.write_text(f"{self.listing.log_read} {len(self.versions)}\n", "ascii")

    def _load(self) -> bool:
        if self._loaded and self.table.is_mirrored and not (self.corpus and self.corpus.is_wasteful):
            return False
        with self.table.locked():
            self._loaded, self.corpus = False, Corpus()  # Frees the old one first.
            self.corpus, self.versions = self.table.load(_contents) or (Corpus(), {})
            if self.corpus is None:
                self.table.index(INDEXES)
            self._loaded = True
        pa.default_memory_pool().release_unused()
        return True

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
        """Read those of these files that still differ. Unless it `must_save`, a small vault can go on in memory."""
        stale = self._stale(set(batch))
        changes = self._replace(stale, must_save) if stale else Changes()
        self.pending.difference_update(batch)
        beat()
        return changes

    def _replace(self, batch: list[str], must_save: bool) -> Changes:
        is_small = self.corpus is not None
        with ExitStack() as stack:
            try:
                stack.enter_context(self.table.locked(300 if must_save else 1 if is_small else 30))
                saving = True
            except Unavailable:
                if must_save or not is_small:
                    raise
                saving = False
            # Read with the lock held, so that text which `forget` has purged cannot be written back.
            rows = self._read(batch)
            firsts = rows.filter(rows["version"].is_valid())
            read = dict(zip(firsts["path"].to_pylist(), firsts["version"].to_pylist(), strict=True))
            # A file that cannot be read just now, such as a cloud placeholder, is not a deleted file.
            known = (path for path in batch if path in read or path in self.versions)
            if not (dropped := [path for path in known if path not in self.unreadable]):
                return Changes()
            if saving:
                self._save(dropped, rows, must_save or not is_small)
            else:
                self.table.out_of_step()
            for path in dropped:
                self.versions.pop(path, None)
            self.versions.update(read)
            if self.corpus is not None:
                self.corpus = self.corpus.replaced(dropped, rows)
        if self.corpus is not None and saving and self.corpus.alive.sum() > HELD_ROWS:
            self._loaded = False
            self._load()
        return Changes(len(read), len(dropped) - len(read))

    def _save(self, paths: list[str], rows: pa.Table, must_save: bool) -> None:
        stored = [path for path in paths if path in self.versions] if self.table.is_mirrored else paths
        names = ", ".join("'" + path.replace("'", "''") + "'" for path in stored)
        try:
            replacing = f"{among('note', map(note_number, stored))} AND path IN ({names})" if stored else None
            self.table.write(rows, replacing=replacing)
        except Unavailable:
            if must_save:
                raise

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


def _contents(table: Snapshot) -> tuple[Corpus | None, dict[str, str]]:
    """The rows, if they are few, and the version of each file."""
    if table.count() > HELD_ROWS:
        files = table.select(["path", "version"], has(OPENS))
        return None, dict(zip(files["path"].to_pylist(), files["version"].to_pylist(), strict=True))
    rows = table.select(HELD_COLUMNS)
    rows.validate(full=True)
    corpus = Corpus(rows)
    return corpus, {path: card.version for path, card in corpus.cards.items()}
