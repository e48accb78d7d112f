"""A change's unified diff, file by file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup, escape

from ....brain.text.links import CITATION
from .links import Links

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_PROPERTY = re.compile(r"---$|[a-z_]+:(?: |$)| +- ")
_LAST_PROPERTY_LINE = 30
_KINDS = {"+": "added", "-": "removed", " ": "same"}


class DiffLine(NamedTuple):
    kind: str
    """"added", "removed", "same", or "gap" between two hunks."""
    text: str


class FileDiff(NamedTuple):
    path: str
    new: bool
    properties: list[DiffLine]
    lines: list[DiffLine]
    """The body's, without the empty ones."""


def parse_diff(diff: str) -> list[FileDiff]:
    """Hunks are counted off, since a line of a note may look like any header."""
    files, path, rows = dict[str, FileDiff](), "", iter(diff.split("\n"))
    for row in rows:
        if row.startswith("+++ "):
            path = row[4:]
        elif hunk := _HUNK.match(row):
            file = files.setdefault(path, FileDiff(path, hunk[1] == "0", [], []))
            file.lines.extend([DiffLine("gap", "")] if file.lines else [])
            in_head = not file.lines and int(hunk[3]) <= _LAST_PROPERTY_LINE
            for line in _hunk_lines(rows, int(hunk[2] or 1), int(hunk[4] or 1)):
                in_head = in_head and _PROPERTY.match(line.text) is not None
                if in_head and line.kind != "same" and line.text != "---":
                    file.properties.append(line)
                elif not in_head and line.text.strip():
                    file.lines.append(line)
    return list(files.values())


def as_written(text: str, links: Links) -> Markup:
    """A line as it is written, but for its citations. A repaired link differs in nothing but its source."""
    pieces, position = list[Markup](), 0
    for found in CITATION.finditer(text):
        pieces += [escape(text[position : found.start()]), links.wikilink(found[0][2:-2], embed=False)]
        position = found.end()
    return Markup("").join([*pieces, escape(text[position:])])


def _hunk_lines(rows: Iterator[str], old: int, new: int) -> Iterator[DiffLine]:
    while (old > 0 or new > 0) and (row := next(rows, None)):
        old, new = old - (row[0] != "+"), new - (row[0] != "-")
        yield DiffLine(_KINDS.get(row[0], "same"), row[1:])
