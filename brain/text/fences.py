"""Fenced code, by CommonMark's rules, without loading a Markdown parser."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

_OPENING = re.compile(r"([ \t>]*)((?:[-*+]|\d{1,9}[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})")


def mark_fenced(lines: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is in fenced code or is one of the fences.

    A fence that is never closed ends with its quotation or list item, else with the text.
    """
    marks, depth, indent = "", 0, 0
    for line in lines:
        if marks:
            bare = line.lstrip(" \t>")
            margin = line[: len(line) - len(bare)]
            if margin.count(">") >= depth and (not bare.strip() or len(margin.expandtabs(4)) >= indent):
                if (
                    margin.count(">") == depth
                    and bare.startswith(marks)
                    and not bare.lstrip(marks[0]).strip()
                ):
                    marks = ""
                yield line, True
                continue
            marks = ""
        if ("```" in line or "~~~" in line) and (found := _OPENING.match(line)):
            marks, depth, indent = found[3], found[1].count(">"), found.start(3) if found[2] else 0
        yield line, bool(marks)


def split_fenced(text: str) -> list[tuple[str, bool]]:
    """The stretches of prose and of code, each with whether it is code. Joined, they are the text."""
    runs = groupby(mark_fenced(re.findall(r"[^\n]*\n|[^\n]+", text)), lambda marked: marked[1])
    return [("".join(line for line, _ in run), is_code) for is_code, run in runs]


def without_fenced(text: str) -> str:
    """The prose, with an empty line where code was."""
    return "".join("\n" if is_code else stretch for stretch, is_code in split_fenced(text))


def fence(text: str, language: str = "") -> str:
    """`text` in a fence that nothing in it can close."""
    marks = "`" * max(3, max(map(len, re.findall(r"`+", text)), default=0) + 1)
    return f"{marks}{language}\n{text}\n{marks}"
