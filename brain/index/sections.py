"""Where a text is cut into sections: at headings, then between blocks, and never inside code or a table row."""

import re
from bisect import bisect
from collections.abc import Container, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ..markdown import Block, Note
from ..markdown.structure import read_structure
from ..text.sentences import split_sentences
from ..text.tokens import estimate_tokens

SECTION_TOKENS = 140


class Cut(NamedTuple):
    heading: tuple[str, ...]
    first: int
    last: int
    text: str
    table_header: str = ""  # for rows that were cut off from it


def cut_note(note: Note, lines: Sequence[str], taken: Container[int]) -> Iterator[Cut]:
    """The note's prose. Lines in `taken` are indexed in another way, and no section reaches across one."""
    headings = {heading.line: heading for heading in note.headings}
    code_ends = dict(note.code)
    heading, run = (), list[Cut]()
    for block, following in zip(note.blocks, [*note.blocks[1:], None], strict=False):
        if block.line in headings:
            yield from _pack(run, lines)
            own, run = headings[block.line], []
            heading = own.path
            if not following or following.line > own.end:  # Nothing stands under it, so it is the text.
                yield Cut(heading, block.line, block.end, lines[block.line - 1])
        elif block.kind != "rule":
            for piece in _pieces(block, heading, lines, code_ends, taken):
                if piece:
                    run.append(piece)
                else:
                    yield from _pack(run, lines)
                    run = []
    yield from _pack(run, lines)


def cut_plain(text: str) -> list[Cut]:
    """A capture's words, with lines counted from its own first."""
    lines = text.split("\n")
    if estimate_tokens(text) <= 2 * SECTION_TOKENS:
        return [Cut((), 1, len(lines), text)]
    code_ends = dict(read_structure(lines, 1).code) if "```" in text or "~~~" in text else {}
    pieces = _pieces(Block("paragraph", 1, len(lines)), (), lines, code_ends, ())
    return list(_pack([piece for piece in pieces if piece], lines))


def _pieces(
    block: Block,
    heading: tuple[str, ...],
    lines: Sequence[str],
    code_ends: dict[int, int],
    taken: Container[int],
) -> Iterator[Cut | None]:
    """A block whole if it is short, else by line. None stands for a line that is taken."""
    whole = "\n".join(lines[block.line - 1 : block.end])
    numbers = range(block.line, block.end + 1)
    if estimate_tokens(whole) <= SECTION_TOKENS and not any(number in taken for number in numbers):
        yield Cut(heading, block.line, block.end, whole)
        return
    done = 0
    for number in numbers:
        line = lines[number - 1]
        if number <= done or not line.strip():
            continue
        if number in taken:
            yield None
        elif number in code_ends:
            done = code_ends[number]
            yield Cut(heading, number, done, "\n".join(lines[number - 1 : done]))
        elif block.kind == "table" or line.lstrip("> ").startswith("|"):
            header = lines[block.line - 1][:300] if block.kind == "table" and number > block.line else ""
            yield Cut(heading, number, number, line, header)
        else:
            yield from (Cut(heading, number, number, part) for part in _split_line(line))


def _split_line(line: str) -> Iterator[str]:
    """A long line in parts of about equal size that end at a sentence, else at a word."""
    tokens = estimate_tokens(line)
    if tokens <= SECTION_TOKENS * 1.25:
        yield line
        return
    size = len(line) // -(-tokens // SECTION_TOKENS)
    start, ends = 0, list(accumulate(map(len, split_sentences(line))))
    while len(line) - start > size * 1.25:
        low, aim, high = start + size * 3 // 4, start + size, start + size * 5 // 4
        spaces = (low + found.end() for found in re.finditer(r"\s+", line[low:high]))
        choices = ends[bisect(ends, low) : bisect(ends, high)] or list(spaces) or [aim]
        stop = min(choices, key=lambda end: abs(end - aim))
        yield line[start:stop].rstrip()
        start = stop
    yield line[start:]


def _pack(pieces: Sequence[Cut], lines: Sequence[str]) -> Iterator[Cut]:
    """Join neighbours up to the size of a section. A short rest joins the section before it."""
    sizes = [estimate_tokens(piece.text) for piece in pieces]
    left, start, filled = sum(sizes), 0, 0
    for at, piece in enumerate(pieces):
        filled, left = filled + sizes[at], left - sizes[at]
        following = pieces[at + 1] if at + 1 < len(pieces) else None
        if following and _is_whole(piece, lines) and _is_whole(following, lines):
            fits = filled + sizes[at + 1] <= SECTION_TOKENS
            if fits or min(left, filled) <= SECTION_TOKENS // 5:
                continue
        first = pieces[start]
        text = piece.text if start == at else "\n".join(lines[first.first - 1 : piece.last])
        if text.strip():
            yield first._replace(last=piece.last, text=text)
        start, filled = at + 1, 0


def _is_whole(piece: Cut, lines: Sequence[str]) -> bool:
    return piece.first < piece.last or len(piece.text) == len(lines[piece.first - 1])
