"""The body of a source note, from all that was read. Decisions that need the whole document are made here."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..base.messages import some
from ..pages.source_note import PAGES_END, equation_block, figure_block, page_marker, unescaped
from ..text.secrets import mask_secrets
from .content import Content, Page, Passage, Picture
from .escaping import escape
from .notation import UNREAD_WRITING
from .paragraphs import rejoin_paragraphs
from .pdf.labels import label_of

FAILED_PAGE = "Page "
BLANK_PAGES = "No text was found"
UNREAD_LINES = "Some writing could not be read"
_MOST_PAGE_PROBLEMS = 5
_UNREAD_RUN = re.compile(rf"{re.escape(UNREAD_WRITING)}(?: {re.escape(UNREAD_WRITING)})+")


class Body(NamedTuple):
    text: str
    figures: dict[str, str]
    """Each figure's path from the note, and the name of its image."""
    warnings: list[str]


def render_body(content: Content, *, read: bool = True) -> Body:
    """Until the pages have been `read`, one with no text is not yet a problem."""
    pages = content.pages
    _drop_running_margins(pages)
    for page, following in pairwise(pages):
        _caption_from_next_page(page, following)
    rejoin_paragraphs(pages)
    levels = _heading_levels(pages, escape(content.title))
    repeats = Counter(picture.image for page in pages for picture in page.pictures if not picture.caption)
    figures: dict[str, str] = {}
    shown: set[str] = set()
    chunks: list[str] = []
    for index, page in enumerate(pages):
        if page.number:
            chunks.append(page_marker(page.number))
        elif index and pages[index - 1].number:
            chunks.append(PAGES_END)
        if read and (notice := _notice(page)):
            chunks.append(f"> [!warning] This page {escape(notice)}")
        for part in page.parts:
            if isinstance(part, Passage):
                if part.kind == "heading":
                    chunks.append(f"{'#' * levels[part.text, part.size]} {part.text}")
                else:
                    chunks.append(part.text)
            elif not part.image:
                chunks.append(escape(part.caption))
            elif part.is_equation:
                figures[path := _free_path(part, figures)] = part.image
                chunks.append(equation_block(part.label, path, escape(part.text)))
            elif part.caption or repeats[part.image] < 3 or part.image not in shown:  # a logo is shown once
                shown.add(part.image)
                figures[path := _free_path(part, figures)] = part.image
                chunks.append(
                    figure_block(
                        label=part.label,
                        page=page.number,
                        bbox=part.bbox,
                        image=path,
                        caption=escape(part.caption),
                        text=escape(part.text),
                    )
                )
    return Body(
        mask_secrets(_UNREAD_RUN.sub(UNREAD_WRITING, "\n\n".join(filter(None, chunks)))),
        figures,
        content.warnings + (_page_warnings(pages) if read else []),
    )


def _notice(page: Page) -> str | None:
    if page.problem:
        return page.problem
    return None if page.has_text else "yields no text."


def _page_warnings(pages: Sequence[Page]) -> list[str]:
    failed = [f"{FAILED_PAGE}{page.number} {page.problem}" for page in pages if page.problem]
    if len(failed) > _MOST_PAGE_PROBLEMS:
        failed[_MOST_PAGE_PROBLEMS:] = [f"{len(failed) - _MOST_PAGE_PROBLEMS} more pages could not be read."]
    unread = [page for page in pages if any(UNREAD_WRITING in part.text for part in page.parts)]
    if unread:
        failed.append(f"{UNREAD_LINES}{_on(unread)}: it is unclear, or in a script that OCR does not know.")
    if hidden := [page for page in pages if page.has_hidden_text]:
        failed.append(f"Text that cannot be seen{_on(hidden)} was left out.")
    empty = [page for page in pages if not page.problem and not page.has_text]
    return failed + ([f"{BLANK_PAGES}{_on(empty)}."] if empty else [])


def _on(pages: Sequence[Page]) -> str:
    numbers = [page.number for page in pages if page.number]
    return f" on page{'s' * (len(numbers) > 1)} {some(numbers, 20)}" if numbers else ""


def _caption_from_next_page(page: Page, following: Page) -> None:
    """A picture that ends a page takes the caption that begins the next."""
    last = next((part for part in reversed(page.parts) if part.kind != "margin"), None)
    first = next((part for part in following.parts if part.kind != "margin"), None)
    if isinstance(last, Picture) and not last.caption and isinstance(first, Passage):
        label = label_of(first.text)
        if label and label.name and label.set_off:
            last.label, last.caption = label.name, unescaped(first.text)
            following.parts.remove(first)


def _drop_running_margins(pages: Sequence[Page]) -> None:
    """Page numbers go, and headers and footers are kept only once. They are what repeats on three pages."""
    margins = [
        (page, part, _without_page_number(part.text, page.number or 0))
        for page in pages
        if page.number and any(part.kind != "margin" for part in page.parts)
        for part in page.parts
        if part.kind == "margin"
    ]
    counts = Counter(pattern for _, pattern in {(page.number, pattern) for page, _, pattern in margins})
    seen = {""}
    for page, part, pattern in margins:
        if counts[pattern] >= 3 and pattern in seen:
            page.parts.remove(part)
        seen.add(pattern)


def _without_page_number(margin: str, page: int) -> str:
    """A number far from the page's own, such as that of an invoice, is content."""
    if re.fullmatch(r"\W*(?:\d+|[ivxlc]+)\W*", margin):
        return ""
    return re.sub(
        r"\b\d{1,4}\b", lambda number: "#" if abs(int(number[0]) - page) <= 30 else number[0], margin, count=3
    )


def _heading_levels(pages: Sequence[Page], title: str) -> dict[tuple[str, float], int]:
    """A section's number gives its depth; failing that, its type size does. The title alone is level 1."""
    headings = {
        (p.text, p.size)
        for page in pages
        for p in page.parts
        if isinstance(p, Passage) and p.kind == "heading"
    }
    sizes = sorted({size for text, size in headings if text != title}, reverse=True)

    def level(text: str, size: float) -> int:
        if text == title:
            return 1
        number = re.match(r"(?:\d{1,2}|[A-Z](?=\.\d))((?:\.\d+)*)\.?\s", text)
        return min(5, 2 + (number[1].count(".") if number else sizes.index(size)))

    return {heading: level(*heading) for heading in headings}


def _free_path(picture: Picture, taken: dict[str, str]) -> str:
    stem = re.sub(r"[^a-z0-9]+", "-", picture.label.lower()) or f"picture-{len(taken) + 1}"
    extension = picture.image.rpartition(".")[2]
    path = f"figures/{stem}.{extension}"
    return f"figures/{stem}_{len(taken) + 1}.{extension}" if path in taken else path
