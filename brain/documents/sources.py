"""Source notes in the vault: where one goes, and how it is found and read back."""

import posixpath
import textwrap

from ...schemas.documents import Document, Figure, IngestOutcome
from ..base.ids import note_id, short_id
from ..markdown import Note, parse_text, safe_name
from ..pages.source_note import outline
from ..pages.waking import whole_text
from ..text.encoding import unix_lines
from ..text.front_matter import split_front_matter
from ..vault import Vault
from .workspace import Workspace

UNREAD = "Unread"
"""The folder among the sources that keeps refused files."""

_LONGEST_NAME = 80  # it stands twice in the path, and Windows allows 260 characters


def source_id(hash: str) -> str:
    return note_id("source", hash)


def head_of(path: str, text: str) -> Note:
    return parse_text(path, split_front_matter(text)[0])


def body_hash(body: str) -> str:
    """Kept as a property, it tells our own text from a person's edit of it."""
    return short_id(unix_lines(body).strip())


def original_of(vault: Vault, path: str, head: Note) -> str | None:
    """The link may have been shortened by Obsidian, or left behind by a move of the folder."""
    target = (head.value("file") or "").strip("[]").partition("|")[0]
    places = (posixpath.join(posixpath.dirname(path), posixpath.basename(target)), target)
    return next((place for place in places if target and vault.store.stat(place)), None)


def find_note(vault: Vault, hash: str) -> str | None:
    """The note of a document that has been ingested, wherever it has been moved."""
    if not (record := Workspace(vault, hash).record) or not record.note:
        return None
    id = record.copy_of or source_id(hash)
    if _has_id(vault, record.note, id):
        return record.note
    from ..search import open_index

    cards = open_index(vault).notes(having={"id": id})
    return next((card.path for card in cards if card.kind != "archive"), None)


def plain_place(vault: Vault, title: str) -> str:
    return f"{vault.layout.sources}/{_short_name(title)}/{_short_name(title)}.md"


def _short_name(title: str) -> str:
    return safe_name(textwrap.wrap(safe_name(title), _LONGEST_NAME)[0])


def place_for(vault: Vault, title: str, hash: str) -> str:
    """A second document with the same title gets part of its hash in its name."""
    names = vault.store.children(vault.layout.sources)
    taken = {name.casefold() for name in (*names, UNREAD)}
    short = _short_name(title)
    for name in (short, f"{short} ({hash[:6]})"):
        path = f"{vault.layout.sources}/{name}/{name}.md"
        reusable = name in names and name != UNREAD and _only_ours(vault, posixpath.dirname(path), hash)
        if name.casefold() not in taken or reusable or _has_id(vault, path, source_id(hash)):
            return path
    return f"{vault.layout.sources}/{short} ({hash[:16]})/{short} ({hash[:16]}).md"


def _only_ours(vault: Vault, folder: str, hash: str) -> bool:
    """Whether the folder is empty, or is what deleting this document's note left behind."""
    record = Workspace(vault, hash).record
    paths = [entry.path for entry in vault.store.walk(folder)]
    left_behind = (
        record is not None and record.original in paths and not any(path.endswith(".md") for path in paths)
    )
    return left_behind or (not paths and vault.store.stat(folder) is None)


def _has_id(vault: Vault, path: str, id: str) -> bool:
    return (text := vault.text(path)) is not None and head_of(path, text).value("id") == id


def document_of(vault: Vault, source: str, outcome: IngestOutcome) -> Document:
    document = Document(source=source, **outcome.model_dump())
    if not outcome.note or (text := whole_text(vault, outcome.note)) is None:
        return document
    head, found = head_of(outcome.note, text), outline(outcome.note, text)
    numbered = any(figure.label for figure in found.figures)
    for block in found.figures:
        figure = Figure(
            label=block.label or None,
            page=block.page,
            bbox=block.bbox,
            caption=block.caption,
            image=block.image,
            text=block.text,
            description=block.description or None,
        )
        (document.pictures if numbered and not block.label else document.figures).append(figure)
    document.title, document.original = head.value("title"), original_of(vault, outcome.note, head)
    document.pages = len(found.page_starts) or None
    return document
