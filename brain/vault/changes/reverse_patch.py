"""Take one edit back out of a text that has been edited since."""

from difflib import unified_diff

from rapidfuzz.distance import Indel

MOST_DIFF_CHARACTERS = 20_000
# Every edit moves this date, so a later one must not count as an overlap.
_BOOKKEEPING = "updated:"


def reverse(before: str, after: str, current: str) -> str | None:
    """`current` without the edit from `before` to `after`. None if a later edit touched the same lines."""
    old, new, now = (text.splitlines(keepends=True) for text in (before, after, current))
    survivors = _survivors(new, now)
    result, position = list[str](), 0
    for start, end, restored in _hunks(new, old):
        place = _place(start, end, survivors, len(new), len(now))
        if place is None or place[0] < position:
            if all(line.startswith(_BOOKKEEPING) for line in (*new[start:end], *restored)):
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
