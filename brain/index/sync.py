"""Keeps the index's sections, in memory and on disk, equal to the vault's files."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from ...schemas.errors import NightclerkError, NotFound, Unavailable
from ..base.ids import short_id
from ..base.progress import beat
from ..markdown import MAX_NOTE_BYTES
from ..store import Entry
from ..vault.captures import inbox
from ..vault.excluded import Excluded, excluded
from ..vault.layout import is_markdown
from ..vault.vault import Vault
from .canvas import is_canvas
from .corpus import Corpus
from .listing import Listing
from .passages import read_file
from .rows import FORMAT, SCHEMA, to_table
from .tables import CacheTable

Progress = Callable[[str, int, int], None]
"""Called with the stage ("notes", "vectors" or "waiting"), how many are done, and of how many."""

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
        self.corpus = Corpus()
        self.unreadable: dict[str, str] = {}
        self._excluded = Excluded(vault.layout)
        self._loaded = False
        self._interrupted = False

    def catch_up(
        self, progress: Progress | None = None, *, thorough: bool = False, relist: bool = False
    ) -> Changes:
        """A thorough pass lists every file, and fails if it cannot save. Any other goes on in memory."""
        everything, self._interrupted = thorough or relist or self._interrupted, True
        if not self._loaded and self.vault.store.root is None:
            self._resume()
        touched = self.listing.update(everything=everything)
        if not self.listing.entries and self.vault.store.root and not os.path.isdir(self.vault.store.root):
            raise NotFound(f"{self.vault.location} is gone. Put it back, or mount its drive, and try again.")
        if (now := excluded(self.vault)) != self._excluded:
            self._excluded, touched = now, None
        stale = self._stale(touched)
        if (
            thorough or len(stale) > _RELOAD_AT or not self._loaded or self.corpus.is_wasteful
        ) and self._load():
            stale = self._stale(None)
        changes = self._apply(stale, progress, thorough)
        self._interrupted = False
        if self.vault.store.root is None:
            self._leave_bookmark()
        return changes

    def confirm(self, paths: Iterable[str]) -> bool:
        """Whether these files are still as indexed. Those that are not are read again."""
        self.listing.check(asked := set(paths))
        return not any(self._apply(self._stale(asked), None, False))

    def start_again(self) -> None:
        self.corpus, self._loaded = Corpus(), False
        self.table.out_of_step()

    def _resume(self) -> None:
        """A large bucket is too slow to list for one search, so go on from where the stored index stands."""
        self._load()
        with suppress(OSError, ValueError):
            log_read, notes = map(int, self._bookmark.read_text("ascii").split())
            if notes == len(self.corpus.cards):
                cards = self.corpus.cards.values()
                self.listing.resume(
                    (Entry(card.path, 1, card.modified, card.version) for card in cards), log_read
                )

    def _leave_bookmark(self) -> None:
        if self.table.is_mirrored:
            with suppress(OSError):
                self._bookmark.write_text(f"{self.listing.log_read} {len(self.corpus.cards)}\n", "ascii")

    def _load(self) -> bool:
        with self.table.locked():
            if self._loaded and self.table.is_mirrored and not self.corpus.is_wasteful:
                return False
            self.corpus = Corpus()  # Frees the old one first.
            self.corpus, self._loaded = self.table.load(Corpus) or Corpus(), True
        pa.default_memory_pool().release_unused()
        return True

    def _stale(self, touched: set[str] | None) -> list[str]:
        entries, cards = self.listing.entries, self.corpus.cards
        paths = entries.keys() | cards.keys() if touched is None else touched
        self.unreadable = {path: why for path, why in self.unreadable.items() if path in entries}

        def differs(path: str) -> bool:
            entry, card = entries.get(path), cards.get(path)
            if card:
                return entry is None or entry.version != card.version or self._excluded.covers(path)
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

    def _apply(self, stale: list[str], progress: Progress | None, must_save: bool) -> Changes:
        changed = removed = done = 0
        for batch in self._batches(stale):
            with ExitStack() as stack:
                try:
                    stack.enter_context(self.table.locked(300 if must_save else 1))
                    saving = True
                except Unavailable:
                    if must_save:
                        raise
                    saving = False
                # Read with the lock held, so that text which `forget` has purged cannot be written back.
                rows = self._read(batch)
                paths = set(rows["path"].to_pylist())
                # A file that cannot be read just now, such as a cloud placeholder, is not a deleted file.
                known = (path for path in batch if path in paths or path in self.corpus.cards)
                dropped = [path for path in known if path not in self.unreadable]
                changed, removed = changed + len(paths), removed + len(dropped) - len(paths)
                self.corpus.replace(dropped, rows)
                if dropped:
                    self._save(dropped, rows, saving, must_save)
            done += len(batch)
            beat()
            if progress:
                progress("notes", done, len(stale))
        return Changes(changed, removed)

    def _save(self, paths: list[str], rows: pa.Table, holding_lock: bool, must_save: bool) -> None:
        if not holding_lock:
            self.table.out_of_step()
            return
        try:
            self.table.write(rows, replacing=("path", paths))
        except Unavailable:
            if must_save:
                raise

    def _batches(self, paths: list[str]) -> Iterator[list[str]]:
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
            if data is None and entry.size <= MAX_NOTE_BYTES:
                continue
            try:
                tables.append(to_table([read_file(self.vault.layout, self.vault.zone, entry, data)]))
            except UnicodeError:
                self._cannot_read(entry.path, "its name or text is not valid Unicode")
        return pa.concat_tables(tables).combine_chunks()

    def _content(self, entry: Entry) -> bytes | None:
        self.unreadable.pop(entry.path, None)
        try:
            return None if entry.size > MAX_NOTE_BYTES else self.listing.read(entry.path)
        except NightclerkError as error:
            if isinstance(error, Unavailable) and self.vault.store.root is None:
                raise
            self._cannot_read(entry.path, str(error))
            return None

    def _cannot_read(self, path: str, reason: str) -> None:
        self.unreadable[path] = f"{path}: skipped. {reason}".encode("utf-8", "replace").decode()
