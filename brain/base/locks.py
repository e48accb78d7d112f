"""Locks between processes and threads. The kernel frees one when its holder dies, so none expires by age."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ...schemas.errors import Unavailable
from .progress import beat


class Busy(Unavailable):
    """Someone else held the lock for the whole wait."""


@contextmanager
def file_lock(path: str, purpose: str, *, wait: float = 60) -> Iterator[None]:
    """Hold the lock at `path`. `purpose` ("committing a change") is what others are told while they wait."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise Unavailable(f"Cannot open the lock {path}: {error.strerror}. Check that folder.") from error
    try:
        deadline, pause = time.monotonic() + wait, 0.002
        while not _try_lock(descriptor):
            if time.monotonic() >= deadline:
                holder = os.pread(descriptor, 300, 0).decode("utf-8", "replace").strip() or "Another process"
                raise Busy(f"{holder}, and holds {path}. Try again when it has finished.")
            beat()  # The wait has its own deadline.
            time.sleep(pause)
            pause = min(pause * 2, 0.05)
        with suppress(OSError):  # On a full disk the lock still works, without the name.
            os.pwrite(descriptor, f"Process {os.getpid()} is {purpose}".encode().ljust(300), 0)
        yield
    finally:
        os.close(descriptor)


def is_held(path: str) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return False
    try:
        return not _try_lock(descriptor, fcntl.LOCK_SH)
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, mode: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
