"""The gallery: the figures that match a query, or all of them."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from starlette.responses import Response

from ....brain.documents.sources import head_of, original_of
from ....brain.pages.source_note import outline
from ....brain.vault import Vault
from ....brain.vault.scope import Scope
from ..markup.links import suffix
from ..markup.plain import highlighted
from ..visit import Visit

_PER_PAGE = 36


class _Figure(NamedTuple):
    note: str
    source: str
    lines: tuple[int, int]
    image: str
    caption: str
    page: int | None
    why: str = ""


def show(visit: Visit) -> Response:
    query, page, notice = visit.query.get("q", ""), visit.number("page"), None
    if query.strip():
        result = visit.brain.search(query, figures=True, limit=_PER_PAGE)
        notice = result.notice
        figures = [
            _Figure(hit.path, hit.title, hit.lines, hit.image, hit.caption or "", hit.page, hit.why)
            for hit in result.hits
            if hit.image
        ]
    else:
        figures = list(islice(_all_figures(visit.vault), (page - 1) * _PER_PAGE, page * _PER_PAGE + 1))
    return visit.page(
        "figures",
        query=query,
        figures=figures[:_PER_PAGE],
        pdf_of=cache(lambda note: pdf_of(visit.vault, note, visit.vault.text(note) or "")),
        highlighted=highlighted,
        notice=notice,
        page=page,
        more=len(figures) > _PER_PAGE,
    )


def pdf_of(vault: Vault, path: str, text: str) -> str | None:
    """The original of a source note, if a browser can open it at a page."""
    head = head_of(path, text)
    original = original_of(vault, path, head) if head.value("type") == "source" else None
    return original if original and suffix(original) == ".pdf" else None


def _all_figures(vault: Vault) -> Iterator[_Figure]:
    """From the newest source to the oldest, reading only as far as the caller does."""
    from ....brain.search import open_index

    index = open_index(vault)
    moved = index.notes(Scope(kinds=("note",)), having={"type": "source"})
    for card in sorted([*index.notes(Scope(kinds=("source",))), *moved], key=lambda card: -card.modified):
        for figure in outline(card.path, vault.text(card.path) or "").figures:
            if figure.image:
                yield _Figure(card.path, card.title, figure.lines, figure.image, figure.caption, figure.page)
