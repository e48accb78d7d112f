"""Blocks of words as Markdown."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import replace
from itertools import groupby

from ..content import Passage
from ..escaping import code_block, escape
from ..formats.tables import cell
from .blocks import Block, TextLine, Word, lines_of, rows_of
from .geometry import Box
from .labels import label_of

_BULLET = re.compile(r"[•◦▪▫■□●○‣⁃∙·➢➤►✓–*-]\s+|[•▪■●➢]")
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_STRIKE, _UNSTRIKE = "\ue000", "\ue001"  # They survive escaping, and no word from a page holds them.
_ADDRESS = re.compile(r"\S+@\S+")
_FOOTNOTE = re.compile(r"\d\d?[A-Z][a-z]")
_KEEPS_HYPHEN = frozenset(
    {"self", "non", "well", "high", "low", "long", "cross", "two", "three", "real", "large"}
)


def vocabulary_of(text: str) -> frozenset[str]:
    """A page's words, which tell a word broken at the line's end from a hyphenated one."""
    return frozenset(re.findall(r"\w+(?:-\w+)?", text.lower()))


def join_lines(lines: Iterable[str], vocabulary: AbstractSet[str] = frozenset()) -> str:
    parts: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if not parts:
            pass
        elif parts[-1].endswith("\xad"):
            parts[-1] = parts[-1][:-1]
        elif broken := re.search(r"(\S*\w)[-‐]$", parts[-1][-60:]):
            if _is_one_word(broken[1].lower(), line, vocabulary):
                parts[-1] = parts[-1][:-1]
        elif not (_UNSPACED.match(parts[-1][-1]) and _UNSPACED.match(line[0])):
            parts.append(" ")
        parts.append(line)
    return "".join(parts)


def _is_one_word(head: str, line: str, vocabulary: AbstractSet[str]) -> bool:
    if not (head[-1].isalpha() and line[0].islower()) or "/" in head:
        return False
    stem, tail = re.split(r"\W", head)[-1], re.split(r"\W", line)[0]
    if stem + tail in vocabulary:
        return True
    return f"{stem}-{tail}" not in vocabulary and stem not in _KEEPS_HYPHEN


def text_of(lines: Sequence[TextLine], vocabulary: AbstractSet[str] = frozenset()) -> str:
    level = [line for line in lines if not line.words[0].vertical]
    if any(_RIGHT_TO_LEFT.search(line.text) for line in level):
        ways = [_direction(word.text) for line in level for word in line.words]
        rows = [
            _in_reading_order(row, "R" if ways.count("R") >= ways.count("L") else "L")
            for row in rows_of(level)
        ]
    else:
        rows = [" ".join(line.text for line in row) for row in rows_of(level)]
    return join_lines([*(line.text for line in lines if line.words[0].vertical), *rows], vocabulary)


def _direction(word: str) -> str:
    classes = set(map(unicodedata.bidirectional, word))
    return "R" if classes & {"R", "AL"} else "L" if "L" in classes else ""


def _in_reading_order(row: Sequence[TextLine], base: str) -> str:
    """Words in the paragraph's direction, and each stretch of the other script in its own."""
    words = [
        word.text for word in sorted((word for line in row for word in line.words), key=lambda w: w.box.x0)
    ]
    words = words[::-1] if base == "R" else words
    ways = [_direction(word) for word in words]
    for index, way in enumerate(ways):  # A number or a sign goes with its neighbours, if they agree.
        after = next(filter(None, ways[index:]), base)
        ways[index] = way or (after if index and ways[index - 1] == after else base)
    runs = (
        (way, [word for _, word in run])
        for way, run in groupby(zip(ways, words, strict=True), lambda pair: pair[0])
    )
    return " ".join(word for way, run in runs for word in (run if way == base else reversed(run)))


def passage_of(block: Block, page: Box, vocabulary: AbstractSet[str]) -> Passage:
    def marked(word: Word) -> Word:
        struck = word.struck and "√" not in word.text and any(map(str.isalnum, word.text))  # not a root's bar
        return word._replace(text=f"{_STRIKE}{word.text}{_UNSTRIKE}") if struck else word

    lines = [TextLine(tuple(map(marked, line.words))) for line in block.lines]
    passage = _passage(replace(block, lines=lines), page, vocabulary)
    passage.text = re.sub(
        f"[{_STRIKE}{_UNSTRIKE}]", "~~", passage.text.replace(f"{_UNSTRIKE} {_STRIKE}", " ")
    )
    if passage.kind == "text":
        label, rows = label_of(passage.text), rows_of(lines)
        is_footnote = _FOOTNOTE.match(passage.text) or _ADDRESS.fullmatch(passage.text)
        if block.kind in ("footnote", "caption", "table") or (label and label.set_off) or is_footnote:
            passage.kind = "aside"
        right = max(line.box.x1 for line in lines)
        wide = len(rows) > 1 or (block.box.width > 0.33 * page.width and len(passage.text) > 40)
        passage.size, passage.ends_full = block.size, wide and rows[-1][-1].box.x1 > right - block.size
    return passage


def _passage(block: Block, page: Box, vocabulary: AbstractSet[str]) -> Passage:
    if block.kind == "table" and len(block.cells) > 1 and len(block.cells[0]) > 1:
        return Passage(text=_table(block, vocabulary))
    text = text_of(block.lines, vocabulary)
    if block.kind in ("title", "section-header") and len(text) < 250:
        return Passage(kind="heading", text=escape(text), size=round(block.size))
    at_edge = block.box.y1 < 0.09 * page.height or block.box.y0 > 0.91 * page.height
    if block.kind in ("page-header", "page-footer") or (at_edge and len(block.lines) == 1):
        return Passage(kind="margin", text=escape(text))
    if len(block.lines) > 1 and all(word.monospaced for line in block.lines for word in line.words):
        return Passage(text=code_block(_indented(block)))
    if bullet := _BULLET.match(text):
        return Passage(text=f"- {escape(text[bullet.end() :])}")
    return Passage(text=escape(text))


def _indented(block: Block) -> str:
    first = block.lines[0].words[0]
    letter = max(1.0, first.box.width / len(first.text))
    return "\n".join(
        " " * round((row[0].box.x0 - block.box.x0) / letter) + "  ".join(line.text for line in row)
        for row in rows_of(block.lines)
    )


def _table(block: Block, vocabulary: AbstractSet[str]) -> str:
    bottoms, rights = [row[0].y1 for row in block.cells[:-1]], [box.x1 for box in block.cells[0][:-1]]
    grid: list[list[list[Word]]] = [[[] for _ in row] for row in block.cells]
    for word in (word for line in block.lines for word in line.words):
        row = sum(word.box.middle_y > bottom for bottom in bottoms)
        grid[row][sum(word.box.middle_x > right for right in rights)].append(word)
    rows = [
        "| " + " | ".join(cell(text_of(lines_of(words), vocabulary)) for words in row) + " |"
        for row in grid
        if any(row)
    ]
    return "\n".join([rows[0], "|" + " --- |" * len(grid[0]), *rows[1:]])
