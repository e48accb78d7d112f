"""Where an original lies in the archive. The name says whose it is, so the file itself need not."""

import re

from ..base.ids import digest
from ..vault.layout import Layout

_ARCHIVED = re.compile(r"(.+) \(original [0-9a-f]{8,64}\)(\.[^./]+)")
_LONGEST_STEM = 200  # bytes, of the 255 that a file system allows


def archive_path(layout: Layout, path: str, original: bytes, digits: int = 8) -> str:
    """Where an original goes: the same place for the same bytes from the same path, and for nothing else."""
    folder, slash, name = path.rpartition("/")
    stem, _, suffix = name.rpartition(".")
    stem = stem.encode()[:_LONGEST_STEM].decode(errors="ignore")
    return f"{layout.archive}/{folder}{slash}{stem} (original {digest(original)[:digits]}).{suffix}"


def live_path(layout: Layout, archived: str) -> str | None:
    """Where the note was when it was archived. None for a file that sleep did not put there."""
    named = _ARCHIVED.fullmatch(archived.removeprefix(layout.archive + "/"))
    return named[1] + named[2] if named and layout.kind_of(archived) == "archive" else None
