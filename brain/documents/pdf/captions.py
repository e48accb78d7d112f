"""Find the captions on a page, wherever the layout model put their lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .blocks import Block, TextLine
from .geometry import Box, union
from .labels import Label, label_of

_CONTENTS_ENTRY = re.compile(r"(?:\. ?){4,}\s*\d+$")


@dataclass(frozen=True, eq=False)
class Caption:
    label: str  # empty for a table, an algorithm or a listing
    lines: tuple[TextLine, ...]
    certain: bool  # it is a caption even with no picture in sight

    @property
    def box(self) -> Box:
        return union(line.box for line in self.lines)


def find_captions(blocks: Sequence[Block]) -> list[Caption]:
    block_of = {line: block for block in blocks for line in block.lines if not line.words[0].vertical}
    openers = {
        line: label
        for line, block in block_of.items()
        if (label := label_of(line.text)) and _opens_caption(line, label, block, block_of)
    }
    captions = []
    for line, label in openers.items():
        lines = _run_on(
            line, {other: block for other, block in block_of.items() if other not in openers}, block_of[line]
        )
        if not any(_CONTENTS_ENTRY.search(part.text) for part in lines):
            certain = label.set_off or (block_of[line].kind == "caption" and not label.running)
            captions.append(Caption(label.name, tuple(lines), certain))
    return captions


def _opens_caption(line: TextLine, label: Label, block: Block, block_of: dict[TextLine, Block]) -> bool:
    """A paragraph's line can start with "Figure 2." too, when a sentence happens to end there."""
    first = line is block.lines[0]
    if label.running and not (first and block.kind == "caption"):
        return False
    if first and block.kind == "caption":
        return True
    return not any(
        _follows(line, other, 0.45)
        or (
            other.box.gap_y(line.box) < -0.5 * line.size and 0 <= line.box.x0 - other.box.x1 < 0.6 * line.size
        )
        for other, home in block_of.items()
        if other is not line
        and home.kind in ("text", "list-item", "footnote", "caption")
        and len(other.words) > 4
        and not other.text.startswith("(")
        and abs(other.size - line.size) < 0.15 * line.size
    )


def _follows(line: TextLine, previous: TextLine, leading: float) -> bool:
    gap = line.box.y0 - previous.box.y1
    below = line.box.middle_y - previous.box.middle_y > 0.5 * previous.size
    return below and gap < leading * previous.size and line.box.gap_x(previous.box) < 0


def _run_on(opener: TextLine, others: dict[TextLine, Block], home: Block) -> list[TextLine]:
    """The opening line and the lines that continue it."""
    lines, row = [opener], opener
    in_order = sorted(others, key=lambda line: line.box.x0)
    while True:
        for line in in_order:
            level = abs(line.box.middle_y - row.box.middle_y) < 0.5 * row.size
            within = line.box.x0 < union(part.box for part in lines).x1
            reach = 3 if len(row.words) <= 3 and row is opener else 1
            if (
                level
                and line not in lines
                and line.box.x0 > row.box.x0
                and (within or line.box.x0 - row.box.x1 < reach * row.size)
            ):
                lines.append(line)
                row = TextLine(row.words + line.words)
        below = [line for line in in_order if line not in lines and _continues(line, others[line], row, home)]
        if not below:
            return lines
        row = min(below, key=lambda line: (round(line.box.middle_y / row.size), line.box.x0))
        lines.append(row)


def _continues(line: TextLine, block: Block, row: TextLine, home: Block) -> bool:
    if block is home and home.kind in ("caption", "text"):
        return _follows(line, row, 1.2 if home.kind == "caption" else 0.8)
    alike = abs(line.size - row.size) < 0.2 * row.size
    return (
        alike
        and (block is home or block.kind not in ("picture", "table", "section-header"))
        and _follows(line, row, 0.5)
    )
