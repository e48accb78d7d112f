"""Tells which files of a folder have changed, up to this very moment."""

import os
import time

from ..ids import random_id

_DEADLINE_SECONDS = 0.5
_MAX_EVENTS = 2000  # Past this the system may have dropped some.


class Watcher:
    """Events arrive a little late. So each question first makes an event of its own, outside the vault, and
    waits for it: whatever happened before has then arrived too."""

    def __init__(self, root: str, markers: str) -> None:
        """Raises `OSError` where the system cannot watch the folder."""
        # The public `watch` generator sleeps between batches, and cannot be asked what has arrived so far.
        from watchfiles._rust_notify import RustNotify

        self._root = os.path.join(root, "")
        self._marker = os.path.join(os.path.realpath(markers), random_id())
        self._notify = RustNotify([root, os.path.realpath(markers)], False, False, 0, True, True)
        self._asked = 0

    def changed(self) -> set[str] | None:
        """The paths of files and folders changed since the last call, or None where that is not known."""
        self._asked += 1
        marker = f"{self._marker}-{self._asked % 16}"  # Other watchers of this vault see these too, so few are used.
        seen: set[str] = set()
        try:
            os.close(os.open(marker, os.O_CREAT | os.O_WRONLY, 0o600))
            deadline, pause = time.monotonic() + _DEADLINE_SECONDS, 0
            while marker not in seen and time.monotonic() < deadline:
                events = self._notify.watch(1, pause, 1, None)
                if events == "signal":
                    raise KeyboardInterrupt
                seen.update(() if isinstance(events, str) else (path for _, path in events))
                pause = int(isinstance(events, str))
            os.unlink(marker)
        except (OSError, RuntimeError):
            return None
        paths = {path.removeprefix(self._root) for path in seen if path.startswith(self._root)}
        if marker not in seen or len(seen) > _MAX_EVENTS or "" in paths:
            return None
        return {path for path in paths if not path.startswith(".") and "/." not in path}
