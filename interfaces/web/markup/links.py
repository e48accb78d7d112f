"""The HTML of links, citations and pictures. Nothing here loads from another host."""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import unquote

from markupsafe import Markup

from ....brain.markdown import stem
from ....brain.text.links import link_parts
from ..urls import file_url, note_url
from .references import References

PICTURES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".avif": "image/avif",
    ".bmp": "image/bmp",
}
"""SVG is not among them: it is a document, and can hold a script."""
_CITATION = Markup(
    '<span class="cite"><a href="{}" class="{}">{}</a>'
    '<span class="source" role="note"><q>{}</q> <small>{}</small></span></span>'
)
_SIZE = re.compile(r"(?:^|\|) *([0-9]{1,4})(?:x([0-9]{1,4}))? *$")
_OUTWARD = re.compile(r"(?i)https?://|mailto:")
_NOT_LOCAL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")


def suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


class Links(NamedTuple):
    references: References
    source: str
    """The note that the links stand in."""
    within: tuple[str, ...] = ()
    """The embeds that led here, outermost first."""

    def wikilink(self, inside: str, *, embed: bool) -> Markup:
        target, part, label = link_parts(inside.replace("\\|", "|"))
        path = self.references.resolve(target, self.source)
        if embed and path and suffix(path) in PICTURES:
            return _picture(path, label)
        label = label or " › ".join(filter(None, [target and stem(target), part.lstrip("^")]))
        if path is None:
            return Markup('<span class="broken" title="There is no such note">{}</span>').format(label)
        href = note_url(path, at=part)
        if not (part and (quotation := self.references.quotation(path, part))):
            return Markup('<a href="{}">{}</a>').format(href, label)
        return _CITATION.format(href, "chip" if part.startswith("^") else "", label, *quotation)

    def opening(self, address: str) -> Markup:
        """The start tag for a Markdown link. It has no `href` if it leads nowhere that is safe."""
        if _OUTWARD.match(address):
            return Markup('<a href="{}" class="outward" rel="noreferrer">').format(address)
        if path := self._local(address):
            return Markup('<a href="{}">').format(note_url(path, at=unquote(address.partition("#")[2])))
        return Markup('<a class="broken" title="This link is not followed: {}">').format(
            unquote(address)[:200]
        )

    def picture(self, address: str, description: str) -> Markup:
        if (path := self._local(address)) and suffix(path) in PICTURES:
            return _picture(path, description)
        name = description or unquote(address)[:80]
        return Markup('<span class="unloaded">Picture not loaded: {}{}</a></span>').format(
            self.opening(address), name
        )

    def _local(self, address: str) -> str | None:
        target = unquote(address.partition("#")[0])
        return None if _NOT_LOCAL.match(address) else self.references.resolve(target, self.source)


def _picture(path: str, description: str) -> Markup:
    """A description may end in a width, as in `Plan|120` or `120x80`."""
    size = Markup()
    if given := _SIZE.search(description):
        description = description[: given.start()]
        size = Markup(f' width="{given[1]}"' + (f' height="{given[2]}"' if given[2] else ""))
    tag = Markup('<img src="{}" alt="{}"{} loading="lazy">')
    return tag.format(file_url(path), description or stem(path), size)
