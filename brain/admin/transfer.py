"""Copy a vault, with its history, between a folder and S3, check every byte, and name what stays behind."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import BinaryIO

from ...schemas.errors import BadInput, Conflict, Unavailable
from ...schemas.vault import Transferred
from ..markdown import link_key
from ..store import Entry, Store, open_store, posix
from ..store.attributes import KEPT_IN_A_BUCKET, Attributes
from ..store.base import Denied
from ..store.names import on_disk
from ..text.encoding import printable
from ..vault.captures import inbox
from ..vault.changes import log
from ..vault.changes.commit import recover_if_home
from ..vault.home import vault_lock
from ..vault.layout import SETTINGS_FILE, internal
from ..vault.vault import Vault

_UNFINISHED = internal("copying")
_GIT = ".git"
_NOT_COPIED = tuple(
    f"{path}/" for path in (_GIT, internal("tmp"), internal("aside"), KEPT_IN_A_BUCKET, _UNFINISHED)
)
_AT_ONCE = 8


def transfer(vault: Vault, location: str) -> Transferred:
    """Copy the vault to `location`.

    The source is not changed. The copy becomes a vault last, so an interrupted one is simply run again.
    """
    source, target = vault.store, open_store(location)
    _claim(vault, target)
    inbox.empty_outbox(vault)
    recover_if_home(vault)
    copy = _Copy(source, target)
    copy.catch_up()
    with vault_lock(vault, "copying the vault"):  # Only what changed meanwhile is copied under the lock.
        copy.catch_up()
        changes = log.length(vault)
    layout = vault.layout
    copy.finish([layout.inbox, layout.notes, layout.review, layout.drop])
    return Transferred(
        source=source.location,
        destination=target.location,
        files=len(copy.hashes),
        bytes=sum(copy.entries[path].size for path in copy.hashes),
        changes=changes,
        left_out=[printable(f"{path}: {why}") for path, why in sorted(copy.left_out.items())],
    )


def _claim(vault: Vault, target: Store) -> None:
    one, other = vault.location + "/", target.location + "/"
    if one.startswith(other) or other.startswith(one):
        raise BadInput(f"{target.location} overlaps the vault. Choose a place outside it.")
    target.prepare()
    resuming = target.read(_UNFINISHED) == vault.id.encode() and target.stat(SETTINGS_FILE) is None
    skipped = dict[str, str]()
    if not resuming and (
        next(target.walk(hidden=True, skipped=skipped), None) or skipped.keys() - {"lost+found"}
    ):
        raise Conflict(
            f"{target.location} is not empty, so nothing was copied. Choose a new folder or prefix."
        )
    target.put(_UNFINISHED, vault.id.encode())
    if target.root:  # The source may be private only through the folders above it.
        with suppress(PermissionError):
            os.chmod(target.root, 0o700)
        for path, own in target.attributes().items() if resuming else ():
            if own.kind == "folder" and path != "lost+found":
                os.chmod(on_disk(target.root, path), 0o700)
            elif own.kind == "link":
                os.unlink(on_disk(target.root, path))


class _Copy:
    def __init__(self, source: Store, target: Store) -> None:
        self.source, self.target = source, target
        self.entries: dict[str, Entry] = {}
        self.attributes: dict[str, Attributes] = {}
        self.hashes: dict[str, str] = {}
        """Of each file that has arrived."""
        self.left_out: dict[str, str] = {}

    def catch_up(self) -> None:
        """Copy what is new or has changed since the last call."""
        self.left_out = {}
        listed = list(self.source.walk(hidden=True, skipped=self.left_out))
        everything = self.source.attributes()
        self.attributes = {path: own for path, own in everything.items() if _is_copied(path)}
        self.left_out = {path: why for path, why in self.left_out.items() if _is_copied(path)}
        if any(path.partition("/")[0] == _GIT for path in everything):
            self.left_out[_GIT] = "Git's own files are not copied. Clone the repository to keep them."
        links = {path for path, own in self.attributes.items() if own.kind == "link"}
        links.discard(SETTINGS_FILE)
        before = self.entries
        self.entries = {
            item.path: item for item in listed if _is_copied(item.path) and item.path not in links
        }
        self.hashes = {
            path: name for path, name in self.hashes.items() if self.entries.get(path) == before[path]
        }
        with ThreadPoolExecutor(_AT_ONCE) as threads:
            list(threads.map(self._copy_file, self.entries.keys() - self.hashes.keys() - {SETTINGS_FILE}))

    def finish(self, folders: Sequence[str]) -> None:
        """Set dates and modes, and copy the settings.

        `folders` are those that every vault has, even when they are empty.
        """
        target = self.target
        wanted = {link_key(path) for path in (*self.hashes, _UNFINISHED)}
        for entry in list(target.walk(hidden=True)):
            if link_key(entry.path) not in wanted:
                target.discard(entry.path)  # Copied earlier, and since removed at the source.
        self._name_the_overwritten()
        self._name_what_has_no_place(folders)
        kept = {path: own for path, own in self.attributes.items() if own.kind in ("folder", "link")}
        kept = {path: own for path, own in kept.items() if path != SETTINGS_FILE}
        kept |= {path: self.attributes[path] for path in self.hashes if path in self.attributes}
        target.prepare(folder for folder in folders if folder not in kept)
        target.set_attributes(kept)
        self._copy_file(SETTINGS_FILE)
        if SETTINGS_FILE not in self.hashes:
            raise Unavailable(f"{SETTINGS_FILE} could not be copied. Check it, and run this again.")
        if (own := self.attributes[SETTINGS_FILE]).kind == "file" and target.root:
            target.set_attributes({SETTINGS_FILE: own})
        target.discard(_UNFINISHED)

    def _copy_file(self, path: str) -> None:
        opened = False
        try:
            with self.source.open(path) as file:
                if not (opened := file is not None):
                    return
                self.target.put_stream(path, sent := _Hashing(file))
        except (BadInput, Denied) as error:
            if opened and isinstance(error, Denied):
                raise
            self.left_out[path] = str(error)
            return
        if _hash_at(self.target, path) != sent.hash.hexdigest():
            raise Unavailable(
                f"{path} did not arrive whole at {self.target.location}. Check that store, and run this again."
            )
        if self.source.root and self.target.root:
            posix.copy_extended_attributes(on_disk(self.source.root, path), on_disk(self.target.root, path))
        self.hashes[path] = sent.hash.hexdigest()

    def _name_the_overwritten(self) -> None:
        """List as left out the files whose names the destination took for one."""
        uses = Counter(map(link_key, self.hashes))
        for path in [path for path in self.hashes if uses[link_key(path)] > 1]:
            if _hash_at(self.target, path) != self.hashes[path]:
                del self.hashes[path]
                self.left_out[path] = "The destination cannot tell its name from another's. Rename it."

    def _name_what_has_no_place(self, folders: Sequence[str]) -> None:
        made_anew = (internal(""), *(f"{folder}/" for folder in folders))
        parents = {path.rpartition("/")[0] for path in self.attributes}
        for path, own in self.attributes.items():
            if own.kind == "other":
                self.left_out[path] = "It is a pipe, socket or device."
            elif self.target.root or path == SETTINGS_FILE or not self.source.root:
                continue
            elif own.kind == "link":
                self.left_out[path] = f"It is a link to {own.leads_to}, and a bucket holds no links."
            elif own.kind == "folder" and path not in parents and not f"{path}/".startswith(made_anew):
                self.left_out.setdefault(path, "It is empty, and a bucket holds no folders.")
            elif own.kind == "file" and posix.has_user_attributes(on_disk(self.source.root, path)):
                self.left_out.setdefault(path, "Its bytes were copied, but not its extended attributes.")


class _Hashing:
    """Hashes what is read through it."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.hash = file, hashlib.sha256()

    def read(self, size: int = -1, /) -> bytes:
        self.hash.update(data := self._file.read(size))
        return data


def _hash_at(store: Store, path: str) -> str | None:
    with store.open(path) as file:
        if file is None:
            return None
        arrived = _Hashing(file)
        while arrived.read(1 << 20):
            pass
        return arrived.hash.hexdigest()


def _is_copied(path: str) -> bool:
    return not f"{path}/".startswith(_NOT_COPIED)
