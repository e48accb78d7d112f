"""The gallery: the figures that match a query, or all of them."""

from functools import cache
from typing import NamedTuple

from starlette.responses import Response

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
    query, notice = visit.query.get("q", ""), None
    if query.strip():
        result = visit.brain.search(query, figures=True, limit=_PER_PAGE)
        notice = result.notice
        figures = [
            _Figure(hit.path, hit.title, hit.lines, hit.image, hit.caption or "", hit.page, hit.why)
            for hit in result.hits
            if hit.image
        ]
    else:
        figures = (
            _Figure(card.path, card.title, figure.lines, figure.image, figure.caption, figure.page)
            for card, figure in visit.views.figures()
        )
    return visit.page(
        "figures",
        query=query,
        figures=visit.paged(figures, _PER_PAGE),
        pdf_of=cache(visit.views.pdf_of),
        highlighted=highlighted,
        notice=notice,
    )
