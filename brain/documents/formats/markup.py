"""HTML as Markdown passages and pictures. Web pages, Word files, books and mail all come through here."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from lxml import etree, html  # pyright: ignore[reportAttributeAccessIssue]
from lxml.html import HtmlElement, defs
from markdownify import MarkdownConverter

from ..content import Passage, Picture
from ..escaping import code_block, defuse, escape, escape_inline
from ..limits import MAX_PANELS, Unreadable, check_elements
from ..notation import BOXES, formula, lowered, raised
from ..pdf.labels import label_of
from .pandoc import tex_of_mathml
from .tables import cell, grid_of, is_layout, markdown_table

_DEEPEST, _MOST_REPEATS = 60, 8
_INLINE = defs.font_style_tags | defs.phrase_tags | {"a", "font", "span"}
_TOKEN = "NIGHTCLERKPICTURE{}X"
_TOKENS = re.compile(_TOKEN.format(r"(\d{1,6})"))


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: Any) -> str:
        return escape_inline(text)

    def convert_ready(self, el: Any, text: str, parent_tags: Any) -> str:
        """Markdown that was made beforehand: a formula or a table."""
        return el.get_text()

    def convert_strike(self, el: Any, text: str, parent_tags: Any) -> str:
        return self.convert_del(el, text, parent_tags)  # pyright: ignore[reportAttributeAccessIssue]

    def convert_pre(self, el: Any, text: str, parent_tags: Any) -> str:
        return f"\n\n{code_block(el.get_text().strip(chr(10)))}\n\n"

    def convert_a(self, el: Any, text: str, parent_tags: Any) -> str:
        address = el.get("href") or ""
        safe = text.strip() and text != address and re.fullmatch(r"https?://[^\s()<>]+", address)
        return f"[{text}]({address})" if safe else text


def parse_html(text: str) -> HtmlElement:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = html.document_fromstring(text.encode("utf-8", "replace"), parser=parser)
    if any("depth" in error.message for error in parser.error_log):  # the parser drops the rest
        raise Unreadable("nests its tags past the limit of about 2,000 levels. Save it as a PDF.")
    check_elements(int(root.xpath("count(//*)")))
    _flatten(root)
    return root


def _flatten(root: HtmlElement) -> None:
    """Tags that are never closed nest without end, and the converters drop what lies too deep."""
    open_tags, repeats = Counter[str](), list[HtmlElement]()
    for event, element in etree.iterwalk(root, ("start", "end")):
        open_tags[element.tag] += 1 if event == "start" else -1
        if event == "start" and open_tags[element.tag] > _MOST_REPEATS and open_tags.total() > _DEEPEST:
            repeats.append(element)
    for ancestor in repeats[0].iterancestors(repeats[0].tag) if repeats else ():
        if (ancestor.text or "").strip():  # The run began above. A page's own wrappers hold no words.
            repeats.append(ancestor)
    for element in repeats:
        if element.tag not in _INLINE:
            element.addprevious(html.Element("br"))
        element.tag = "unclosed"
    etree.strip_tags(root, "unclosed")


def read_markup(
    root: HtmlElement, picture_at: Callable[[str, str], Picture | Passage] | None = None
) -> list[Passage | Picture]:
    """All that is in an element. `picture_at` makes a picture from its link and caption, if it is in the file."""
    for element in root.xpath(
        ".//head | .//script[not(starts-with(@type, 'math/tex'))] | .//style | .//ready"
    ):
        element.drop_tree()
    _write_formulas(root)
    _write_notation(root)
    pictures: list[Picture | Passage] = [
        picture_at(picture.links[0], picture.caption) if picture_at else picture
        for picture in _lift_pictures(root)
    ]
    _write_tables(root)
    return parts_of(_to_markdown(root).translate(BOXES), pictures)


def _replace(element: HtmlElement, tag: str, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = tag, text


def _write_formulas(root: HtmlElement) -> None:
    """KaTeX, MathJax and Wikipedia give each formula twice: as MathML, and drawn for the eye."""
    for math in root.xpath(".//*[name()='m:math' or name()='mml:math']"):
        for element in math.iter():
            element.tag = element.tag.rpartition(":")[2]
    formulas = root.xpath(".//math[not(ancestor::math)]")
    stated = {
        one: one.get("alttext") or one.xpath("string(.//annotation[contains(@encoding, 'tex')])")
        for one in formulas
    }
    bare = [one for one in formulas if not stated[one]]
    sources = [str(html.tostring(one, encoding="unicode", with_tail=False)) for one in bare]
    stated.update(zip(bare, tex_of_mathml(sources), strict=True))
    for one, tex in stated.items():
        both = one.xpath(
            "ancestor::*[@class='katex' or contains(@class, 'mwe-math-element') or name()='mjx-container']"
        )
        _replace(
            both[0] if both else one,
            "ready",
            formula(tex) or escape(f"[Not read: a formula] {words_in(one)}"),
        )
    for one in root.xpath(".//script | .//span[@class='math inline' or @class='math display']"):
        if (tex := one.text_content()).startswith(("\\(", "\\[")) or one.tag == "script":
            _replace(one, "ready", formula(tex if one.tag == "script" else tex[2:-2]))


def _write_notation(root: HtmlElement) -> None:
    for box in root.xpath(".//input[@type='checkbox' or @type='radio'][not(@role='button')]"):
        _replace(box, "span", "☐" if box.get("checked") is None else "☒")
        box.tail = f" {box.tail or ''}"
    for link in root.find_class("footnote-back"):
        link.drop_tree()
    for mark in root.find_class("footnote-ref"):
        _replace(mark, "span", f"[{words_in(mark)}]")
    for element in reversed(root.xpath(".//sup[not(.//ready or .//img)] | .//sub[not(.//ready or .//img)]")):
        _replace(element, "span", (raised if element.tag == "sup" else lowered)(element.text_content()))


def _write_tables(root: HtmlElement) -> None:
    def text_of(one: HtmlElement) -> str:
        if not len(one):
            return cell(one.text or "")
        one.tag = "div"
        return re.sub(r"(?<!\\)\|", r"\\|", " ".join(_to_markdown(one).split()))

    tables = list(root.iter("table"))
    for table in filter(is_layout, tables):
        for element in table.xpath(". | ./* | ./tr/* | ./*/tr | ./*/tr/*"):
            element.tag = "div"
    for table in reversed([table for table in tables if table.tag == "table"]):
        loose = [
            words_in(part)
            for part in table.xpath("./*[not(self::tr or self::thead or self::tbody or self::tfoot)]")
        ]
        caption, grid = escape(" ".join(loose)), grid_of(table, text_of)
        if next(table.iterancestors("table"), None) is None:
            _replace(table, "ready", f"\n\n{caption}\n\n{markdown_table(grid)}\n\n")
        else:  # A cell holds one line.
            rows = "; ".join(" / ".join(text or "–" for text in row) for row in grid)
            _replace(table, "ready", f" {caption} {rows} ")


def _lift_pictures(root: HtmlElement) -> list[Picture]:
    """Put a token in the place of each figure and image, so that it survives the conversion of the text."""
    pictures: list[Picture] = []
    for element in root.xpath(".//figure[.//img][not(ancestor::figure)] | .//img[not(ancestor::figure)]"):
        images = [image for image in element.iter("img") if not _is_icon(image)]
        captions = element.xpath("./figcaption") or element.xpath(".//figcaption")
        caption = " ".join(words_in(part) for part in captions) or (
            images[0].get("alt", "") if images else ""
        )
        token = html.Element("p" if element.tag == "figure" else "span")
        token.text, token.tail = words_in(element), element.tail
        if links := [link for image in images[:MAX_PANELS] if (link := _link_of(image))]:
            token.text = f" {_TOKEN.format(len(pictures))} "
            token.extend(element.xpath(".//table[not(.//img)] | .//pre"))
            pictures.append(captioned(Picture(links=links, unread=True), caption))
        element.getparent().replace(element, token)
    for element in root.iter("figure", "figcaption"):
        element.tag = "div" if element.tag == "figure" else "p"
    return pictures


def captioned(picture: Picture, caption: str) -> Picture:
    label = label_of(caption := " ".join(caption.split()))
    return picture.model_copy(update={"caption": caption, "label": label.name if label else ""})


def token_for(index: int) -> str:
    return _TOKEN.format(index)


def _to_markdown(root: HtmlElement) -> str:
    converter = _Converter(heading_style="atx", bullets="-", strip=["img", "video"])
    try:
        return converter.convert(str(html.tostring(root, encoding="unicode", with_tail=False)))
    except RecursionError:  # tags that are never closed nest without end
        return "\n\n".join(filter(None, map(escape, root.itertext())))


def parts_of(markdown: str, pictures: Sequence[Picture | Passage]) -> list[Passage | Picture]:
    """Each picture follows the paragraph or table that held its token."""
    parts: list[Passage | Picture] = []
    for chunk in defuse(markdown).split("\n\n"):
        if (text := _TOKENS.sub("", chunk).strip("\n")).strip("#*_ \n"):
            parts.append(Passage(text=text.strip() if _TOKENS.search(chunk) else text))
        elif text.strip() and not _TOKENS.search(chunk):
            parts.append(Passage(text=text))  # a rule
        parts += [pictures[int(index)] for index in _TOKENS.findall(chunk) if int(index) < len(pictures)]
    return _with_neighbouring_captions(parts)


def words_in(element: HtmlElement) -> str:
    return " ".join(element.text_content().split())


def _with_neighbouring_captions(parts: list[Passage | Picture]) -> list[Passage | Picture]:
    """A paragraph such as "Figure 2: …" beside a picture is its caption."""
    captions = {
        index: text
        for index, part in enumerate(parts)
        if isinstance(part, Passage) and len(part.text) < 2000
        if (label := label_of(text := re.sub(r"\\(?=\W)|(?<!\\)\*+", "", part.text)))
        and label.name
        and not label.running
    }
    waiting = [index for index, part in enumerate(parts) if isinstance(part, Picture) and not part.label]
    taken: set[int] = set()
    for step in sorted((1, -1), key=lambda step: -sum(index + step in captions for index in waiting)):
        for index in waiting:
            if isinstance(part := parts[index], Picture) and not part.label and index + step in captions:
                parts[index] = captioned(part, captions.pop(index + step))
                taken.add(index + step)
    return [part for index, part in enumerate(parts) if index not in taken]


def _link_of(image: HtmlElement) -> str:
    """Pages that load pictures lazily keep a placeholder in `src`."""
    largest = (image.get("srcset") or "").rpartition(", ")[2].split()
    return (image.get("data-src") or image.get("src") or (largest[0] if largest else "")).strip()


def _is_icon(image: HtmlElement) -> bool:
    sides = (image.get(side, "") for side in ("width", "height"))
    return any(side.isdecimal() and int(side[:9]) < 48 for side in sides)
