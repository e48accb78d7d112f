"""Blocks of words as Markdown."""

import re
from collections.abc import Iterable, Sequence
from collections.abc import Set as AbstractSet

from ..content import Passage
from ..escaping import code_block, escape, escape_inline
from .blocks import Block, TextLine, Word, lines_of, rows_of
from .geometry import Box

_BULLET = re.compile(r"[•◦▪▫■□●○‣⁃∙·➢➤►✓–*-]\s+|[•▪■●➢]")
_UNSPACED = re.compile(r"[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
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
    rows = [" ".join(line.text for line in row) for row in rows_of(level)]
    return join_lines([*(line.text for line in lines if line.words[0].vertical), *rows], vocabulary)


def passage_of(block: Block, page: Box, vocabulary: AbstractSet[str]) -> Passage:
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
    bottoms, rights = [row[0].y1 for row in block.cells[:-1]], [cell.x1 for cell in block.cells[0][:-1]]
    grid: list[list[list[Word]]] = [[[] for _ in row] for row in block.cells]
    for word in (word for line in block.lines for word in line.words):
        row = sum(word.box.middle_y > bottom for bottom in bottoms)
        grid[row][sum(word.box.middle_x > right for right in rights)].append(word)
    rows = [
        "| "
        + " | ".join(escape_inline(text_of(lines_of(cell), vocabulary)).replace("|", r"\|") for cell in row)
        + " |"
        for row in grid
        if any(row)
    ]
    return "\n".join([rows[0], "|" + " --- |" * len(grid[0]), *rows[1:]])
