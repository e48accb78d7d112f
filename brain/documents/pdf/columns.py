"""Mend the layout model's reading order, which crosses the gutter wherever two columns break at one height."""

from collections.abc import Sequence

from .blocks import Block
from .geometry import Box

NARROWEST_COLUMN = 0.2  # of the page; anything narrower is a label, an icon or a number, read with its row


def column_by_column(blocks: Sequence[Block], page: Box) -> list[Block]:
    ordered: list[Block] = []
    run: list[Block] = []
    for block in blocks:
        if block.kind in ("page-header", "page-footer") or _bridges(block, run, page):
            ordered += _sorted(run, page)
            run = []
        (ordered if block.kind in ("page-header", "page-footer") else run).append(block)
    return ordered + _sorted(run, page)


def _columns(run: Sequence[Block], page: Box) -> list[Box]:
    columns: list[Box] = []
    for box in sorted(block.box for block in run if block.box.width > NARROWEST_COLUMN * page.width):
        if columns and box.x0 < columns[-1].x1:
            columns[-1] = columns[-1]._replace(x1=max(columns[-1].x1, box.x1))
        else:
            columns.append(box)
    return columns


def _bridges(block: Block, run: Sequence[Block], page: Box) -> bool:
    """Whether a block starts a new band: it spans the run's columns, or is a column under a wide block."""
    columns = _columns(run, page)
    under_wide = (
        any(column.width > 0.55 * page.width for column in columns) and block.box.width < 0.5 * page.width
    )
    return under_wide or sum(block.box.gap_x(column) < 0 for column in columns) > 1


def _sorted(run: Sequence[Block], page: Box) -> list[Block]:
    if len(columns := _columns(run, page)) < 2:
        return list(run)
    return sorted(run, key=lambda block: min(columns, key=block.box.gap_x).x0)
