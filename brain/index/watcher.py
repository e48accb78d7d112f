"""Tells which files of a folder have changed, up to this very moment. Linux only.

The kernel queues an event before the write that caused it returns, so reading the queue misses nothing.
watchfiles hands events over from a thread, a little late, and can drop one that arrives as it is asked.
"""

import errno
import os
import sys
import weakref

from ..store.names import from_disk, on_disk

if sys.platform == "linux":
    from inotify_simple import INotify, flags


class Watcher:
    def __init__(self, root: str) -> None:
        """Raises `OSError` where the system cannot watch the folder."""
        if sys.platform != "linux":
            raise OSError(errno.ENOSYS, "inotify is not available")
        self._root = root
        self._queue = INotify(nonblocking=True)
        weakref.finalize(self, self._queue.close)
        self._prefixes: dict[int, str] = {}
        self._watch("")

    def changed(self) -> set[str] | None:
        """The paths of files and folders changed since the last call, or None where that is not known.

        A folder is watched by the time it is reported, so listing it afterwards leaves no gap.
        """
        paths: set[str] = set()
        try:
            for watch, mask, _, name in self._queue.read(timeout=0):
                prefix, name = self._prefixes.get(watch), from_disk(name)
                if mask & flags.Q_OVERFLOW or (prefix == "" and not name and not mask & flags.ATTRIB):
                    return None
                if mask & flags.IGNORED:
                    self._prefixes.pop(watch, None)
                elif prefix is not None and name and not name.startswith("."):
                    paths.add(prefix + name)
                    if mask & flags.ISDIR and mask & (flags.CREATE | flags.MOVED_TO | flags.ATTRIB):
                        self._watch(f"{prefix}{name}/")
        except OSError:
            return None
        return paths

    def _watch(self, top: str) -> None:
        """Watch a folder and those below it. One that was moved keeps its number, and gets its new path."""
        writes = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE
        of_files = writes | flags.MOVED_FROM | flags.MOVED_TO | flags.CREATE | flags.DELETE
        pending = [top]
        while pending:
            folder = on_disk(self._root, prefix := pending.pop())
            mask = of_files | (0 if prefix else flags.DELETE_SELF | flags.MOVE_SELF)
            try:
                self._prefixes[self._queue.add_watch(folder, mask)] = prefix
                with os.scandir(folder) as items:
                    below = [from_disk(item.name) for item in items if item.is_dir(follow_symlinks=False)]
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                if not prefix:
                    raise
                continue
            pending += [f"{prefix}{name}/" for name in below if not name.startswith(".")]
