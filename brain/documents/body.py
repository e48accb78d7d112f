"""The body of a source note, from all that was read. Decisions that need the whole document are made here."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ..base.messages import some
from ..pages.source_note import figure_block, page_marker, unescaped
from ..text.secrets import mask_secrets
from .content import Content, Page, Passage, Picture
from .escaping import escape
from .pdf.labels import label_of
from .pdf.prose import join_lines

FAILED_PAGE = "Page "
BLANK_PAGES = "No text was found"
_MOST_PAGE_PROBLEMS = 5
_CARRIES_ON = re.compile(r"[a-z]+[,.;:)]* (?![-#>|])")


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
    _mend_broken_words([part for page in pages for part in page.parts if page.number])
    levels = _heading_levels(pages, escape(content.title))
    repeats = Counter(picture.image for page in pages for picture in page.pictures if not picture.caption)
    figures: dict[str, str] = {}
    shown: set[str] = set()
    chunks: list[str] = []
    for page in pages:
        chunks += [page_marker(page.number)] if page.number else []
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
        mask_secrets("\n\n".join(filter(None, chunks))),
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
    empty = [page.number for page in pages if not page.problem and not page.has_text]
    if empty == [None]:
        return [*failed, f"{BLANK_PAGES}."]
    listed = some(empty, 20)
    return failed + ([f"{BLANK_PAGES} on page{'s' * (len(empty) > 1)} {listed}."] if empty else [])


def _caption_from_next_page(page: Page, following: Page) -> None:
    """A picture that ends a page takes the caption that begins the next."""
    last = next((part for part in reversed(page.parts) if part.kind != "margin"), None)
    first = next((part for part in following.parts if part.kind != "margin"), None)
    if isinstance(last, Picture) and not last.caption and isinstance(first, Passage):
        label = label_of(first.text)
        if label and label.name and label.set_off:
            last.label, last.caption = label.name, unescaped(first.text)
            following.parts.remove(first)


def _mend_broken_words(parts: Sequence[Passage | Picture]) -> None:
    """A word broken at the foot of a column ends in the next one, beyond any footnotes and figures."""
    passages = [part for part in parts if isinstance(part, Passage) and part.kind == "text"]
    for index, passage in enumerate(passages):
        if re.search(r"[a-z]{2}-$", passage.text[-3:]):
            rest = next(
                (other for other in passages[index + 1 : index + 6] if _CARRIES_ON.match(other.text)), None
            )
            if rest:
                ending, _, rest.text = rest.text.partition(" ")
                passage.text = join_lines([passage.text, ending])


def _drop_running_margins(pages: Sequence[Page]) -> None:
    """Page numbers go, and headers and footers are kept only once. They are what repeats on three pages."""
    margins = [
        (page, part, _without_page_number(part.text, page.number or 0))
        for page in pages
        if any(part.kind != "margin" for part in page.parts)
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
