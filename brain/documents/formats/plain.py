"""Markdown and plain text."""

import re

from ...markdown import parse_text
from ...text.encoding import plain_text
from ...text.fences import split_fenced
from ...text.links import MARKDOWN_LINK
from ..content import Content, Page, Passage, Picture
from ..escaping import escape
from .markup import captioned, parts_of, token_for

_CODE_SPAN = re.compile(r"(`[^`\n]{1,500}`)")


def read_text(data: bytes) -> Content:
    lines = plain_text(data).split("\n")
    text = "\n".join(line[: len(line) - len(line.lstrip(" \t"))] + escape(line) for line in lines)
    return Content(pages=[Page(parts=[Passage(text=text)] if text.strip() else [])])


def read_markdown(data: bytes) -> Content:
    """The body stays as it was written. Its properties are the document's claims, so they do not become ours."""
    note = parse_text("", plain_text(data))
    first = next((heading.text for heading in note.headings if heading.level == 1), "")
    return Content(
        title=note.value("title") or first,
        authors=[*note.values("authors"), *note.values("author")],
        pages=[Page(parts=markdown_parts(note.body if note.properties else note.text))],
    )


def markdown_parts(markdown: str) -> list[Passage | Picture]:
    pictures: list[Picture] = []

    def lift(link: re.Match[str]) -> str:
        is_picture, label, address = link[1], link[2], link[3] or link[4]
        if not (is_picture and address):  # A link's label may be a picture.
            return link[0].replace(label, MARKDOWN_LINK.sub(lift, label), 1)
        pictures.append(captioned(Picture(links=[address], unread=True), label))
        return token_for(len(pictures) - 1)

    body = "".join(
        piece if is_code or index % 2 else MARKDOWN_LINK.sub(lift, piece)
        for stretch, is_code in split_fenced(markdown)
        for index, piece in enumerate(_CODE_SPAN.split(stretch))
    )
    return parts_of(body, pictures)
