"""A page as words, lines and blocks, whether the words came from a text layer or from OCR."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from statistics import median
from typing import NamedTuple

from .geometry import Box, union


class Word(NamedTuple):
    box: Box
    text: str
    size: float
    run: int  # words that the PDF or the OCR engine gave as one line share a number
    monospaced: bool = False
    vertical: bool = False
    struck: bool = False


@dataclass(frozen=True, eq=False)
class TextLine:
    words: tuple[Word, ...]

    @cached_property
    def box(self) -> Box:
        return union(word.box for word in self.words)

    @cached_property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @cached_property
    def size(self) -> float:
        return median(word.size for word in self.words)


class Region(NamedTuple):
    """What the layout model saw. `kind` is one of its classes: text, picture, table, caption, and so on."""

    kind: str
    box: Box
    cells: Sequence[Sequence[Box]] = ()


@dataclass(eq=False)
class Block:
    kind: str
    box: Box
    lines: list[TextLine] = field(default_factory=list)
    cells: Sequence[Sequence[Box]] = ()

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def size(self) -> float:
        return median(line.size for line in self.lines) if self.lines else 0.0


def fill(regions: Sequence[Region], words: Sequence[Word]) -> list[Block]:
    """Give every word to exactly one block, so that what the model overlooked is still read."""
    held: list[list[Word]] = [[] for _ in regions]
    smallest_first = sorted(range(len(regions)), key=lambda index: regions[index].box.area)
    reach = [region.box.grown(1.5) for region in regions]
    strays: list[TextLine] = []
    for _, grouped in groupby(words, key=lambda word: word.run):
        run = list(grouped)
        homes = [next((i for i in smallest_first if _holds(reach[i], word)), None) for word in run]
        home = next((index for index in homes if index is not None), None)
        if home is None:
            strays.append(TextLine(tuple(run)))
            continue
        for word, own in zip(run, homes, strict=True):
            home = home if own is None else own
            held[home].append(word)
    blocks = [
        Block(region.kind, region.box, lines_of(inside), region.cells)
        for region, inside in zip(regions, held, strict=True)
    ]
    for stray in strays:
        above = [i for i, b in enumerate(blocks) if b.box.y0 <= stray.box.y0 and b.box.gap_x(stray.box) < 0]
        place = max(above, key=lambda index: blocks[index].box.y0) + 1 if above else len(blocks)
        blocks.insert(place, Block("stray", stray.box, [stray]))
    return blocks


def _holds(box: Box, word: Word) -> bool:
    return box.x0 <= word.box.middle_x <= box.x1 and box.y0 <= word.box.middle_y <= box.y1


def lines_of(words: Iterable[Word]) -> list[TextLine]:
    """Lines from top to bottom. Runs at one height are joined, unless a wide gap parts them."""
    runs = [TextLine(tuple(run)) for _, run in groupby(words, key=lambda word: word.run)]
    lines: list[TextLine] = []
    for row in rows_of([run for run in runs if not run.words[0].vertical]):
        lines.append(row[0])
        for run in row[1:]:
            near = run.box.x0 - lines[-1].box.x1 < 2 * max(run.size, lines[-1].size)
            if near and not run.text.startswith(("Fig", "FIG", "Table")):
                lines[-1] = TextLine(lines[-1].words + run.words)
            else:
                lines.append(run)
    return lines + [run for run in runs if run.words[0].vertical]


def rows_of(lines: Iterable[TextLine]) -> list[list[TextLine]]:
    """Group lines that stand at one height, each row from left to right."""
    rows: list[list[TextLine]] = []
    for line in sorted(lines, key=_height_of):
        widest = max(rows[-1], key=lambda other: other.box.width) if rows else None
        if widest and _height_of(line) - _height_of(widest) < 0.55 * max(line.size, widest.size):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.box.x0) for row in rows]


def _height_of(line: TextLine) -> float:
    return median(word.box.middle_y for word in line.words)


def body_size(blocks: Sequence[Block]) -> float:
    """The size of the page's running text."""
    lines = [
        line for block in blocks if block.kind in ("text", "list-item", "caption") for line in block.lines
    ]
    sizes = [line.size for line in lines for _ in line.words]
    return median(sizes) if sizes else 10.0
