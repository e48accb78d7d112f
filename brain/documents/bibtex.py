"""BibTeX for a source, from the properties of its note."""

import re
import unicodedata
from collections.abc import Container, Iterable
from itertools import count

from ...schemas.documents import BibEntry, Cited
from ...schemas.errors import BadInput, NotFound
from ..markdown import Note
from ..pages.reading import read_page
from ..pages.source_links import source_name, surname_of
from ..search import open_index
from ..vault import Vault
from ..vault.scope import Scope
from .sources import head_of
from .submitting import is_url

_SPECIAL = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
# BibTeX counts braces even after a backslash.
_SPECIAL |= {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"} | {sign: f"\\{sign}" for sign in "&%$#_"}
_MEETING = re.compile(r"(?i)proceedings|conference|workshop|symposium|\bICLR\b")


def cite(vault: Vault, names: Iterable[str], agent: str | None) -> Cited:
    """One entry for each source, however often it is named."""
    entries, keys = list[BibEntry](), set[str]()
    for path in dict.fromkeys(_path_of(vault, name.rstrip("/"), agent) for name in names):
        note = head_of(path, vault.text(path) or "")
        if note.value("type") != "source" and not note.values("authors"):
            raise BadInput(f"{path} is not a source and has no `authors`, so there is nothing to cite.")
        keys.add(key := _key_for(note, keys))
        entries.append(BibEntry(path=path, bibtex=_entry_for(note, key)))
    return Cited(entries=entries)


def _path_of(vault: Vault, name: str, agent: str | None) -> str:
    folder, _, title = name.partition("/")
    if folder == vault.layout.sources and "/" not in title and vault.store.stat(f"{name}/{title}.md"):
        name = f"{name}/{title}.md"
    try:
        return read_page(vault, name, agent=agent).path
    except NotFound:
        if (called := _source_called(vault, name)) is None:
            raise
        return read_page(vault, called, agent=agent).path


def _source_called(vault: Vault, name: str) -> str | None:
    """The path of the only source with this title, or that lines cite by this name, such as `Blei et al. 2003`."""
    found = [
        card.path
        for card in open_index(vault).notes(Scope(kinds=("source",)))
        if name.casefold() in (card.title.casefold(), source_name(card.title, card.values).casefold())
    ]
    return found[0] if len(found) == 1 else None


def _key_for(note: Note, taken: Container[str]) -> str:
    """Such as `blei2003latent`."""
    words = map(_ascii, re.findall(r"\w+", note.value("title") or note.title))
    first_word = next((word for word in words if len(word) > 3), "")
    surname = surname_of(next(iter(note.values("authors")), ""))
    key = _ascii(surname + (note.value("year") or "") + first_word) or "source"
    return next(free for n in count(1) if (free := key if n == 1 else f"{key}-{n}") not in taken)


def _entry_for(note: Note, key: str) -> str:
    venue, source = note.value("venue") or "", note.value("source") or ""
    kind, place = ("inproceedings", "booktitle") if _MEETING.search(venue) else ("article", "journal")
    if venue in ("", "arXiv"):
        kind, place = "misc", "howpublished"
    fields = {
        "author": " and ".join(map(_name, note.values("authors"))),
        "title": f"{{{_escaped(note.value('title') or note.title)}}}",  # the second braces keep its capitals
        place: _escaped(venue),
        "year": _escaped(note.value("year") or ""),
        "doi": re.sub(r"[{}\\\s]", "", note.value("doi") or ""),
        "url": re.sub(r"[{}\\\s]", "", source) if is_url(source) else "",
    }
    lines = [f"  {name} = {{{value}}}," for name, value in fields.items() if value]
    return "\n".join([f"@{kind}{{{key},", *lines, "}"])


def _name(author: str) -> str:
    """The name of a body is kept in one piece."""
    text = _escaped(author.strip("[]").rpartition("|")[2])
    return f"{{{text}}}" if re.search(r"(?i) and |,.*,|consortium|group|collaboration", text) else text


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_SPECIAL))


def _ascii(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", text).lower())
