"""A store in a folder that people also edit by hand.

Checking a file and then renaming over it would lose an edit saved in between. So the old file is never
overwritten: it is moved aside in one atomic step, and deleted only once it is known to hold nothing new.
"""

import errno
import fcntl
import io
import math
import os
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, BinaryIO

from ...schemas.errors import BadInput, NightclerkError, Unavailable
from ..base.ids import digest, random_id
from . import posix
from .base import INTERNAL, Denied, Entry, check_path
from .names import from_disk, on_disk

if TYPE_CHECKING:
    from _typeshed import SupportsRead

    from .attributes import Attributes

_SCRATCH = f"{INTERNAL}/tmp"
_ASIDE = f"{INTERNAL}/aside"
_SWAPPING = f"{INTERNAL}/swapping"
_ABSENT = (FileNotFoundError, NotADirectoryError, IsADirectoryError)
_PATH_AT_FAULT = (
    *(errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.ELOOP),
    *(errno.EINVAL, errno.EILSEQ, errno.EFBIG),  # A name or a size that this file system does not take.
)
_CLOSED = "This account may not enter it. Check its permissions."
_SAVE_SECONDS = 30  # How long an editor may keep writing, where the system cannot say that it has finished.
_ABANDONED_SECONDS = 3600


class FolderStore:
    def __init__(self, location: str) -> None:
        self.location = os.path.realpath(os.path.expanduser(location))
        self.root: str | None = self.location
        self._inside = self.location.rstrip("/") + "/"

    def prepare(self, folders: Iterable[str] = ()) -> None:
        with self._explained("create", ""):
            posix.make_folders(self.location, 0o700)
            for folder in map(self._locate, folders):
                posix.make_folders(folder)

    def read(self, path: str) -> bytes | None:
        with self._explained("read", path):
            return _read(self._locate(path))

    def stat(self, path: str) -> Entry | None:
        with self._explained("read", path), suppress(*_ABSENT):
            return _entry(path, os.stat(self._locate(path)))
        return None

    @contextmanager
    def open(self, path: str) -> Iterator[BinaryIO | None]:
        with self._explained("read", path), _opened(self._locate(path)) as file:
            yield file

    def walk(
        self, folder: str = "", *, hidden: bool = False, skipped: dict[str, str] | None = None
    ) -> Iterator[Entry]:
        skipped = {} if skipped is None else skipped
        pending = [(self._locate(folder), f"{folder}/") if folder else (self.location, "")]
        while pending:
            directory, prefix = pending.pop()
            items = []
            with self._explained("list", prefix), suppress(*_ABSENT):
                try:
                    with os.scandir(directory) as listing:
                        items = [item for item in listing if hidden or item.name[0] != "."]
                except PermissionError:
                    if len(prefix) <= len(folder) + 1:  # The folder that was asked for.
                        raise
                    skipped[prefix[:-1]] = _CLOSED
            for item in items:
                path = prefix + from_disk(item.name)
                try:
                    if item.is_dir(follow_symlinks=False):
                        pending.append((item.path, f"{path}/"))
                    elif item.is_symlink() and not f"{os.path.realpath(item.path)}/".startswith(self._inside):
                        skipped[path] = (
                            "It is a link that leaves the vault, so what it leads to was not read."
                        )
                    elif entry := _entry(path, item.stat()):
                        yield entry
                except PermissionError:
                    skipped[path] = _CLOSED
                except OSError:  # It went away, or is a link to nothing.
                    continue

    def children(self, folder: str = "") -> list[str]:
        with self._explained("list", folder), suppress(*_ABSENT):
            return sorted(map(from_disk, os.listdir(self._locate(folder) if folder else self.location)))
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
                posix.copy_identity(target, staged)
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
            if os.path.islink(link := on_disk(self.location, path)):  # What it leads to is somebody's note.
                os.unlink(link)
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
        self.put_stream(path, io.BytesIO(data))

    def put_stream(self, path: str, file: "SupportsRead[bytes]") -> None:
        with self._explained("write", path), self._staged(file) as staged:
            target = self._locate(path)
            posix.make_folders(os.path.dirname(target))
            os.rename(staged, target)
            posix.sync_folder(os.path.dirname(target))

    def attributes(self) -> dict[str, "Attributes"]:
        from .attributes import read_folder

        return read_folder(self.location)

    def set_attributes(self, attributes: Mapping[str, "Attributes"]) -> None:
        from .attributes import write_folder

        with self._explained("set the dates and modes in", ""):
            write_folder(self.location, attributes)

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
            with suppress(OSError):  # Format 1 left it open, with the undo images of private notes.
                if os.stat(own := self._locate(INTERNAL)).st_mode & 0o077:
                    os.chmod(own, 0o700)
            for entry in self.walk(_SCRATCH):
                if time.time() - entry.modified > _ABANDONED_SECONDS:
                    self.discard(entry.path)
            for name in self.children(_ASIDE):
                aside = on_disk(self.location, f"{_ASIDE}/{name}")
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
        real = os.path.realpath(on_disk(self.location, check_path(path)))
        if not real.startswith(self._inside):
            raise BadInput(f"{path} leads out of the vault through a link. Move the file into the vault.")
        return real

    def _aside(self, path: str, before: str, after: str) -> str:
        """A name that records the two contents which are safe to delete, so a crash needs no other record."""
        posix.make_folders(folder := self._locate(_ASIDE))
        name = os.path.basename(path).encode("utf-8", "replace")[-150:].decode("utf-8", "ignore")
        return on_disk(folder, f"{before[:24]}.{after[:24]}.{random_id()}.{name}")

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
        """Replace a file by two renames.

        Without an atomic exchange the file is briefly absent, and whoever saves then wins.
        """
        target, old = self._locate(path), self._aside(path, expected, expected)
        self.put(_SWAPPING, f"{from_disk(os.path.basename(old))}/{path}".encode(errors="surrogateescape"))
        os.rename(target, old)
        swapped = posix.move_if_absent(staged, target)
        self.discard(_SWAPPING)
        self._release(old)
        return swapped

    def _undo_half_a_swap(self) -> None:
        if record := self.read(_SWAPPING):
            name, _, path = record.decode(errors="surrogateescape").partition("/")
            with suppress(FileNotFoundError):
                posix.move_if_absent(self._locate(f"{_ASIDE}/{name}"), self._locate(path))
            self.discard(_SWAPPING)

    @contextmanager
    def _staged(self, data: "bytes | SupportsRead[bytes]") -> Iterator[str]:
        if not os.path.isdir(self.location):
            raise Unavailable(f"{self.location} is gone. Put it back, or mount its drive, and try again.")
        if not os.path.isdir(folder := self._locate(_SCRATCH)):
            posix.make_folders(os.path.dirname(folder), 0o700)
            posix.make_folders(folder)
        staged = f"{folder}/{random_id()}"
        try:
            with open(staged, "xb") as file:
                source = io.BytesIO(data) if isinstance(data, bytes) else data
                while chunk := source.read(1 << 20):
                    file.write(chunk)
                file.flush()
                posix.sync(file.fileno())
            yield staged
        finally:
            with suppress(FileNotFoundError):
                os.unlink(staged)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Lock the folder, so that exactly one of our own conditional writers wins a race."""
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


@contextmanager
def _opened(path: str) -> Iterator[BinaryIO | None]:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # A named pipe must not hang us.
    except _ABSENT:
        descriptor = None
    if descriptor is not None and not stat.S_ISREG(os.fstat(descriptor).st_mode):
        descriptor = os.close(descriptor)
    with nullcontext() if descriptor is None else open(descriptor, "rb") as file:
        yield file


def _read(path: str) -> bytes | None:
    with _opened(path) as file:
        return None if file is None else file.read()


def _has_hash(path: str, expected: str) -> bool:
    return (data := _read(path)) is not None and digest(data) == expected


def _entry(path: str, status: os.stat_result) -> Entry | None:
    if not stat.S_ISREG(status.st_mode):
        return None
    # The change time catches an edit whose tool restored the size and the modification time.
    return Entry(path, status.st_size, status.st_mtime, f"{status.st_size}-{status.st_ctime_ns}")
