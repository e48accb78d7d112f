"""This machine's copy of each capture, outside the vault, for when the vault goes back in time.

There is a file of JSON lines for each day. Appending takes a shared lock, and rewriting an exclusive one.
"""

import errno
import fcntl
import json
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from ....schemas.capture import Capture
from ....schemas.errors import Unavailable
from ...base.ids import short_id
from ...base.machine import state_root
from ...store import FolderStore
from ..layout import SETTINGS_FILE
from ..vault import Vault
from . import ledger
from .capture_file import details, from_details, parse_capture
from .repeats import arrival, edited_among, forgotten_mark, under_own_id

SUFFIX = ".jsonl"
_LOCATION = "location"
_LAST = "last"
PRIVATE = "private"
"""The folder with a copy of each private capture's file, at the path that it has in the vault."""
_RECENT_BYTES = 256 * 1024
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def keep(vault: Vault, captures: Iterable[Capture], *, new: bool = False) -> None:
    """Copy those that have no copy; `new` ones have none.

    A sandbox may forbid writing here, and the capture is then only in the vault.
    """
    days: dict[str, list[Capture]] = {}
    for capture in captures:
        days.setdefault(_day_file(capture.occurred), []).append(capture)
    if not days:
        return
    try:
        with _locked(folder := _folder(vault), fcntl.LOCK_SH):
            for name, items in days.items():
                held = () if new else set(map(_words_on, _lines(f"{folder}/{name}")))
                lines = (line for line in map(_line, items) if _words_on(line) not in held)
                _write(f"{folder}/{name}", b"".join(b"\n" + line for line in lines), "ab")
    except OSError as error:
        if error.errno in _FULL:
            raise Unavailable(
                f"Cannot write to {state_root()}: the disk is full. Free some space and try again."
            ) from error


def store(vault: Vault) -> FolderStore:
    """The folder of copies, as a store."""
    try:
        return FolderStore(_folder(vault))
    except OSError as error:
        raise Unavailable(f"Cannot use {error.filename}: {error.strerror}. Check that folder.") from error


def keep_private(vault: Vault, path: str) -> None:
    """Copy the file of a private capture, where this machine allows it."""
    with suppress(Unavailable):
        local, data = store(vault), vault.store.read(path)
        if data and data != local.read(f"{PRIVATE}/{path}"):
            local.put(f"{PRIVATE}/{path}", data)


def note_last(vault: Vault, path: str, capture: Capture) -> None:
    with suppress(OSError):
        _write(f"{_folder(vault)}/{_LAST}", f"{path}\n{arrival(capture)}".encode(), "wb")


def last(vault: Vault) -> tuple[str, str]:
    """The path and the `arrival` of this machine's latest capture. Both are empty after `clear_last`."""
    noted = _read(f"{_root(vault)}/{short_id(vault.location)}/{_LAST}").decode("utf-8", "replace")
    path, _, name = noted.partition("\n")
    return path, name


def clear_last(vault: Vault) -> None:
    store(vault).discard(_LAST)


