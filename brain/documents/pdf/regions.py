"""Sort what is on a page into walls, which no figure crosses, and pieces, of which figures are made."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .blocks import Block, TextLine, body_size
from .captions import Caption
from .geometry import Box, union
from .ink_mask import Ink

MARGIN = 0.11  # of the page's height: where running headers and footers live
_PANEL_LETTER = re.compile(r"\(?[a-z]\)|\([A-Z]\)")


class Piece(NamedTuple):
    box: Box
    drawing: bool  # a sizeable mark that is not text
    pictured: bool  # a drawing, or inside what the model calls a picture
    foreign: bool  # inside a formula, a table or a heading, or set like running text


@dataclass(frozen=True)
class PageMap:
    pieces: list[Piece]
    walls: list[Box]
    prose: list[Box]
    pictures: list[Box]
    displays: list[Box]
    gutter: float | None

    def walled(self, taken: Sequence[Box]) -> "PageMap":
        pieces = [
            piece for piece in self.pieces if all(piece.box.share_inside(box.grown(2)) < 0.5 for box in taken)
        ]
        return replace(self, pieces=pieces, walls=[*self.walls, *taken])

    def column_of(self, box: Box) -> tuple[float, float]:
        if self.gutter is None or box.x0 < self.gutter < box.x1:
            return -math.inf, math.inf
        return (-math.inf, self.gutter) if box.x1 <= self.gutter else (self.gutter, math.inf)

    def is_across(self, view: Callable[[Box], Box]) -> Callable[[Box, Box], bool]:
        """Whether two boxes lie in different columns, one of which has text of its own at that height."""

        def across(box: Box, span: Box) -> bool:
            box, span = view(box), view(span)
            if (
                self.gutter is None
                or span.x0 < self.gutter < span.x1
                or (box.middle_x < self.gutter) == (span.middle_x < self.gutter)
            ):
                return False
            return any(wall.gap_x(box) < 0 and wall.gap_y(span) < 0 for wall in self.walls)

        return across


def map_page(blocks: Sequence[Block], captions: Sequence[Caption], ink: Ink) -> PageMap:
    page, size = ink.page, body_size(blocks)
    captioned = {line for caption in captions for line in caption.lines}
    rest = [replace(block, lines=[line for line in block.lines if line not in captioned]) for block in blocks]
    bands = page._replace(y1=MARGIN * page.height), page._replace(y0=(1 - MARGIN) * page.height)
    rules = [rule for band in bands for rule in ink.rules(band)]
    words = [word.box for block in blocks for line in block.lines for word in line.words]
    marks = ink.marks(without=[box.grown(1) for box in (*words, *rules)])
    marks = [mark for mark in marks if not _is_page_edge(mark, page)]
    drawings = [mark for mark in marks if min(mark.width, mark.height) > 25]

    margins = [block.box.x0 for block in rest if block.kind == "text" and len(block.lines) > 1]
    frames = [mark for mark in drawings if _adjoins_figure_caption(mark, captions)]
    running = (
        b for b in rest if b.lines and _is_prose(b, size, page, margins) and not _titles_a_panel(b, drawings)
    )
    prose = [union(line.box for line in block.lines) for block in running]
    prose = [box for box in prose if all(box.share_inside(frame) < 0.9 for frame in frames)]
    walls = [*prose, *rules, *(caption.box for caption in captions), *_running_margins(rest, drawings, bands)]
    walls += filter(
        None, (_table_of(caption, captions, rest, marks) for caption in captions if not caption.label)
    )

    pictures = [
        block.box
        for block in blocks
        if block.kind == "picture"
        or (block.kind == "formula" and any(mark.share_inside(block.box.grown(3)) > 0.6 for mark in frames))
    ]
    pieces = [_mark_piece(mark, rest, pictures) for mark in marks]
    pieces += [_line_piece(line, block, pictures, size, margins) for block in rest for line in block.lines]
    return PageMap(
        pieces=[
            piece for piece in pieces if all(piece.box.share_inside(wall.grown(2.5)) < 0.7 for wall in walls)
        ],
        walls=walls,
        prose=prose,
        pictures=pictures,
        displays=[block.box for block in blocks if block.kind in ("picture", "table", "formula")],
        gutter=_gutter(prose, page),
    )


def _mark_piece(mark: Box, blocks: Sequence[Block], pictures: Sequence[Box]) -> Piece:
    short, long = sorted((mark.width, mark.height))
    if _is_pictured(mark, pictures):
        return Piece(mark, drawing=short > 10 or (short > 3 and long > 25), pictured=True, foreign=False)
    kinds = {block.kind for block in blocks if mark.share_inside(block.box.grown(3)) > 0.6}
    drawing = short > (40 if kinds & {"formula", "text", "list-item"} else 10)  # a big bracket is no drawing
    return Piece(mark, drawing, pictured=drawing, foreign=bool(kinds & {"formula", "table"}))


def _line_piece(
    line: TextLine, block: Block, pictures: Sequence[Box], size: float, margins: Sequence[float]
) -> Piece:
    pictured = _is_pictured(line.box, pictures)
    foreign = block.kind in ("formula", "table") or _starts_at_margin(line, size, margins)
    # A table with no caption of its own belongs to the figure that it adjoins.
    return Piece(
        line.box, False, pictured=pictured or block.kind == "table", foreign=foreign and not pictured
    )


def _is_pictured(box: Box, pictures: Sequence[Box]) -> bool:
    return any(box.share_inside(picture.grown(3)) > 0.6 for picture in pictures)


def _is_prose(block: Block, size: float, page: Box, margins: Sequence[float]) -> bool:
    if block.kind not in ("text", "list-item", "footnote", "title", "section-header"):
        return False
    if block.size < 0.75 * size and block.kind != "footnote":
        return False
    long_lines = sum(line.box.width > 0.25 * page.width and len(line.text) > 20 for line in block.lines)
    at_margin = _starts_at_margin(block.lines[0], size, margins)
    if _PANEL_LETTER.match(block.text):
        return long_lines > 1 and at_margin
    if block.kind in ("title", "section-header"):
        return block.size > 1.35 * size or (at_margin and bool(re.match(r"[A-Z\d][\d.]*\s", block.text)))
    return long_lines > 1 or (at_margin and (long_lines > 0 or block.text.endswith((".", ":"))))


def _titles_a_panel(block: Block, drawings: Sequence[Box]) -> bool:
    return bool(_PANEL_LETTER.match(block.text)) and any(
        drawing.gap_x(block.box) < 0 and -5 < block.box.y0 - drawing.y1 < 35 for drawing in drawings
    )


def _starts_at_margin(line: TextLine, size: float, margins: Sequence[float]) -> bool:
    return line.size > 0.93 * size and any(abs(line.box.x0 - margin) < 2.5 for margin in margins)


def _is_page_edge(mark: Box, page: Box) -> bool:
    """A border round the page, or the shadow that a scanner leaves along one side."""
    touches = mark.share_inside(page.grown(-3)) < 1
    return mark.area > 0.85 * page.area or (touches and min(mark.width, mark.height) < 25)


def _adjoins_figure_caption(box: Box, captions: Sequence[Caption], within: float = 35) -> bool:
    return any(c.label and c.box.gap_x(box) < 0 and -2 < c.box.gap_y(box) < within for c in captions)


def _running_margins(blocks: Sequence[Block], drawings: Sequence[Box], bands: Sequence[Box]) -> list[Box]:
    """Running headers and footers. The model also gives that name to the title of a plot at the top."""
    return [
        block.box
        for block in blocks
        if block.kind in ("page-header", "page-footer")
        and (any(block.box.share_inside(band) > 0.9 for band in bands) or block.box.height > block.box.width)
        and all(max(block.box.gap_y(mark), block.box.gap_x(mark)) > 8 for mark in drawings)
    ]


def _table_of(
    caption: Caption, captions: Sequence[Caption], blocks: Sequence[Block], marks: Sequence[Box]
) -> Box | None:
    """The table, or the ruled algorithm, that has this caption."""
    own = caption.box
    near = [block for block in blocks if block.box.gap_x(own) < 0 and -2 < block.box.gap_y(own) < 30]
    rules = [mark for mark in marks if mark.height < 3 and mark.width > 60 and mark.gap_x(own) < 0]
    tables = [block.box for block in near if block.kind == "table"] or [
        block.box
        for block in near
        if block.kind == "picture" and block.lines and not _adjoins_figure_caption(block.box, captions)
    ]
    if tables:
        table = min(tables, key=own.gap_y)
        grids = [mark for mark in marks if table.share_inside(mark) > 0.8 and mark.area < 1.5 * table.area]
        return union([table, *grids, *(rule for rule in rules if rule.gap_y(table) < 8)])
    under = next((rule for rule in rules if own.y0 < rule.middle_y < own.y1 + 8), None)
    closing = [
        r for r in rules if under and r.y0 > under.y1 and abs(r.x0 - under.x0) + abs(r.x1 - under.x1) < 3
    ]
    return union([under, min(closing, key=lambda rule: rule.y0)]) if under and closing else None


def _gutter(prose: Sequence[Box], page: Box) -> float | None:
    narrow = sum(box.height for box in prose if not box.x0 < page.middle_x < box.x1)
    return page.middle_x if narrow > sum(box.height for box in prose) / 2 else None
