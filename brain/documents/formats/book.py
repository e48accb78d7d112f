"""An EPUB book, with each chapter under the name that its table of contents gives."""

import re
from functools import cache, partial

from lxml import html

from ...text.encoding import plain_text
from ..content import Content, Page, Paper, Passage, Picture
from ..escaping import escape
from ..limits import Unreadable, check_pages
from .markup import parse_html, read_markup, words_in
from .package import Element, Package, attribute, beside, not_read, words_of
from .styles import apply_styles

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")


def read_book(package: Package) -> Content:
    listing = attribute(package.xml("META-INF/container.xml").find(".//{*}rootfile"), "full-path")
    book = package.xml(listing)
    items = {item.get("id"): item for item in book.iter("{*}item")}
    chapters = [beside(listing, items[entry.get("idref")].get("href")) for entry in book.iter("{*}itemref")]
    check_pages(len(chapters))
    if "META-INF/encryption.xml" in package:  # Free books hide only their fonts in this way.
        locked = package.xml("META-INF/encryption.xml").iter("{*}CipherReference")
        if any(beside("", one.get("URI", "")) in chapters for one in locked):
            raise Unreadable("is locked by DRM. Ingest a copy that has none.")
    names = _contents(package, listing, list(items.values()))
    sheet = cache(lambda part: plain_text(package.read(part)) if part in package else "")

    def picture(chapter: str, link: str, caption: str) -> Picture | Passage:
        return package.picture(beside(chapter, link), caption)

    parts: list[Passage | Picture] = []
    for number, chapter in enumerate(chapters, 1):
        if chapter not in package:
            parts.append(not_read(f"chapter {number}, which is missing from the file"))
            continue
        root = _as_html(plain_text(package.read(chapter)))
        apply_styles(
            root, [sheet(beside(chapter, link)) for link in root.xpath("//link[@rel='stylesheet']/@href")]
        )
        headings = list(root.iter(*_HEADINGS))
        name = names.get(chapter) or (words_in(headings[0]) if headings else "")
        top, below = min((int(heading.tag[1]) for heading in headings), default=0), 3
        if (
            headings
            and words_in(headings[0]).casefold() in name.casefold()
            and headings[0].find(".//img") is None
        ):
            headings.pop(0).drop_tree()
            below = 2  # Its peers in the same file are chapters too, and not parts of it.
        for heading in headings:
            heading.tag = f"h{min(6, int(heading.tag[1]) - top + below)}"
        if name or not names:  # A file that the contents do not list carries on the chapter before it.
            parts.append(Passage(text=f"## {escape(name) or f'Chapter {number}'}"))
        parts += read_markup(root, partial(picture, chapter))
    year = re.match(r"\d{4}", words_of(book.find(".//{*}date")))
    return Content(
        title=words_of(book.find(".//{*}title")),
        authors=[words_of(name) for name in book.iter("{*}creator")],
        paper=Paper(year=year[0] if year and year[0] > "1000" else ""),
        pages=[Page(parts=parts)],
    )


def _as_html(xhtml: str) -> html.HtmlElement:
    """An HTML parser takes `<title/>` for a title that never ends."""
    closed = re.sub(r"<(title|script|style|a|span|div|p)\b([^<>]*)/>", r"<\1\2></\1>", xhtml)
    root = parse_html(closed if closed.strip() else "<p>")
    for image in root.iter("image"):
        image.tag = "img"
        image.set("src", image.get("xlink:href") or image.get("href", ""))
    return root


def _contents(package: Package, listing: str, items: list[Element]) -> dict[str, str]:
    """The name of each chapter's file, from the contents of EPUB 3 or of EPUB 2."""
    names: dict[str, str] = {}
    for item in items:
        if (part := beside(listing, item.get("href", ""))) not in package:
            continue
        if "nav" in item.get("properties", "").split():
            links = _as_html(plain_text(package.read(part))).xpath("(//nav)[1]//a[@href]")
            entries = [(link.get("href"), words_in(link)) for link in links]
        elif part.endswith(".ncx"):
            points = package.xml(part).iter("{*}navPoint")
            entries = [
                (attribute(one.find("{*}content"), "src"), words_of(one.find("{*}navLabel")))
                for one in points
            ]
        else:
            continue
        for link, name in entries:
            names.setdefault(beside(part, link.partition("#")[0]), name)
    return names
