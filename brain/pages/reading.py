"""Finding the note, section or block that a caller means."""

import posixpath
from difflib import get_close_matches
from typing import NamedTuple

from ...schemas.errors import BadInput, NotFound
from ...schemas.notes import Page
from ..base.ids import digest
from ..markdown import LinkResolver, Note, find_heading, parse_note, split_lines
from ..store import check_path
from ..store.names import from_disk, on_disk
from ..text.tokens import estimate_tokens
from ..vault.captures import inbox, ledger
from ..vault.captures.capture_file import render_capture
from ..vault.layout import is_markdown
from ..vault.vault import Vault


class Found(NamedTuple):
    path: str
    data: bytes
    part: str | None


def relative_path(vault: Vault, path: str) -> str:
    """A path as callers write it, which may be absolute or start with `./`, as a path in the vault."""
    if vault.store.root and path.startswith(vault.store.root + "/"):
        path = path[len(vault.store.root) + 1 :]
    return check_path(path.removeprefix("./"))


def locate(vault: Vault, reference: str, agent: str | None) -> Found:
    """Find the file and the part that a reference names.

    `reference` is a path, a note's name, a capture's id, or a link as we cite them: [[path#part|label]].
    """
    reference = reference.strip()
    if reference.lstrip("!").startswith("[[") and reference.endswith("]]"):
        reference = reference.lstrip("!")[2:-2].partition("|")[0]
    name, _, part = reference.partition("#")
    found = _exactly(vault, reference, None) or _exactly(vault, name, part or None) or _by_id(vault, name)
    found = found or _by_name(vault, name, part or None, agent)
    check_access(vault, found.path, agent)
    return found


def check_access(vault: Vault, path: str, agent: str | None) -> None:
    for spelling in {path, behind_links(vault, path)}:
        if vault.layout.kind_of(spelling) == "internal":
            raise BadInput(f"{path} is a settings or bookkeeping file, not a note. Open it in an editor.")
        if not vault.layout.readable_by(agent, spelling):
            raise BadInput(f"{path} is another agent's own page. Use your own, or the shared pages.")


def read_page(vault: Vault, reference: str, *, agent: str | None = None, section: str | None = None) -> Page:
    path, data, part = locate(vault, reference, agent)
    note = parse_note(path, data)
    if note.skipped or not (is_markdown(path) or path.lower().endswith(".txt")):
        cause = note.warnings[0] if note.skipped else f"{path} is not a note"
        raise BadInput(f"{cause.rstrip('.')}. Open the file itself, or `nightclerk ingest` it.")
    lines = _lines_of(note, section or part)
    text = note.text if lines is None else "".join(split_lines(note.text)[lines[0] - 1 : lines[1]])
    return Page(
        path=path,
        hash=digest(data),
        title=note.title,
        text=text,
        lines=lines,
        tokens=estimate_tokens(text),
        properties=note.properties,
        warnings=note.warnings,
    )


def _lines_of(note: Note, part: str | None) -> tuple[int, int] | None:
    if not part:
        return None
    if not part.startswith("^"):
        heading = find_heading(note.headings, part)
        return heading.line, heading.end
    if part[1:] not in note.block_ids:
        raise NotFound(f"{note.path} has no block {part}. Read the whole note, or search for its words.")
    return note.block_ids[part[1:]]


def _exactly(vault: Vault, name: str, part: str | None) -> Found | None:
    if "#" in name and ("//" in name or name.endswith("/")):  # That belongs to the heading, not to a path.
        return None
    path = relative_path(vault, name)
    for spelling in (path, f"{path}.md"):
        if (data := vault.store.read(spelling)) is not None:
            return Found(spelling, data, part)
    return None


def _by_id(vault: Vault, name: str) -> Found | None:
    """Search gives a capture's inbox path, and it may have been filed since."""
    identity = name.removeprefix(f"{vault.layout.inbox}/").removesuffix(".md")
    if "/" in identity:
        return None
    if page := ledger.look_up(vault.store, [identity]).get(identity):
        return _exactly(vault, page, f"^{identity}")
    unsent = (item for item in inbox.in_outbox(vault) if item.capture.id == identity)
    found = (Found(item.path, render_capture(item.capture), None) for item in unsent)
    return _exactly(vault, f"{vault.layout.inbox}/{identity}", None) or next(found, None)


def _by_name(vault: Vault, name: str, part: str | None, agent: str | None) -> Found:
    paths = [entry.path for entry in vault.store.walk() if vault.layout.readable_by(agent, entry.path)]
    if (path := LinkResolver(paths).resolve(name)) and (found := _exactly(vault, path, part)):
        return found
    by_name = {posixpath.basename(path).casefold().removesuffix(".md"): path for path in paths}
    near = get_close_matches(
        posixpath.basename(name).casefold().removesuffix(".md"), by_name, n=3, cutoff=0.7
    )
    advice = f"Did you mean {' or '.join(by_name[key] for key in near)}?" if near else "Search for its words."
    raise NotFound(f"There is no note {name}. {advice}")


def behind_links(vault: Vault, path: str) -> str:
    if vault.store.root is None:
        return path
    real = from_disk(posixpath.relpath(posixpath.realpath(on_disk(vault.store.root, path)), vault.store.root))
    return path if real.startswith("../") else real  # The store itself refuses what leaves the vault.
