"""The parts of a zipped document (Office or EPUB), and the links between them."""

import posixpath
import zipfile
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from ..content import Content, Images, Passage, Picture
from ..escaping import escape
from ..limits import MAX_LINKED_PICTURE_BYTES, Unreadable
from .markup import captioned
from .pictures import join_panels

Element = Any


class Link(NamedTuple):
    kind: str
    """The last word of its type: "image", "chart", "notesSlide"."""
    target: str


def parse_xml(data: bytes) -> Element:
    return etree.fromstring(
        data, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    )


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str:
    """By its local name, since strict and transitional Office files differ in their namespaces."""
    values = [] if element is None else [v for key, v in element.items() if key.rpartition("}")[2] == name]
    return values[-1] if values else ""


def words_of(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def beside(part: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(target))).lstrip("/")


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.images: Images = {}
        self._kept: dict[str, str | None] = {}

    @cached_property
    def _names(self) -> dict[str, str]:
        return {name.lower(): name for name in self.archive.namelist()}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._names

    def read(self, part: str) -> bytes:
        return self.archive.read(self._names[part.lower()])

    def xml(self, part: str) -> Element:
        return parse_xml(self.read(part))

    def links(self, part: str) -> dict[str, Link]:
        """A part's links to other parts, by id."""
        listing = posixpath.join(posixpath.dirname(part), "_rels", f"{posixpath.basename(part)}.rels")
        return {
            link.get("Id"): Link(link.get("Type", "").rpartition("/")[2], target)
            for link in (self.xml(listing) if listing in self else ())
            if (target := beside(part, link.get("Target", ""))) in self
        }

    def linked(self, part: str, *kinds: str) -> list[str]:
        return [link.target for link in self.links(part).values() if link.kind in kinds]

    def described(self) -> Content:
        """The title and authors that an Office file states."""
        stated = {
            name_of(item): words_of(item)
            for part in self.linked("", "core-properties")
            for item in self.xml(part)
        }
        names = map(str.strip, stated.get("creator", "").split(";"))
        authors = [name for name in names if name and not name.islower()]  # Not an account or a library.
        return Content(title=stated.get("title", ""), authors=authors)

    def picture(self, part: str, caption: str = "") -> Picture | Passage:
        """The picture, or a line that says that it is missing. An icon is a picture with no image."""
        if part not in self._kept:
            self._kept[part] = None
            if (
                part in self
                and self.archive.getinfo(self._names[part.lower()]).file_size < MAX_LINKED_PICTURE_BYTES
            ):
                self._kept[part] = kept_picture(self.read(part), self.images)
        if (image := self._kept[part]) is None:
            return not_read(f"a picture ({posixpath.basename(part)[:80] or 'linked'})", caption)
        return captioned(Picture(image=image, unread=True), caption)


def kept_picture(data: bytes, images: Images) -> str | None:
    """The image's name; empty for an icon, and None if it cannot be shown."""
    try:
        images.update(kept := join_panels([data]))
    except Unreadable:
        return None
    return next(iter(kept), "")


def not_read(what: str, caption: str = "") -> Passage:
    return Passage(text=escape(f"[Not read: {what}] {caption}"))
