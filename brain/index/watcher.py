"""Tells which files of a folder have changed, up to this very moment. Linux only.

The kernel queues an event before the write that caused it returns, so reading the queue misses nothing.
watchfiles hands events over from a thread, a little late, and can drop one that arrives as it is asked.
"""

import ctypes
import errno
import os
import struct
import sys
import weakref
from collections.abc import Iterator

from ..store.names import from_disk, on_disk

_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVED_FROM, _MOVED_TO = 0x2, 0x4, 0x8, 0x40, 0x80
_CREATE, _DELETE, _DELETE_SELF, _MOVE_SELF = 0x100, 0x200, 0x400, 0x800
_OVERFLOW, _IGNORED, _IS_FOLDER = 0x4000, 0x8000, 0x40000000
_OF_FILES = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVED_FROM | _MOVED_TO | _CREATE | _DELETE
_HEADER = struct.Struct("iIII")


class Watcher:
    def __init__(self, root: str) -> None:
        """Raises `OSError` where the system cannot watch the folder."""
        if sys.platform != "linux":
            raise OSError(errno.ENOSYS, "inotify is not available")
        self._root = root
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._queue: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self._queue < 0:
            raise OSError(ctypes.get_errno(), "inotify is not available")
        weakref.finalize(self, os.close, self._queue)
        self._prefixes: dict[int, str] = {}
        self._watch("")

    def changed(self) -> set[str] | None:
        """The paths of files and folders changed since the last call, or None where that is not known.

        A folder is watched by the time it is reported, so listing it afterwards leaves no gap.
        """
        paths: set[str] = set()
        try:
            for watch, mask, name in self._events():
                prefix = self._prefixes.get(watch)
                if mask & _OVERFLOW or (prefix == "" and not name and not mask & _ATTRIB):
                    return None
                if mask & _IGNORED:
                    self._prefixes.pop(watch, None)
                elif prefix is not None and name and not name.startswith("."):
                    paths.add(prefix + name)
                    if mask & _IS_FOLDER and mask & (_CREATE | _MOVED_TO | _ATTRIB):
                        self._watch(f"{prefix}{name}/")
        except OSError:
            return None
        return paths

    def _events(self) -> Iterator[tuple[int, int, str]]:
        for _ in range(64):
            try:
                data = os.read(self._queue, 65536)
            except BlockingIOError:
                return
            at = 0
            while at < len(data):
                watch, mask, _, length = _HEADER.unpack_from(data, at)
                at += _HEADER.size + length
                yield watch, mask, from_disk(os.fsdecode(data[at - length : at].rstrip(b"\0")))
        raise OSError(errno.EOVERFLOW, "changes come faster than they can be read")

    def _watch(self, top: str) -> None:
        """Watch a folder and those below it. One that was moved keeps its number, and gets its new path."""
        pending = [top]
        while pending:
            folder = on_disk(self._root, prefix := pending.pop())
            mask = _OF_FILES | (0 if prefix else _DELETE_SELF | _MOVE_SELF)
            try:
                if (watch := self._libc.inotify_add_watch(self._queue, os.fsencode(folder), mask)) < 0:
                    raise OSError(ctypes.get_errno(), f"cannot watch {folder}")
                self._prefixes[watch] = prefix
                with os.scandir(folder) as items:
                    below = [from_disk(item.name) for item in items if item.is_dir(follow_symlinks=False)]
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                if not prefix:
                    raise
                continue
            pending += [f"{prefix}{name}/" for name in below if not name.startswith(".")]
