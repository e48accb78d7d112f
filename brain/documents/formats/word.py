"""A Word file. Pandoc converts it, once what pandoc would pass over has been written into its text."""

import io
import zipfile
from collections.abc import Iterator
from copy import deepcopy

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from ..content import Content, Page
from ..limits import check_elements
from ..notation import as_drawn, comment
from .drawings import drawn_from
from .markup import parse_html, read_markup, words_in
from .package import Element, Link, Package, attribute, beside, name_of
from .pandoc import to_html
from .word_numbers import Numbering, value

_OFF = ("0", "false", "off")
_TITLE = "NIGHTCLERKTITLE"


def read_word(package: Package) -> Content:
    main = next(iter(package.linked("", "officeDocument")), "word/document.xml")
    check_elements(sum(map(package.read(main).count, (b"<w:p>", b"<w:p ", b"<w:tc>"))))
    editor = _Editor(package, main)
    edited = {part: editor.edited(part) for part in (main, *package.linked(main, "footnotes", "endnotes"))}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as copy:
        for name in package.archive.namelist():  # Pandoc needs only the names of the pictures.
            data = package.read(name) if name.endswith((".xml", ".rels")) else b""
            copy.writestr(name, etree.tostring(edited[name]) if name in edited else data)
    root = parse_html(f"<body>{to_html(packed.getvalue(), 'docx')}</body>")
    titles = [one for one in root.iter("p") if (one.text or "").startswith(_TITLE)]
    for title in titles:
        title.tag, title.text = "h1", title.text.removeprefix(_TITLE)
    opening = [*filter(words_in, titles), *root.xpath("//body/*[1][self::h1]")]
    content = package.described()
    content.title = words_in(opening[0]) if opening else content.title
    content.pages = [
        Page(parts=read_markup(root, lambda link, text: package.picture(beside(main, link), text)))
    ]
    if editor.hidden:
        content.warnings.append("Text that is hidden in Word was left out.")
    return content


