"""BibTeX for a source, from the properties of its note."""

import re
import unicodedata
from collections.abc import Container
from itertools import count

from ..markdown import Note
from ..pages.source_links import source_name
from ..search import open_index
from ..vault import Vault
from ..vault.scope import Scope
from .submitting import is_url

_SPECIAL = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
# BibTeX counts braces even after a backslash.
_SPECIAL |= {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"} | {sign: f"\\{sign}" for sign in "&%$#_"}
_MEETING = re.compile(r"(?i)proceedings|conference|workshop|symposium|\bICLR\b")


def source_called(vault: Vault, name: str) -> str | None:
    """The path of the only source with this title, or that lines cite by this name, such as `Blei et al. 2003`."""
    found = [
        card.path
        for card in open_index(vault).notes(Scope(kinds=("source",)))
        if name.casefold() in (card.title.casefold(), source_name(card.title, card.values).casefold())
    ]
    return found[0] if len(found) == 1 else None


def key_for(note: Note, taken: Container[str]) -> str:
    """Such as `blei2003latent`."""
    first = next(iter(note.values("authors")), "").partition(",")[0].split()[-1:]
    words = [_ascii(word) for word in re.findall(r"\w+", note.value("title") or note.title)]
    key = (
        _ascii("".join([*first, note.value("year") or "", next((w for w in words if len(w) > 3), "")]))
        or "source"
    )
    return next(free for n in count(1) if (free := key if n == 1 else f"{key}-{n}") not in taken)


def entry_for(note: Note, key: str) -> str:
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
