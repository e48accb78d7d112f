"""What a PDF carries beside the text of its pages: comments, ticks, attached files and XFA forms."""

import re
from collections.abc import Iterator
from typing import Any

import pymupdf
from pymupdf import mupdf

from ..content import Attachment, Passage
from ..escaping import escape
from ..formats.package import name_of, not_read, parse_xml, words_of
from ..notation import comment

_MARKS_TEXT = ("Highlight", "Underline", "Squiggly", "StrikeOut")


def comments_on(page: pymupdf.Page) -> Iterator[Passage]:
    """Text that was typed onto the page is not among them: it is read where it stands."""
    annotations: Any = page.annots()
    for one in annotations:
        if (text := one.info.get("content", "").strip()) and one.type[1] not in (
            "FreeText",
            "FileAttachment",
        ):
            corners = one.vertices if one.type[1] in _MARKS_TEXT and one.vertices else []
            marked = [pymupdf.Quad(corners[at : at + 4]).rect for at in range(0, len(corners), 4)]
            words: Any = page.get_text("words") if marked else []
            about = [
                w[4] for w in words if any(((w[0] + w[2]) / 2, (w[1] + w[3]) / 2) in box for box in marked)
            ]
            yield Passage(
                kind="aside", text=escape(comment(text, one.info.get("title", ""), " ".join(about)))
            )


def print_form(page: pymupdf.Page) -> None:
    """Make text of what was typed or ticked in a form. `page` is of a private copy."""
    boxes = (mupdf.PDF_WIDGET_TYPE_CHECKBOX, mupdf.PDF_WIDGET_TYPE_RADIOBUTTON)
    document: Any = page.parent
    widgets: list[Any] = list(page.widgets(boxes))
    states = [
        (widget.rect, document.xref_get_key(widget.xref, "AS")[1], widget.field_value) for widget in widgets
    ]
    for widget in widgets:
        document.xref_set_key(widget.xref, "F", "2")  # hidden
    number = page.number
    document.bake()
    for box, shown, value in states:
        ticked = shown != "/Off" if shown.startswith("/") else value not in ("Off", "", False, None)
        size = max(5.0, min(10.0, box.height, box.width))
        origin = box.x0, (box.y0 + box.y1) / 2 + 0.3 * size
        document[number].insert_text(origin, "[x]" if ticked else "[ ]", fontsize=size)


def attached_to(document: pymupdf.Document) -> Iterator[Attachment]:
    for index in range(document.embfile_count()):
        stated = document.embfile_info(index)
        yield Attachment(stated.get("filename") or stated["name"], document.embfile_get(index))
    for number in range(document.page_count):
        if document.xref_get_key(document.page_xref(number), "Annots")[0] != "null":
            page: Any = document[number]
            for one in page.annots([mupdf.PDF_ANNOT_FILE_ATTACHMENT]):
                yield Attachment(one.file_info["filename"], one.get_file())


def xfa_form(document: pymupdf.Document) -> Passage | None:
    """The values of a form that only Adobe's reader draws. Its pages are a stand-in."""
    kind, listed = document.xref_get_key(document.pdf_catalog(), "AcroForm/XFA")
    if kind == "null" or any(page.first_widget for page in document):
        return None
    if kind == "xref" and not document.xref_is_stream(int(listed.split()[0])):
        listed = document.xref_object(int(listed.split()[0]))
    packets = b"".join(document.xref_stream(int(xref)) or b"" for xref in re.findall(r"(\d+) 0 R", listed))
    try:
        fields = [one for one in parse_xml(packets).iterfind(".//{*}datasets/{*}data//*") if not len(one)]
    except SyntaxError:
        fields = []
    lines = [f"- {escape(f'{name_of(one)}: {words_of(one)[:5000]}')}" for one in fields if words_of(one)]
    return (
        Passage(text="\n".join(["## Values in the form", "", *lines])) if lines else not_read("an XFA form")
    )
