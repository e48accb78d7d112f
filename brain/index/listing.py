"""The vault's files, kept current at the least cost that its store allows."""

import math
import os
import time
from collections.abc import Iterable
from contextlib import suppress

from ...schemas.errors import BadInput
from ..store import Entry
from ..store.names import on_disk
from ..vault.captures import inbox
from ..vault.changes import log
from ..vault.vault import Vault
from .watcher import Watcher

_RESCAN_SECONDS = 60
_RESCAN_SHARE = 300  # A folder that is slow to list is listed so rarely that it takes this part of the time.
_BUCKET_RESCAN_SECONDS = 300
_ONE_REQUEST = 1000  # A bucket lists this many files at once, so a smaller one is simply listed.
_LOG_TAIL = 50


class Listing:
    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self.entries: dict[str, Entry] = {}
        self.skipped: dict[str, str] = {}
        """What the last full listing did not enter, and why."""
        self._outbox: set[str] = set()
        self._watcher: Watcher | None = None
        self._scans = 0
        self._scanned_at = -math.inf
        self._scan_took = 0.0
        self.log_read = 0
        """In a bucket, the changes up to this one are in `entries`."""

    def is_due(self, patience: float = 1) -> bool:
        """Whether it is time to list everything again: buckets, and some drives, report no hand edits."""
        interval = _RESCAN_SECONDS if self.vault.store.root else _BUCKET_RESCAN_SECONDS
        return time.monotonic() - self._scanned_at > patience * max(interval, _RESCAN_SHARE * self._scan_took)

    @property
    def is_complete(self) -> bool:
        return self._scans > 0

    def resume(self, entries: Iterable[Entry], log_read: int) -> None:
        """Take a bucket's notes from the stored index, in place of a first listing."""
        self.entries, self.log_read = {entry.path: entry for entry in entries}, log_read

    def update(self, *, everything: bool = False) -> set[str] | None:
        """Bring `entries` up to date. Gives the paths that may have changed, or None for any of them."""
        touched = None
        if not everything and self.vault.store.root is None:
            touched = self._logged()
        elif not everything and not self.is_due(patience=2):
            touched = self._watched()
        if touched is None:
            self._scan()
        waiting = self._add_outbox()
        return None if touched is None else touched | waiting

    def check(self, paths: set[str]) -> None:
        for path in paths:
            self.entries.pop(path, None)
            with suppress(BadInput):
                if entry := self.vault.store.stat(path) or self._in_outbox(path):
                    self.entries[path] = entry

    def read(self, path: str) -> bytes | None:
        data = self.vault.store.read(path)
        if data is None and path in self._outbox:
            return inbox.outbox(self.vault).read(path.rpartition("/")[2])
        return data

    def _scan(self) -> None:
        root = self.vault.store.root
        if root is None:
            self.log_read = max(0, log.length(self.vault) - 1)
        elif self._watcher is None or self._watcher.changed() is None:
            self._watcher = None
            if self._scans:  # A command that asks once gains nothing from watching.
                with suppress(OSError):
                    self._watcher = Watcher(root)
        started = time.monotonic()
        self.skipped = {}
        self.entries = {entry.path: entry for entry in self.vault.store.walk(skipped=self.skipped)}
        self._scans, self._scanned_at = self._scans + 1, time.monotonic()
        self._scan_took = self._scanned_at - started

    def _watched(self) -> set[str] | None:
        if self._watcher is None or (changed := self._watcher.changed()) is None:
            self._watcher = None
            return None
        were_files = changed & self.entries.keys()
        self.check(changed)
        root = self.vault.store.root or ""
        not_files = changed - self.entries.keys()
        folders = {path for path in not_files if path not in were_files or os.path.isdir(on_disk(root, path))}
        return changed | self._relist(folders)

    def _logged(self) -> set[str] | None:
        """In a bucket: the inbox, and what the latest changes wrote. The last one may still be writing."""
        length = log.length(self.vault)
        if len(self.entries) < _ONE_REQUEST or length - self.log_read > _LOG_TAIL:
            return None
        changes = log.newest_first(self.vault, after=self.log_read)
        written = {step.path for entry in changes for step in entry.change.steps}
        if len(written) > _LOG_TAIL:
            return None
        self.check(written)
        self.log_read = max(0, length - 1)
        return written | self._relist({self.vault.layout.inbox})

    def _relist(self, folders: set[str]) -> set[str]:
        if not folders:
            return set()
        prefixes = tuple(f"{folder}/" for folder in folders)
        touched = {path for path in self.entries if path.startswith(prefixes)}
        for path in touched:
            del self.entries[path]
        for folder in folders:
            if self.vault.store.root and os.path.islink(on_disk(self.vault.store.root, folder)):
                continue
            with suppress(BadInput):
                found = {entry.path: entry for entry in self.vault.store.walk(folder)}
                self.entries.update(found)
                touched.update(found)
        return touched

    def _add_outbox(self) -> set[str]:
        """Captures on their way to a bucket are listed under the paths that they will have."""
        if self.vault.store.root is not None:
            return set()
        before, folder = self._outbox, self.vault.layout.inbox
        waiting = {f"{folder}/{entry.path}": entry for entry in inbox.outbox(self.vault).walk()}
        self._outbox = set(waiting)
        self.check(before - self._outbox)
        for path, entry in waiting.items():
            self.entries.setdefault(path, entry._replace(path=path))
        return before | self._outbox

    def _in_outbox(self, path: str) -> Entry | None:
        entry = inbox.outbox(self.vault).stat(path.rpartition("/")[2]) if path in self._outbox else None
        return entry._replace(path=path) if entry else None
