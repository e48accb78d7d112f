"""What a person typed beside a filed line, which a mend must keep with that line."""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile

from ..markdown import bare_lines
from ..pages.cited import with_lines
from ..pages.facts import parse_fact
from ..text.links import CITATION


def set_apart(text: str, ids: Collection[str]) -> str:
    """Move the words typed after a citation of one of `ids` to a line below, so that the line reads as filed."""
    for number, line in reversed(list(enumerate(bare_lines(text), 1))):
        ends = [found.end() for found in CITATION.finditer(line) if found[2] in ids]
        if ends and not parse_fact(line) and parse_fact(filed := line[: ends[-1]]):
            text = with_lines(text, number, [filed.lstrip(), f"  - {line[ends[-1] :].strip()}"])
    return text


def cut_nested(text: str, number: int) -> tuple[str, list[str]]:
    """The text without the lines that are indented under one line, and those lines."""
    line, *rest = bare_lines(text)[number - 1 :]
    indent = line.removesuffix(line.lstrip())
    nested = list(takewhile(re.compile(rf"{indent}\s+\S").match, rest))
    for _ in nested:
        text = with_lines(text, number + 1, [])
    return text, [one.removeprefix(indent) for one in nested]


def with_nested(text: str, number: int, nested: Sequence[str]) -> str:
    return with_lines(text, number, [bare_lines(text)[number - 1].lstrip(), *nested])
