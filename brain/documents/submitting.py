"""From what a caller names (files, folders, URLs, source notes) to submissions that any worker can take up."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...schemas.documents import Submission
from ...schemas.errors import BadInput
from ..base.ids import short_id
from ..text.encoding import printable
from ..vault import Vault
from .addresses import keep_address
from .formats.links import is_page_resource, local_pictures
from .limits import MAX_LINKED_PICTURE_BYTES, Unreadable, check_size
from .paper_ids import address_of
from .sources import head_of, original_of
from .workspace import Workspace

_URL = re.compile(r"(?i)[a-z][a-z0-9+.-]+://")
_UNFINISHED = (".crdownload", ".part", ".partial", ".download", ".tmp", ".icloud", "~")
_CLUTTER = ("thumbs.db", "desktop.ini")


class Missing(Unreadable):
    """A slip in the request: there is no document to keep or to report."""


def is_url(source: str) -> bool:
    return bool(_URL.match(source))


def is_document(relative: str) -> bool:
    """Whether a file of this name should be ingested.

    False for what browsers, editors and file managers leave in a folder.
    """
    name = posixpath.basename(relative).lower()
    return not (
        name.startswith((".", "~$"))
        or name.endswith(_UNFINISHED)
        or name in _CLUTTER
        or is_page_resource(relative)
    )


def expand(vault: Vault, sources: Iterable[str]) -> Iterator[str]:
    """A folder stands for the documents below it, in order of name. An empty one stands for itself."""
    for source in sources:
        folder = os.path.expanduser(source)
        found = [] if is_url(source) or not os.path.isdir(folder) else list(_files_below(vault, folder))
        yield from found or [source]


def submission_for(vault: Vault, source: str, *, again: bool, author: str) -> Submission:
    """Puts a file's bytes in the store. Raises `Unreadable` if there are none to put."""
    if not os.path.lexists(source):
        source = address_of(source) or source
    if is_url(source):
        shown = keep_address(vault, origin := origin_of(source), printable(source))
        return Submission(name=shown, origin=origin, url=shown, again=again, author=author)
    path = Path(os.path.expanduser(source))
    if stored := _stored_original(vault, path):
        name, workspace = stored[0], Workspace.holding(vault, stored[1])
    else:
        name, workspace = (
            printable(path.name),
            hold(vault, path.name, _read(path), lambda link: _picture_beside(path, link)),
        )
    return Submission(name=name, hash=workspace.hash, origin=origin_of(source), again=again, author=author)


def hold(vault: Vault, name: str, data: bytes, beside: Callable[[str], bytes | None]) -> Workspace:
    """Store a document with the pictures that it links to. `beside` reads one by its path from the document."""
    workspace = Workspace.holding(vault, data)
    for link in local_pictures(name, data):
        if (picture := beside(link)) and len(picture) <= MAX_LINKED_PICTURE_BYTES:
            vault.store.put(workspace.linked_path(link), picture)
    return workspace


def origin_of(source: str) -> str:
    return short_id(source if is_url(source) else os.path.abspath(os.path.expanduser(source)))


def _files_below(vault: Vault, top: str) -> Iterator[str]:
    own = os.path.realpath(os.path.join(vault.store.root, vault.layout.sources)) if vault.store.root else None
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and os.path.realpath(os.path.join(folder, name)) != own
        )
        paths = (os.path.join(folder, name) for name in sorted(names))
        yield from (path for path in paths if is_document(Path(os.path.relpath(path, top)).as_posix()))


def _read(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise Unreadable("is a folder with no documents in it.")
        size = path.stat().st_size
        if not path.is_file():
            raise Unreadable("is not an ordinary file. Save its content to one, and ingest that.")
        check_size(size)
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise Missing(
            "does not exist. Check the path; a URL starts with https://, and a PubMed id with PMID:."
        ) from error
    except OSError as error:
        raise Unreadable(f"cannot be opened ({error.strerror}). Check its permissions.") from error


def _picture_beside(document: Path, link: str) -> bytes | None:
    with suppress(OSError):
        path = (document.parent / link).resolve()
        if (
            path.is_relative_to(document.parent.resolve())
            and path.is_file()
            and path.stat().st_size <= MAX_LINKED_PICTURE_BYTES
        ):
            return path.read_bytes()
    return None


def _stored_original(vault: Vault, path: Path) -> tuple[str, bytes] | None:
    """If `path` names a source note or its folder, on disk or from the vault's root: its document's name and bytes."""
    root = vault.store.root
    with suppress(BadInput, OSError, ValueError):
        if not path.exists():
            relative = path.as_posix()
        elif root:
            relative = path.resolve().relative_to(os.path.realpath(root)).as_posix()
        else:
            return None
        for note in (relative, f"{relative}.md", f"{relative}/{path.name}.md"):
            if not note.endswith(".md") or (text := vault.text(note)) is None:
                continue
            head = head_of(note, text)
            original = original_of(vault, note, head) if head.value("type") == "source" else None
            if original and (data := vault.store.read(original)):
                name = head.value("source") or ""
                return posixpath.basename(original) if is_url(name) or not name else name, data
    return None
