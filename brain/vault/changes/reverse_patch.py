"""Take one edit back out of a text that has been edited since."""

import re
from difflib import unified_diff

from rapidfuzz.distance import Indel

from ...text.front_matter import split_front_matter

MOST_DIFF_CHARACTERS = 20_000
# Every filing may change these properties of our notes, so a later one must not count as an overlap.
_BOOKKEEPING = re.compile(r"(?:updated|confidence|links|tags):| +- ")
_HEADING = re.compile(r"#{1,6} ")
_SAID = re.compile(r"\s*[-*+] .*#\^|>|\^")
"""A filed line, or a line of an entry in the stream."""


def reverse(before: str, after: str, current: str) -> str | None:
    """`current` without the edit from `before` to `after`. None if a later edit touched the same lines."""
    old, new, now = (text.splitlines(keepends=True) for text in (before, after, current))
    survivors = _survivors(new, now)
    result, position = list[str](), 0
    head, is_ours = len(split_front_matter(after)[0].splitlines()), "\nid: nc-" in after[:200]
    for start, end, restored in _hunks(new, old):
        place = _place(start, end, survivors, len(new), len(now))
        if not restored and start >= head and (kept := _without(new, start, end, now, survivors)):
            place, restored = kept
        if place is None or place[0] < position:
            lines = (*new[start:end], *restored)
            if all(line.startswith("updated:") for line in lines) or (
                is_ours and end <= head and all(map(_BOOKKEEPING.match, lines))
            ):
                continue
            return None
        result += now[position : place[0]] + restored
        position = place[1]
    result += now[position:]
    ending = "\r\n" if "\r\n" in current else "\n"
    # A restored last line may have had no line end, and may no longer be last.
    return "".join(line + ending if line.splitlines() == [line] else line for line in result[:-1]) + "".join(
        result[-1:]
    )


def reverse_creation(after: str, current: str) -> str | None:
    """A page that was started for some filed lines, without them. None if it was made for anything else."""
    head, body = split_front_matter(after)
    lines = body.splitlines(keepends=True)
    if not all(_SAID.match(line) or _HEADING.match(line) or not line.strip() for line in lines):
        return None
    title = lines[:1] if lines and lines[0].startswith("# ") else []
    return reverse("".join([head, *title]), after, current) if any(map(_SAID.match, lines)) else None


def _without(
    new: list[str], start: int, end: int, now: list[str], survivors: dict[int, int]
) -> tuple[tuple[int, int], list[str]] | None:
    """Where the added lines `start:end` stand now, and what has to stay there.

    That is whatever was added among them since, and a heading of theirs that has gained other lines.
    """
    if any(line not in survivors for line in range(start, end) if new[line].strip()):
        return None
    if not (own := {survivors[line] for line in range(start, end) if line in survivors}):
        return None
    first, last, later = min(own), max(own) + 1, set(range(len(now))) - set(survivors.values())
    for at in [at for at in own if _HEADING.match(now[at])]:
        stop = next((below for below in range(at + 1, len(now)) if _HEADING.match(now[below])), len(now))
        if any(below in later and now[below].strip() for below in range(at, stop)):
            own -= {at, *(near for near in (at - 1, at + 1) if near in own and not now[near].strip())}
    return (first, last), [now[at] for at in range(first, last) if at not in own]


def diff(path: str, before: str, after: str) -> str:
    return "\n".join(unified_diff(before.splitlines(), after.splitlines(), path, path, n=2, lineterm=""))


def _numbered(first: list[str], second: list[str]) -> tuple[list[int], list[int]]:
    numbers: dict[str, int] = {}
    one, other = ([numbers.setdefault(line, len(numbers)) for line in lines] for lines in (first, second))
    return one, other


def _survivors(lines: list[str], later: list[str]) -> dict[int, int]:
    """Where each of `lines` now stands in `later`, whatever its line end has become."""
    bare = ([line.rstrip("\r\n") for line in text] for text in (lines, later))
    blocks = Indel.opcodes(*_numbered(*bare)).as_matching_blocks()
    return {block.a + offset: block.b + offset for block in blocks for offset in range(block.size)}


def _hunks(source: list[str], target: list[str]) -> list[tuple[int, int, list[str]]]:
    """Each run of `source` lines that differs, with the `target` lines that take its place."""
    hunks, at_source, at_target = [], 0, 0
    for block in Indel.opcodes(*_numbered(source, target)).as_matching_blocks():
        if block.a > at_source or block.b > at_target:
            hunks.append((at_source, block.a, target[at_target : block.b]))
        at_source, at_target = block.a + block.size, block.b + block.size
    return hunks


def _place(
    start: int, end: int, survivors: dict[int, int], count: int, now_count: int
) -> tuple[int, int] | None:
    """The lines of the current text that stand for `start:end`."""
    if start < end:
        places = [survivors.get(line) for line in range(start, end)]
        first = places[0]
        return (
            (first, first + end - start)
            if first is not None and places == list(range(first, first + end - start))
            else None
        )
    if start - 1 in survivors:
        return survivors[start - 1] + 1, survivors[start - 1] + 1
    if start in survivors:
        return survivors[start], survivors[start]
    return (0, 0) if start == 0 else (now_count, now_count) if start == count else None
