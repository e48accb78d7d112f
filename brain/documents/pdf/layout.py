"""PyMuPDF's layout model: the regions of a page, in reading order."""

from collections.abc import Callable
from functools import cache
from typing import Any

import pymupdf

from .blocks import Region
from .geometry import Box
from .runtime import single_threaded_sessions


def regions_of(page: pymupdf.Page) -> list[Region]:
    parsed = _parser()(page.parent, pages=[page.number], use_ocr=False)
    return [
        Region(box.boxclass, Box(*map(float, (box.x0, box.y0, box.x1, box.y1))), _cells(box.table))
        for box in parsed.pages[0].boxes
    ]


@cache
def _parser() -> Callable[..., Any]:
    with single_threaded_sessions():
        import pymupdf.layout  # noqa: F401 (loads the models)
        from pymupdf4llm.helpers.document_layout import parse_document
    return parse_document


def _cells(table: dict[str, Any] | None) -> list[list[Box]]:
    return [[Box(*map(float, cell)) for cell in row] for row in (table or {}).get("cells") or ()]
