"""What a copy of a vault must carry beside the bytes: dates, modes, links and empty folders."""

import json
import os
import stat
from collections.abc import Mapping
from contextlib import suppress

from ..base.ids import short_id
from .base import INTERNAL, Attributes, Entry
from .names import from_disk, on_disk

KEPT_IN_A_BUCKET = f"{INTERNAL}/attributes.json"
"""S3 dates an object by its upload and has no modes, so those of copied files are kept in this one."""


def read_folder(root: str) -> dict[str, Attributes]:
    """Everything below `root` that can be listed. No link is followed."""
    found = {}
    for parent, folders, files in os.walk(root):
        for place in (os.path.join(parent, name) for name in (*folders, *files)):
            with suppress(OSError):  # It went away.
                found[_path(root, place)] = _read(root, place)
    return found


def links_in(root: str) -> list[str]:
    """The paths of the symbolic links outside dot folders."""
    links = []
    for parent, folders, files in os.walk(root):
        folders[:] = (name for name in folders if name[0] != ".")
        places = (os.path.join(parent, name) for name in (*folders, *files))
        links += (_path(root, place) for place in places if os.path.islink(place))
    return links


def write_folder(root: str, attributes: Mapping[str, Attributes]) -> None:
    """Make the links and folders, and set dates and modes: a folder's last, since its contents would change them."""
    for path, wanted in sorted(attributes.items(), reverse=True):
        place = on_disk(root, path)
        os.makedirs(place if wanted.kind == "folder" else os.path.dirname(place), exist_ok=True)
        if wanted.kind == "link":
            os.symlink(wanted.leads_to, place)
        elif wanted.mode is not None:
            with suppress(PermissionError):  # Some drives have no modes.
                os.chmod(place, wanted.mode & 0o777)
        os.utime(place, (wanted.modified, wanted.modified), follow_symlinks=False)


class BucketTable:
    """Dates and modes by the hash of each path, so that the table holds no words for `forget` to remove."""

    def __init__(self, data: bytes | None) -> None:
        self._rows: dict[str, tuple[str | None, int | None, float]] = {}
        with suppress(ValueError, TypeError, AttributeError):
            rows = json.loads(data or b"{}").items()
            self._rows = {key: (etag, mode and int(mode), float(at)) for key, (etag, mode, at) in rows}

    def dated(self, entry: Entry) -> Entry:
        """With the date that the file had before it was copied, unless it has changed since."""
        etag, _, modified = self._rows.get(short_id(entry.path), (None, None, 0.0))
        return entry._replace(modified=modified) if etag == entry.version else entry

    def of(self, entries: list[Entry]) -> dict[str, Attributes]:
        found = {}
        for entry in entries:
            mode = row[1] if (row := self._rows.get(short_id(entry.path))) else None
            found[entry.path] = Attributes("file", mode, entry.modified)
            folder = entry.path
            while (folder := folder.rpartition("/")[0]) and (row := self._rows.get(short_id(folder))):
                found[folder] = Attributes("folder", row[1], row[2])
        return found

    @staticmethod
    def render(attributes: Mapping[str, Attributes], etags: Mapping[str, str]) -> bytes:
        rows = {short_id(path): (etags.get(path), own.mode, own.modified) for path, own in attributes.items()}
        return json.dumps(rows, separators=(",", ":")).encode()


def _path(root: str, place: str) -> str:
    return "/".join(map(from_disk, os.path.relpath(place, root).split("/")))


def _read(root: str, place: str) -> Attributes:
    status = os.lstat(place)
    if stat.S_ISLNK(status.st_mode):
        target, real = os.readlink(place), os.path.realpath(place)
        if not (real + "/").startswith(root + "/"):
            target = real
        elif os.path.isabs(target):
            target = os.path.relpath(real, os.path.dirname(place))
        return Attributes("link", None, status.st_mtime, target)
    kind = "folder" if stat.S_ISDIR(status.st_mode) else "file" if stat.S_ISREG(status.st_mode) else "other"
    return Attributes(kind, stat.S_IMODE(status.st_mode), status.st_mtime)