class _Editor:
    def __init__(self, package: Package, main: str) -> None:
        def parts(kind: str) -> list[Element]:
            named = [name for name in [f"word/{kind}.xml"] if name in package]
            return [package.xml(part) for part in package.linked(main, kind) or named]

        self._package, self._main, self.hidden = package, main, False
        self._styles = {attribute(one, "styleId"): one for part in parts("styles") for one in part}
        self._comments = {attribute(one, "id"): one for part in parts("comments") for one in part}
        self._numbering = Numbering(next(iter(parts("numbering")), etree.Element("none")))

    def edited(self, part: str) -> Element:
        root, links = self._package.xml(part), self._package.links(part)
        self._prefix = root.tag.removesuffix(name_of(root))
        etree.strip_elements(
            self._as_seen(root), "{*}ind"
        )  # Pandoc would make a quotation of what is indented.
        for paragraph in list(root.iter(f"{self._prefix}p")):
            self._label(paragraph)
        for mark in list(root.iter("{*}commentReference", "{*}checkBox", "{*}graphicData", "{*}altChunk")):
            self._spell_out(mark, links)
        if part == self._main:
            body = root.find("{*}body")
            for kind in ("header", "footer"):
                margins = (
                    self._as_seen(self._package.xml(name)) for name in self._package.linked(part, kind)
                )
                for text in dict.fromkeys(map(_words, margins)):
                    if any(char.isalpha() for char in text.lower().replace("page", "").replace(" of ", "")):
                        body.append(self._paragraph(f"Page {kind}: {text}"))
        return root

    def _as_seen(self, root: Element) -> Element:
        """Without hidden runs, and with the symbols that each font draws."""
        for run in list(root.iter(root.tag.removesuffix(name_of(root)) + "r")):
            paragraph = next(run.iterancestors("{*}p"), None)
            owners = [run, *self._lineage(value(run, "{*}rPr/{*}rStyle"))]
            owners += self._lineage(value(paragraph, "{*}pPr/{*}pStyle"))
            if (vanish := _first(owners, "{*}rPr/{*}vanish")) is not None and attribute(
                vanish, "val"
            ) not in _OFF:
                self.hidden |= bool(_words(run))
                run.getparent().remove(run)
                continue
            font = attribute(_first(owners, "{*}rPr/{*}rFonts"), "ascii")
            for text in run.iterfind("{*}t"):
                text.text = as_drawn(text.text or "", font)
            for double in run.iterfind("{*}rPr/{*}dstrike"):
                if attribute(double, "val") not in _OFF:
                    double.tag = double.tag.replace("dstrike", "strike")
        return root

    def _label(self, paragraph: Element) -> None:
        styles = list(self._lineage(value(paragraph, "{*}pPr/{*}pStyle")))
        name = value(styles[0], "{*}name").lower() if styles else ""
        id, depth = (
            attribute(_first([paragraph, *styles], f"{{*}}pPr/{{*}}numPr/{{*}}{part}"), "val")
            for part in ("numId", "ilvl")
        )
        deleted = paragraph.find("{*}pPr/{*}rPr/{*}del") is not None
        if name in ("title", "subtitle", "author", "date", "abstract"):  # Pandoc would take it for metadata.
            paragraph.remove(paragraph.find("{*}pPr"))
            paragraph.insert(0, self._run(_TITLE * (name == "title")))
        elif not deleted and (label := self._numbering.next(id, int(depth or 0))) is not None:
            properties = paragraph.find("{*}pPr")
            etree.strip_elements(properties, "{*}numPr")
            if not any(value(style, "{*}name").lower().startswith("heading") for style in styles):
                etree.strip_elements(properties, "{*}pStyle")
            unnumbered = etree.SubElement(properties, f"{self._prefix}numPr")
            etree.SubElement(unnumbered, f"{self._prefix}numId", {f"{self._prefix}val": "0"})
            properties.addnext(self._run(f"{label} "))

    def _spell_out(self, mark: Element, links: dict[str, Link]) -> None:
        run, kind = next(mark.iterancestors(f"{self._prefix}r"), None), name_of(mark)
        if kind == "altChunk":
            mark.addnext(self._paragraph("[Not read: an embedded document]"))
        elif run is None:
            return
        elif kind == "commentReference" and (remark := self._comments.get(attribute(mark, "id"))) is not None:
            run.addnext(self._run(f" {comment(_words(remark), attribute(remark, 'author'))}"))
        elif kind == "checkBox":
            state = next(iter([*mark.iterfind("{*}checked"), *mark.iterfind("{*}default")]), None)
            run.addprevious(self._run("☐" if state is None or attribute(state, "val") in _OFF else "☒"))
        elif drawn := drawn_from(self._package, mark, links):
            next(run.iterancestors("{*}p")).addnext(self._table(drawn[1]))
            run.getparent().replace(run, self._run(drawn[0]))

    def _lineage(self, id: str) -> Iterator[Element]:
        for _ in range(20):
            if not id or (style := self._styles.get(id)) is None:
                return
            yield style
            id = value(style, "{*}basedOn")

    def _run(self, text: str) -> Element:
        run = etree.Element(f"{self._prefix}r")
        etree.SubElement(
            run, f"{self._prefix}t", {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
        ).text = text
        return run

    def _paragraph(self, text: str) -> Element:
        (paragraph := etree.Element(f"{self._prefix}p")).append(self._run(text))
        return paragraph

    def _table(self, rows: list[list[str]]) -> Element:
        if not rows:
            return self._paragraph("")
        table, column = etree.Element(f"{self._prefix}tbl"), etree.Element(f"{self._prefix}gridCol")
        etree.SubElement(table, f"{self._prefix}tblGrid").extend(deepcopy(column) for _ in rows[0])
        for row in rows:
            line = etree.SubElement(table, f"{self._prefix}tr")
            for text in row:
                etree.SubElement(line, f"{self._prefix}tc").append(self._paragraph(text))
        return table


def _first(owners: list[Element], path: str) -> Element | None:
    return next((found for owner in owners if (found := owner.find(path)) is not None), None)


def _words(element: Element) -> str:
    etree.strip_elements(element, "{*}Fallback")  # a second copy of each text box
    pieces = (
        one.text or "" if name_of(one) == "t" else " "
        for one in element.iter("{*}t", "{*}p", "{*}tab", "{*}br")
    )
    return " ".join("".join(pieces).split())
