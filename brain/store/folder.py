"""A store in a folder that people also edit by hand.

Checking a file and then renaming over it would lose an edit saved in between. So the old file is never
overwritten: it is moved aside in one atomic step, and deleted only once it is known to hold nothing new.
"""

import errno
import fcntl
import math
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from ...schemas.errors import BadInput, NightclerkError, Unavailable
from ..base.ids import digest, random_id
from . import posix
from .base import INTERNAL, Denied, Entry, check_path

_SCRATCH = f"{INTERNAL}/tmp"
_ASIDE = f"{INTERNAL}/aside"
_SWAPPING = f"{INTERNAL}/swapping"
_ABSENT = (FileNotFoundError, NotADirectoryError, IsADirectoryError)
_PATH_AT_FAULT = (
    *(errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.ELOOP),
    *(errno.EINVAL, errno.EILSEQ, errno.EFBIG),  # A name or a size that this file system does not take.
)
_SAVE_SECONDS = 30  # How long an editor may keep writing, where the system cannot say that it has finished.
_ABANDONED_SECONDS = 3600


class FolderStore:
    def __init__(self, location: str) -> None:
        self.location = os.path.realpath(os.path.expanduser(location))
        self.root: str | None = self.location
        self._inside = self.location.rstrip("/") + "/"

    def prepare(self, folders: Iterable[str] = ()) -> None:
        with self._explained("create", ""):
            for folder in (self.location, *map(self._locate, folders)):
                posix.make_folders(folder)

    def read(self, path: str) -> bytes | None:
        with self._explained("read", path):
            return _read(self._locate(path))

    def stat(self, path: str) -> Entry | None:
        with self._explained("read", path), suppress(*_ABSENT):
            return _entry(path, os.stat(self._locate(path)))
        return None

    def walk(self, folder: str = "", *, hidden: bool = False) -> Iterator[Entry]:
        pending = [(self._locate(folder), f"{folder}/") if folder else (self.location, "")]
        while pending:
            directory, prefix = pending.pop()
            # A subfolder that we may not enter is not part of the vault; the folder asked for must be.
            skipped = (*_ABSENT, PermissionError) if len(prefix) > len(folder) + 1 else _ABSENT
            items = []
            with self._explained("list", prefix), suppress(*skipped), os.scandir(directory) as listing:
                items = [item for item in listing if hidden or item.name[0] != "."]
            for item in items:
                try:
                    if item.is_dir(follow_symlinks=False):
                        pending.append((item.path, f"{prefix}{item.name}/"))
                    elif not item.is_symlink() or os.path.realpath(item.path).startswith(self._inside):
                        if entry := _entry(prefix + item.name, item.stat()):
                            yield entry
                except OSError:  # It went away, or is a link to nothing.
                    continue

    def children(self, folder: str = "") -> list[str]:
        with self._explained("list", folder), suppress(*_ABSENT):
            return sorted(os.listdir(self._locate(folder) if folder else self.location))
        return []

    def create(self, path: str, data: bytes) -> bool:
        with self._explained("write", path):
            target = self._locate(path)
            created = False
            if not os.path.lexists(target):
                with self._staged(data) as staged:
                    posix.make_folders(os.path.dirname(target))
                    created = posix.move_if_absent(staged, target)
            posix.sync_folder(os.path.dirname(target))  # Also for the loser, who may acknowledge it first.
            return created

    def replace(self, path: str, data: bytes, *, expected: str) -> bool:
        with self._explained("write", path), self._staged(data) as staged, self._turn():
            target = self._locate(path)
            if not _has_hash(target, expected):
                return False
            aside = self._aside(path, expected, digest(data))
            try:
                with suppress(PermissionError):
                    os.chmod(staged, stat.S_IMODE(os.stat(target).st_mode))
                os.rename(staged, aside)
                replaced = posix.exchange(aside, target) or self._swap_in_two_steps(path, aside, expected)
            except FileNotFoundError:  # Deleted or renamed by hand since the check.
                replaced = False
            posix.sync_folder(os.path.dirname(target))
            self._release(aside)
            return replaced

    def remove(self, path: str, *, expected: str) -> bool:
        with self._explained("remove", path), self._turn():
            target = self._locate(path)
            if not _has_hash(target, expected):
                return False
            if os.path.islink(self._inside + path):  # The file that it leads to is somebody's note.
                os.unlink(self._inside + path)
                return True
            aside = self._aside(path, expected, expected)
            try:
                os.rename(target, aside)
            except FileNotFoundError:
                return False
            removed = _has_hash(aside, expected) or not posix.move_if_absent(aside, target)
            posix.sync_folder(os.path.dirname(target))
            self._release(aside)
            return removed

    def put(self, path: str, data: bytes) -> None:
        with self._explained("write", path), self._staged(data) as staged:
            target = self._locate(path)
            posix.make_folders(os.path.dirname(target))
            os.rename(staged, target)
            posix.sync_folder(os.path.dirname(target))

    def discard(self, path: str) -> None:
        with self._explained("remove", path), suppress(FileNotFoundError):
            os.unlink(self._locate(path))

    def discard_folder(self, folder: str) -> None:
        import shutil

        with self._explained("remove", folder), suppress(*_ABSENT):
            shutil.rmtree(self._locate(folder))

    def expire_versions(self, folder: str, before: float = math.inf) -> None:
        """A folder keeps none."""

    def rescue(self, folder: str) -> list[str]:
        rescued = []
        with self._explained("write", folder), self._turn():
            self._undo_half_a_swap()
            for entry in self.walk(_SCRATCH):
                if time.time() - entry.modified > _ABANDONED_SECONDS:
                    self.discard(entry.path)
            for name in self.children(_ASIDE):
                aside = f"{self._inside}{_ASIDE}/{name}"
                if name.count(".") < 3 or self._release(aside):
                    continue
                _, _, unique, original = name.split(".", 3)
                path = f"{folder}/Rescued edit {unique[:6]} - {original}"
                posix.make_folders(self._locate(folder))
                os.rename(aside, self._locate(path))  # Moved, not copied: its editor may still be writing.
                posix.sync_folder(self._locate(folder))
                rescued.append(path)
        return rescued

    def old_versions(self) -> Iterator[tuple[str, str]]:
        return ((entry.path, entry.version) for folder in (_SCRATCH, _ASIDE) for entry in self.walk(folder))

    def read_version(self, path: str, version: str) -> bytes | None:
        return self.read(path)

    def drop_version(self, path: str, version: str) -> None:
        self.discard(path)

    def _locate(self, path: str) -> str:
        real = os.path.realpath(self._inside + check_path(path))
        if not real.startswith(self._inside):
            raise BadInput(f"{path} leads out of the vault through a link. Move the file into the vault.")
        return real

    def _aside(self, path: str, before: str, after: str) -> str:
        """A name that records the two contents which are safe to delete, so a crash needs no other record."""
        posix.make_folders(folder := self._locate(_ASIDE))
        name = os.path.basename(path).encode("utf-8", "replace")[-150:].decode("utf-8", "ignore")
        return f"{folder}/{before[:24]}.{after[:24]}.{random_id()}.{name}"

    def _release(self, aside: str) -> bool:
        """Delete a displaced file once nobody can add to it. False if it holds a hand edit."""
        try:
            in_use = posix.open_elsewhere(aside)
            if in_use is None:
                in_use = time.time() - os.stat(aside).st_ctime < _SAVE_SECONDS
        except FileNotFoundError:
            return True
        if digest(_read(aside) or b"")[:24] not in os.path.basename(aside).split(".")[:2]:
            return False
        if not in_use:
            os.unlink(aside)
        return True

    def _swap_in_two_steps(self, path: str, staged: str, expected: str) -> bool:
        """Without an atomic exchange the file is briefly absent, and whoever saves then wins."""
        target, old = self._locate(path), self._aside(path, expected, expected)
        self.put(_SWAPPING, os.fsencode(f"{os.path.basename(old)}/{path}"))
        os.rename(target, old)
        swapped = posix.move_if_absent(staged, target)
        self.discard(_SWAPPING)
        self._release(old)
        return swapped

    def _undo_half_a_swap(self) -> None:
        if record := self.read(_SWAPPING):
            name, _, path = os.fsdecode(record).partition("/")
            with suppress(FileNotFoundError):
                posix.move_if_absent(self._locate(f"{_ASIDE}/{name}"), self._locate(path))
            self.discard(_SWAPPING)

    @contextmanager
    def _staged(self, data: bytes) -> Iterator[str]:
        if not os.path.isdir(self.location):
            raise Unavailable(f"{self.location} is gone. Put it back, or mount its drive, and try again.")
        posix.make_folders(folder := self._locate(_SCRATCH))
        staged = f"{folder}/{random_id()}"
        try:
            with open(staged, "xb") as file:
                file.write(data)
                file.flush()
                posix.sync(file.fileno())
            yield staged
        finally:
            with suppress(FileNotFoundError):
                os.unlink(staged)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Our own conditional writers take turns, so that exactly one wins a race."""
        descriptor = os.open(self.location, os.O_RDONLY)
        try:
            with suppress(OSError):  # Some network shares cannot lock a folder; the exchange still protects.
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    @contextmanager
    def _explained(self, verb: str, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise _explain(error, f"Cannot {verb} {self._inside}{path}") from error


def _explain(error: OSError, what: str) -> NightclerkError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Unavailable(f"{what}: the disk is full. Free some space and try again.")
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.EXDEV, errno.EBUSY, errno.ETXTBSY):
        return Denied(f"{what}: permission is denied, or the vault is read-only. Check its permissions.")
    if error.errno in _PATH_AT_FAULT:
        return BadInput(f"{what}: {error.strerror}. Choose another path.")
    return Unavailable(f"{what}: {error.strerror or error}. Check the drive and try again.")


def _read(path: str) -> bytes | None:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # A named pipe must not hang us.
    except _ABSENT:
        return None
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        return None
    with open(descriptor, "rb") as file:
        return file.read()


def _has_hash(path: str, expected: str) -> bool:
    return (data := _read(path)) is not None and digest(data) == expected


def _entry(path: str, status: os.stat_result) -> Entry | None:
    if not stat.S_ISREG(status.st_mode):
        return None
    # The change time catches an edit whose tool restored the size and the modification time.
    return Entry(path, status.st_size, status.st_mtime, f"{status.st_size}-{status.st_ctime_ns}")
