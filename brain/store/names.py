"""File names are UTF-8, as the notes are, also where the locale says otherwise."""

import os
import sys
from contextlib import suppress

_LOCALE_IS_UTF8 = sys.getfilesystemencoding() == "utf-8"


def from_disk(name: str) -> str:
    """A name as the system gave it. One that is not UTF-8 keeps the locale's reading."""
    if not _LOCALE_IS_UTF8:
        with suppress(UnicodeError):
            return os.fsencode(name).decode()
    return name


def on_disk(root: str, path: str) -> str:
    """Where the system finds a path of the vault."""
    if _LOCALE_IS_UTF8:
        return os.path.join(root, path)
    for name in path.split("/"):
        as_utf8 = os.path.join(root, os.fsdecode(name.encode("utf-8", "surrogateescape")))
        as_locale = os.path.join(root, name)
        root = as_locale if not os.path.lexists(as_utf8) and os.path.lexists(as_locale) else as_utf8
    return root
