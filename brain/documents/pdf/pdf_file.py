"""Open a PDF, and read its text layer at once, without the layout model."""

import mmap
import re
from collections.abc import Iterator
from contextlib import suppress

import pymupdf

from ..content import Attachment, Content, Page, Passage
from ..escaping import escape
from ..limits import Unreadable, check_pages
from .errors import PDF_ERRORS
from .extras import attached_to, xfa_form
from .front_page import title_and_authors
from .imprint import imprint_of
from .prose import join_lines, vocabulary_of
from .text_layer import is_garbled, plain_paragraphs, words_of


def open_pdf(path: str) -> pymupdf.Document:
    try:
        document = pymupdf.open(path, filetype="pdf")
        if document.needs_pass:  # the empty password has been tried
            raise Unreadable("is password-protected. Save an unlocked copy, and ingest that.")
        count = document.page_count
    except PDF_ERRORS as error:
        raise Unreadable("is truncated or damaged: it does not open as a PDF. Download it again.") from error
    if not count or (document.is_repaired and _ends_early(path)):
        raise Unreadable("is truncated or damaged: the PDF has no proper end. Download it again.")
    check_pages(count)
    return document


def skim(path: str, content: Content, attached: list[Attachment]) -> Iterator[int]:
    """Fill `content` with each page's text as the file orders it: enough to search by, until it is read properly."""
    with open_pdf(path) as document:
        for index in range(document.page_count):
            content.pages.append(page := Page(number=index + 1))
            try:
                if not is_garbled(source := document[index]):
                    page.parts += _passages(source)
                    if index == 0:
                        stated = document.metadata or {}
                        content.title, content.authors = title_and_authors(
                            words_of(source),
                            source.rect.height,
                            stated.get("title") or "",
                            stated.get("author") or "",
                        )
                        paper = imprint_of(source)
                        if content.authors or paper.doi:  # A leaflet's small print makes it no paper.
                            content.paper = paper
            except PDF_ERRORS:
                pass  # the proper reading meets the same page, and reports it
            if index % 20 == 0:
                pymupdf.TOOLS.store_shrink(100)
            yield index + 1
        with suppress(*PDF_ERRORS):
            if form := xfa_form(document):
                content.title = ""
                content.pages.append(Page(parts=[form]))
        try:
            attached += attached_to(document)
        except PDF_ERRORS:
            content.warnings.append("A file that is attached to it is damaged, and was not read.")


def _passages(page: pymupdf.Page) -> list[Passage]:
    paragraphs = plain_paragraphs(page)
    vocabulary = vocabulary_of(" ".join(line for lines in paragraphs for line in lines))
    text = "\n\n".join(filter(None, (escape(join_lines(lines, vocabulary)) for lines in paragraphs)))
    return [Passage(text=text)] if text else []


def _ends_early(path: str) -> bool:
    """MuPDF rebuilds a cut file without complaint, and the missing pages come out blank."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = data.rfind(b"%%EOF")
        return end < 0 or bool(re.search(rb"\d \d+ obj", data[end : end + 65536]))
