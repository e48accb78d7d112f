"""Whether a new document is a source that the vault has: the same paper in another form, or a file's next edition."""

import posixpath
import re
import unicodedata
from typing import NamedTuple

from pydantic import BaseModel

from ..base.ids import short_id
from ..markdown import Note, set_property, wikilink
from ..pages.source_links import surname_of
from ..pages.source_note import embedded_files
from ..pages.waking import wake_into, whole_text
from ..text.front_matter import split_front_matter
from ..vault import Vault
from ..vault.changes.draft import Draft
from ..vault.layout import internal
from ..vault.records import load_record
from .content import Content
from .sources import find_note, head_of, original_of, plain_place

_KNOWN = internal("documents", "known.json")
_FULLER = 1.5  # times the words: the whole of a paper, where the note has its abstract


class _Known(BaseModel):
    """Each document's hash, by digests of its origin, its title and its DOI."""

    hashes: dict[str, str] = {}


class Earlier(NamedTuple):
    path: str
    stays: bool
    """If so the new document is only another copy of it. If not, the new one takes its place."""


def earlier_source(vault: Vault, content: Content, body: str, origin: str, *, titled: bool) -> Earlier | None:
    """`titled` is false where the title is only the file's name."""
    hashes = (load_record(vault, _KNOWN, _Known) or _Known()).hashes
    found = {
        kind: find_note(vault, hashes[key]) for kind, key in _keys(content, origin).items() if key in hashes
    }
    for path in dict.fromkeys(filter(None, [*found.values(), plain_place(vault, content.title)])):
        if (text := whole_text(vault, path)) is None or (head := head_of(path, text)).value(
            "type"
        ) != "source":
            continue
        if posixpath.dirname(original_of(vault, path, head) or "") != posixpath.dirname(path):
            continue
        old, new = _phrases(split_front_matter(text)[1]), _phrases(body)
        shared = len(old & new) / max(1, min(len(old), len(new)))
        same_title = titled and _letters(head.value("title") or "") == _letters(content.title)
        if _dois_differ(head.value("doi") or "", content.paper.doi):
            continue
        if path == found.get("origin") and (same_title or shared > 0.4):
            return Earlier(path, stays=False)
        if _is_same_paper(head, content, body, same_title, shared):
            return Earlier(path, stays=len(new) < _FULLER * len(old))
    return None


def remember(vault: Vault, hash: str, content: Content, origin: str) -> None:
    known = load_record(vault, _KNOWN, _Known) or _Known()
    if (hashes := known.hashes | dict.fromkeys(_keys(content, origin).values(), hash)) != known.hashes:
        vault.store.put(_KNOWN, _Known(hashes=hashes).model_dump_json().encode())


def archive_edition(draft: Draft, path: str) -> str:
    """Move a source's note, original and figures to the archive, and give the note's new path."""
    vault, folder = draft.vault, posixpath.dirname(path)
    wake_into(draft, path)
    text = draft.text(path) or ""
    head = head_of(path, text)
    name = f"{posixpath.basename(folder)} ({short_id(text)[:6]})"
    home = f"{vault.layout.archive}/{vault.layout.sources}/{name}"
    original = original_of(vault, path, head) or ""
    for file in (original, *embedded_files(path, text)):
        if (data := draft.read(file)) is not None:
            draft.read(moved := home + file.removeprefix(folder))
            draft.write(moved, data)
            draft.remove(file)
    text = set_property(text, "file", wikilink(home + original.removeprefix(folder)))
    draft.read(archived := f"{home}/{name}.md")
    draft.write(
        archived, set_property(set_property(text, "status", "superseded"), "replaced_by", wikilink(path))
    )
    return archived


def _keys(content: Content, origin: str) -> dict[str, str]:
    values = {"origin": origin, "doi": content.paper.doi.lower(), "title": _letters(content.title)}
    return {kind: short_id(kind, value) for kind, value in values.items() if value}


def _is_same_paper(head: Note, content: Content, body: str, same_title: bool, shared: float) -> bool:
    """A supplement shares its paper's DOI, and two reports may share a title, so one sign is never enough."""
    if content.paper.doi and content.paper.doi.lower() == (head.value("doi") or "").lower():
        return same_title or shared > 0.4
    is_paper = content.paper.venue or head.value("venue") or re.search(r"(?im)^\W*abstract\b", body[:5000])
    firsts = {_letters(surname_of(names[0])) for names in (content.authors, head.values("authors")) if names}
    return bool(is_paper) and same_title and len(firsts) == 1 and shared > 0.4


def _dois_differ(*dois: str) -> bool:
    """A preprint's DOI is not that of the paper that it became."""
    return len({doi.lower() for doi in dois if doi and not doi.startswith("10.48550/")}) > 1


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[^\W\d_]{2,}", text[:500_000].casefold())
    return set(zip(words, words[1:], words[2:], strict=False))
