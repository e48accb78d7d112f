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
from .capture_file import details, from_details
from .repeats import edited_among, forgotten_mark

SUFFIX = ".jsonl"
_LOCATION = "location"
_LAST = "last"
_RECENT_BYTES = 256 * 1024
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def keep(vault: Vault, captures: Iterable[Capture], *, new: bool = False, last: str | None = None) -> None:
    """Copy those that have no copy; `new` ones have none. `last` is the latest one's path in the vault.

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
                held = () if new else set(ids_in(_read(f"{folder}/{name}")))
                _write(
                    f"{folder}/{name}", b"".join(_line(item) for item in items if item.id not in held), "ab"
                )
            if last:
                _write(f"{folder}/{_LAST}", last.encode(), "wb")
    except OSError as error:
        if error.errno in _FULL:
            raise Unavailable(
                f"Cannot write to {state_root()}: the disk is full. Free some space and try again."
            ) from error


def store(vault: Vault) -> FolderStore:
    try:
        return FolderStore(_folder(vault))
    except OSError as error:
        raise Unavailable(f"Cannot use {error.filename}: {error.strerror}. Check that folder.") from error


def last_path(vault: Vault) -> str:
    """Where this machine's latest capture was put, unless `clear_last` has been called since."""
    return _read(f"{_root(vault)}/{short_id(vault.location)}/{_LAST}").decode("utf-8", "replace")


def clear_last(vault: Vault) -> None:
    store(vault).discard(_LAST)


def recent(vault: Vault, repeat: Capture) -> Iterator[Capture]:
    """The latest captures of the day on which `repeat` occurred, newest first."""
    with suppress(OSError), open(f"{_folder(vault)}/{_day_file(repeat.occurred)}", "rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - _RECENT_BYTES))
        yield from filter(None, map(_parse, reversed(file.read().split(b"\n"))))


def ids_in(data: bytes) -> list[str]:
    return [name for line in data.split(b"\n") if (name := _id_on(line))]


def load(vault: Vault, name: str, ids: Collection[str]) -> list[Capture]:
    """From the day file `name`."""
    lines = (line for line in _read(f"{_folder(vault)}/{name}").split(b"\n") if _id_on(line) in ids)
    return list({item.id: item for item in map(_parse, lines) if item}.values())


def find(vault: Vault, identity: str) -> Capture | None:
    """Among the copies for any path that the vault has had."""
    lines = (line for _, path in _every_file(vault) for line in _read(path).split(b"\n"))
    return next(filter(None, (_parse(line) for line in lines if _id_on(line) == identity)), None)


def drop(vault: Vault, name: str, ids: Collection[str]) -> None:
    """From the day file `name`."""
    _drop(folder := _folder(vault), f"{folder}/{name}", ids)


def forget(vault: Vault, capture: Capture) -> None:
    """Mark it as forgotten, and remove its copies and its unedited original's. The caller holds the vault lock."""
    ledger.record(vault.store, dict.fromkeys((capture.id, forgotten_mark(capture)), ledger.FORGOTTEN))
    for folder, path in _every_file(vault):
        held = ids_in(_read(path))
        if gone := {capture.id}.intersection(held) | edited_among(held, [capture.id]):
            _drop(folder, path, gone)


def _drop(folder: str, path: str, ids: Collection[str]) -> None:
    with _locked(folder, fcntl.LOCK_EX):
        kept = [line for line in _read(path).split(b"\n") if (name := _id_on(line)) and name not in ids]
        if kept:
            FolderStore(folder).put(os.path.basename(path), b"".join(b"\n" + line for line in kept))
        else:
            FolderStore(folder).discard(os.path.basename(path))


def _folder(vault: Vault) -> str:
    """A second copy of the vault has its own. A vault that was moved takes along the one of its old path."""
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


def _every_file(vault: Vault) -> Iterator[tuple[str, str]]:
    for folder, _, names in os.walk(_root(vault)):
        yield from ((folder, f"{folder}/{name}") for name in names if name.endswith(SUFFIX))


def _day_file(moment: datetime) -> str:
    return moment.date().isoformat() + SUFFIX


def _line(capture: Capture) -> bytes:
    """The line break comes first, so a line that a full disk cut short spoils no other."""
    return b"\n" + json.dumps([capture.id, capture.text, details(capture)], ensure_ascii=False).encode()


def _id_on(line: bytes) -> str | None:
    whole = line.startswith(b'["') and line.endswith(b"}]")
    return line[2 : line.find(b'"', 2)].decode("utf-8", "replace") if whole else None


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
