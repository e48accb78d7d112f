"""A PowerPoint file: each slide under its number, with its tables, charts, pictures, notes and comments."""

import re
from collections import Counter
from collections.abc import Iterator

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from ...pages.source_note import unescaped
from ..content import Content, Page, Passage, Picture
from ..escaping import escape, escape_inline
from ..limits import check_pages
from ..notation import BOXES, as_drawn, comment, formula, lowered, raised
from .drawings import drawing_passages, drawn_from
from .package import Element, Link, Package, attribute, name_of, not_read, words_of
from .pandoc import tex_of_office_math
from .tables import markdown_table

_TITLES = ("title", "ctrTitle")


def read_slides(package: Package) -> Content:
    main = package.linked("", "officeDocument")[0]
    links = package.links(main)
    slides = package.xml(main).findall("{*}sldIdLst/{*}sldId")
    check_pages(len(slides))
    people = {
        person.get("id"): person.get("name", "")
        for part in package.linked(main, "commentAuthors", "authors")
        for person in package.xml(part)
    }
    content, parts, footers = package.described(), list[Passage | Picture](), set[str]()
    for number, entry in enumerate(slides, 1):
        part = next(links[value].target for value in reversed(entry.values()) if value in links)
        slide, own_links = _with_formulas(package.xml(part)), package.links(part)
        shapes = list(_shapes(slide.find(".//{*}spTree")))
        heading = next((shape for shape in shapes if _role(shape) in _TITLES), None)
        title = " ".join(filter(None, map(_line, heading.iter("{*}p")))) if heading is not None else ""
        if number == 1:
            content.title = unescaped(title)
        hidden = " (hidden)" * (slide.get("show") in ("0", "false"))
        parts.append(Passage(text=f"## Slide {number}{hidden}" + f": {title}" * bool(title)))
        for shape in shapes:
            if _role(shape) in ("ftr", "dt"):
                if words_of(shape) in footers:
                    continue
                footers.add(words_of(shape))
            if shape is not heading and _role(shape) != "sldNum":
                parts += _read_shape(package, shape, own_links)
        parts += _remarks(package, own_links, people)
    content.pages = [Page(parts=parts)]
    return content


def _with_formulas(slide: Element) -> Element:
    formulas = list(slide.iter("{*}oMath"))
    sources = [etree.tostring(one, encoding="unicode", with_tail=False) for one in formulas]
    for one, tex in zip(formulas, tex_of_office_math(sources), strict=True):
        one.set("tex", formula(tex) or escape(f"[Not read: a formula] {words_of(one)}"))
    return slide


def _shapes(group: Element) -> Iterator[Element]:
    """In the slide's reading order, without those that are switched off."""
    for shape in group:
        if attribute(shape.find("*/{*}cNvPr"), "hidden") in ("1", "true"):
            continue
        if name_of(shape) == "grpSp":
            yield from _shapes(shape)
        elif name_of(shape) == "AlternateContent" and len(shape):
            yield from _shapes(shape[0])
        elif name_of(shape) in ("sp", "pic", "graphicFrame"):
            yield shape


def _role(shape: Element) -> str:
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    return "" if placeholder is None else placeholder.get("type", "body")


def _read_shape(package: Package, shape: Element, links: dict[str, Link]) -> Iterator[Passage | Picture]:
    if (table := shape.find(".//{*}tbl")) is not None:
        yield Passage(text=markdown_table(_grid(table)))
    elif drawn := drawn_from(package, shape, links):
        yield from drawing_passages(*drawn)
    elif (image := shape.find(".//{*}blip")) is not None:
        link = links.get(attribute(image, "embed"))
        described = attribute(shape.find("*/{*}cNvPr"), "descr")
        yield package.picture(link.target if link else "", re.sub(r"^\S+\.\w{3,4}$", "", described))
    elif name_of(shape) == "graphicFrame":
        yield not_read("a chart or an embedded object")
    if (body := shape.find("{*}txBody")) is not None and (
        text := _text(body, bulleted=_role(shape) == "body")
    ):
        yield Passage(text=text)


