"""One prepared page as passages and pictures, in reading order."""

import re
from collections.abc import Sequence
from collections.abc import Set as AbstractSet
from dataclasses import replace

from PIL import Image

from ..content import Images, Page, Passage, Picture
from ..formats.pictures import keep
from .blocks import Block, TextLine
from .captions import find_captions
from .columns import column_by_column
from .figures import Found, find_figures
from .geometry import Box, union
from .prepare_page import PreparedPage
from .prose import passage_of, text_of, vocabulary_of

PADDING = 3.0  # points of paper kept round a figure


def parts_of_page(prepared: PreparedPage, number: int, images: Images, *, is_image: bool = False) -> Page:
    """Crops are added to `images`."""
    vocabulary = vocabulary_of(" ".join(block.text for block in prepared.blocks))
    figures = find_figures(prepared.blocks, find_captions(prepared.blocks), prepared.ink)
    one_picture = (
        is_image and not any(figure.caption for figure in figures) and not _is_mostly_text(prepared.blocks)
    )
    fills_the_page = not figures and not prepared.blocks and prepared.ink.share() > 0.02
    if one_picture or fills_the_page:
        figures = [Found(prepared.ink.page, None)]
    owner = {line: figure for figure in figures if figure.caption for line in figure.caption.lines}
    inside: dict[Found, list[TextLine]] = {figure: [] for figure in figures}
    blocks = column_by_column(prepared.blocks, prepared.ink.page)
    for block in blocks:
        around = [
            f
            for f in figures
            if f.caption or block.kind == "picture" or block.box.share_inside(f.box.grown(3)) > 0.6
        ]
        for line in (line for line in block.lines if line not in owner):
            if figure := next((f for f in around if line.box.share_inside(f.box.grown(2)) > 0.6), None):
                inside[figure].append(line)
                owner[line] = figure

    places = {figure: _place(figure, blocks) for figure in figures}
    parts: list[Passage | Picture] = []
    for index, block in enumerate([*blocks, None]):
        parts += [_picture(f, inside[f], prepared, images, vocabulary) for f in figures if places[f] == index]
        if block and (lines := [line for line in block.lines if line not in owner]):
            if block.kind == "formula" and lines == block.lines:
                parts.append(_equation(block, prepared, images))
            else:
                parts.append(passage_of(replace(block, lines=lines), prepared.ink.page, vocabulary))
    return Page(
        number=number, parts=parts, scanned=prepared.scanned, has_hidden_text=prepared.has_hidden_text
    )


def _equation(block: Block, prepared: PreparedPage, images: Images) -> Picture:
    """Its characters are kept for search, but only the picture shows what stands over and under what."""
    box = union([block.box, *(line.box for line in block.lines)]).grown(1.5).clipped(prepared.ink.page)
    last = max((word for line in block.lines for word in line.words), key=lambda word: word.box.x1)
    number = re.fullmatch(r"\(([A-Z]?[\d.]{1,6}[a-z]?)\)", last.text)
    return Picture(
        is_equation=True,
        label=f"Equation {number[1]}" if number else "Equation",
        image=keep(Image.fromarray(prepared.crop(box)), images),
        text=text_of(block.lines),
    )


def _is_mostly_text(blocks: Sequence[Block]) -> bool:
    """Whether an image file is a page, rather than one chart or photograph."""
    running = (block for block in blocks if block.kind in ("text", "list-item", "table"))
    return sum(len(line.text) for block in running for line in block.lines if len(line.text) > 30) > 300


def _place(figure: Found, blocks: Sequence[Block]) -> int:
    """The block before which the figure is read."""
    for index, block in enumerate(blocks):
        if (
            figure.caption.lines[0] in block.lines
            if figure.caption
            else block.box.share_inside(figure.box.grown(3)) > 0.5
        ):
            return index
    below = (
        i for i, b in enumerate(blocks) if b.box.y0 > figure.box.middle_y and b.box.gap_x(figure.box) < 0
    )
    return next(below, len(blocks))


def _picture(
    figure: Found, lines: list[TextLine], prepared: PreparedPage, images: Images, vocabulary: AbstractSet[str]
) -> Picture:
    crop = figure.box.grown(PADDING).clipped(prepared.ink.page)
    # Small labels on a scan read better from the enlarged crop than from the page, so they are read again.
    words = [] if prepared.scanned else [word.box for line in lines for word in line.words]
    return Picture(
        label=figure.caption.label if figure.caption else "",
        caption=text_of(figure.caption.lines, vocabulary) if figure.caption else "",
        bbox=_rounded(prepared.in_original(figure.box), 1),
        image=keep(Image.fromarray(prepared.crop(crop)), images),
        text=text_of(lines, vocabulary),
        unread=True,
        read_boxes=[_rounded(_as_shares(box, crop), 4) for box in words],
    )


def _as_shares(box: Box, crop: Box) -> Box:
    left, top, width, height = crop.x0, crop.y0, crop.width, crop.height
    return Box(
        (box.x0 - left) / width, (box.y0 - top) / height, (box.x1 - left) / width, (box.y1 - top) / height
    )


def _rounded(box: Box, digits: int) -> Box:
    return Box(*(round(side, digits) for side in box))