def recent(vault: Vault, repeat: Capture) -> Iterator[Capture]:
    """The latest captures of the day on which `repeat` occurred, newest first."""
    with suppress(OSError), open(f"{_folder(vault)}/{_day_file(repeat.occurred)}", "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - _RECENT_BYTES))
        yield from filter(None, map(_parse, reversed(file.read().split(b"\n"))))


def arrivals_in(data: bytes) -> list[str]:
    return [arrival(item) for item in map(_parse, data.split(b"\n")) if item]


def load(vault: Vault, name: str) -> Iterator[Capture]:
    """The copies in the day file `name`."""
    return filter(None, map(_parse, _lines(f"{_folder(vault)}/{name}")))


def find(vault: Vault, identity: str) -> Capture | None:
    """The copy of a capture, for any path that the vault has had."""
    lines = (line for path in _every_file(vault) for line in _lines(path))
    return next(
        filter(None, (_parse(line) for line in lines if line.startswith(f'["{identity}"'.encode()))), None
    )


def drop(vault: Vault, name: str, arrivals: Collection[str]) -> None:
    """Remove copies from the day file `name`."""
    _drop(f"{_folder(vault)}/{name}", arrivals)


def forget(vault: Vault, capture: Capture) -> None:
    """Mark it as forgotten, and remove its copies, under any id that it had. The caller holds the vault lock."""
    ledger.record(vault.store, dict.fromkeys((capture.id, forgotten_mark(capture)), ledger.FORGOTTEN))
    for local in (FolderStore(f"{_root(vault)}/{name}") for name in FolderStore(_root(vault)).children()):
        for entry in list(local.walk(PRIVATE)):
            if (item := parse_capture(entry.path, local.read(entry.path) or b"", capture.captured)) is None:
                continue
            if item.id == capture.id or edited_among([item.id], [capture.id]):
                local.discard(entry.path)
    for path in _every_file(vault):
        related = (
            line for line in _lines(path) if capture.id.encode().startswith(line[2:54].partition(b'"')[0])
        )
        if gone := {
            arrival(item)
            for item in filter(None, map(_parse, related))
            if capture.id in (item.id, under_own_id(item).id) or edited_among([item.id], [capture.id])
        }:
            _drop(path, gone)


def _drop(path: str, arrivals: Collection[str]) -> None:
    """Lines that were cut short go too."""
    folder, name = os.path.split(path)
    with _locked(folder, fcntl.LOCK_EX):
        if kept := [
            line for line in _lines(path) if (item := _parse(line)) and arrival(item) not in arrivals
        ]:
            FolderStore(folder).put(name, b"".join(b"\n" + line for line in kept))
        else:
            FolderStore(folder).discard(name)


def _folder(vault: Vault) -> str:
    """The folder with the copies of this vault.

    A second copy of the vault has its own. A vault that was moved takes along the one of its old path.
    """
    root = _root(vault)
    if not os.path.isdir(own := f"{root}/{short_id(vault.location)}"):
        for folder in (state_root(), os.path.dirname(root), root):
            os.makedirs(folder, mode=0o700, exist_ok=True)
        for name in os.listdir(root):
            place = os.fsdecode(_read(f"{root}/{name}/{_LOCATION}"))
            if os.path.isabs(place) and not os.path.exists(f"{place}/{SETTINGS_FILE}"):
                with suppress(OSError):  # Another has been taken along.
                    os.rename(f"{root}/{name}", own)
        os.makedirs(own, mode=0o700, exist_ok=True)
        _write(f"{own}/{_LOCATION}", os.fsencode(vault.location), "wb")
    return own


def _root(vault: Vault) -> str:
    return os.path.join(state_root(), vault.id, "copies")


def _every_file(vault: Vault) -> Iterator[str]:
    for folder, _, names in os.walk(_root(vault)):
        yield from (f"{folder}/{name}" for name in names if name.endswith(SUFFIX))


def _day_file(moment: datetime) -> str:
    return moment.date().isoformat() + SUFFIX


def _line(capture: Capture) -> bytes:
    return json.dumps([capture.id, capture.text, details(capture)], ensure_ascii=False).encode()


def _lines(path: str) -> list[bytes]:
    """Each is written after its line break, so one that a full disk cut short spoils no other."""
    return [line for line in _read(path).split(b"\n") if line.endswith(b"}]")]


def _words_on(line: bytes) -> bytes:
    """Its id and its text."""
    return line.rpartition(b', {"agent"')[0]


def _parse(line: bytes) -> Capture | None:
    try:
        identity, text, fields = json.loads(line)
        return from_details(identity, text, fields, datetime.now(UTC))
    except (ValueError, TypeError, AttributeError):
        return None


def _read(path: str) -> bytes:
    with suppress(OSError), open(path, "rb") as file:
        return file.read()
    return b""


def _write(path: str, data: bytes, mode: str) -> None:
    if data:
        with open(path, mode, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)


@contextmanager
def _locked(folder: str, mode: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network shares cannot lock a folder.
            fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)