def _grid(table: Element) -> list[list[str]]:
    grid: list[list[str]] = []
    for row in table.iterfind("{*}tr"):
        grid.append(cells := [])
        for one in row.iterfind("{*}tc"):
            if one.get("hMerge") in ("1", "true") and cells:
                cells.append(cells[-1])
            elif one.get("vMerge") in ("1", "true") and len(grid) > 1:
                cells.append(grid[-2][len(cells)])
            else:
                cells.append(" ".join(filter(None, map(_line, one.iter("{*}p")))).replace("|", r"\|"))
    return grid


def _text(body: Element, *, bulleted: bool) -> str:
    text, counts = "", Counter[int]()
    for paragraph in body.iterfind("{*}p"):
        if not (line := re.sub(r"^(?=[#>|]|[-+=](?:[-=\s]|$))", r"\\", _line(paragraph))):
            continue
        level = int(attribute(paragraph.find("{*}pPr"), "lvl") or 0)
        marks = {name_of(mark): mark for mark in paragraph.iterfind("{*}pPr/*")}
        counts = Counter({depth: n for depth, n in counts.items() if depth < level + ("buAutoNum" in marks)})
        if "buAutoNum" in marks:
            mark = f"{int(marks['buAutoNum'].get('startAt', 1)) + counts[level]}. "
            counts[level] += 1
        else:
            mark = "- " * ("buChar" in marks or (bulleted and "buNone" not in marks))
        text += f"\n{'   ' * level}{mark}{line}" if mark else f"\n\n{line}\n"
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _line(paragraph: Element) -> str:
    pieces: list[str] = []
    for run in paragraph:
        if name_of(run) not in ("r", "fld"):
            pieces += [one.get("tex", "") for one in run.iter("{*}oMath")] or [" " * (name_of(run) == "br")]
            continue
        text, style = run.findtext("{*}t") or "", run.find("{*}rPr")
        text = as_drawn(text, attribute(run.find("{*}rPr/{*}latin"), "typeface"))
        symbols = attribute(run.find("{*}rPr/{*}sym"), "typeface")
        text = "".join(as_drawn(char, symbols) if char >= "\uf000" else char for char in text)
        shift = float(attribute(style, "baseline").rstrip("%") or 0)
        text = escape_inline(raised(text) if shift > 0 else lowered(text) if shift < 0 else text)
        if attribute(style, "strike") in ("sngStrike", "dblStrike") and (core := text.strip()):
            text = text.replace(core, f"~~{core}~~")
        pieces.append(text)
    # Markup that was split over two runs has not been escaped yet.
    joined = re.sub(r"(?<=\[)(?=\[)|(?<=\])(?=\()|(?<!\\)(?=<[A-Za-z/!?])", r"\\", "".join(pieces))
    return " ".join(joined.replace("~~~~", "").split()).translate(BOXES)


def _remarks(package: Package, links: dict[str, Link], people: dict[str, str]) -> Iterator[Passage]:
    for kind, part in links.values():
        if kind == "notesSlide":
            shapes = _shapes(package.xml(part).find(".//{*}spTree"))
            lines = [
                _line(line) for shape in shapes if _role(shape) in ("body", "") for line in shape.iter("{*}p")
            ]
            if any(lines):
                yield Passage(text="> [!note] Speaker notes\n> " + "\n> ".join(filter(None, lines)))
        elif kind == "comments":
            for remark in package.xml(part).iter("{*}cm", "{*}reply"):
                text = " ".join(
                    map(words_of, [*remark.iterfind("{*}text"), *remark.iterfind("{*}txBody/{*}p")])
                )
                yield Passage(text=escape(comment(text, people.get(remark.get("authorId"), ""))))
