"""A change's unified diff, file by file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup, escape

from ....brain.text.links import WIKILINK
from .links import Links
from .markdown import render_line

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_PROPERTY = re.compile(r"---$|[a-z_]+:(?: |$)| +- ")
_LAST_PROPERTY_LINE = 30
_OPENING = re.compile(r"(?:#{1,6} +|[-*+] +(?:\[(.)\] +)?)?")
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

    @property
    def gist(self) -> list[DiffLine]:
        """What a reader needs: no properties, no title, and of the unchanged lines only the headings."""
        lines = (
            self.lines[1:] if self.new and self.lines[1:] and self.lines[0].text[:2] == "# " else self.lines
        )
        if not any(line.kind in ("added", "removed") for line in lines):
            return self.properties
        return [line for line in lines if line.kind in ("added", "removed") or line.text.startswith("##")]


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


def as_read(text: str, links: Links) -> Markup:
    """A line as its note would show it. A bullet is left out, since it looks like a removal."""
    opening = _OPENING.match(text)
    assert opening
    box = "" if opening[1] is None else "☐ " if opening[1] == " " else "☑\ufe0e "
    return Markup(box) + render_line(text[opening.end() :], links)


def as_written(text: str, links: Links) -> Markup:
    """A line as it is written, but for its wikilinks, which can be followed."""
    pieces = WIKILINK.split(text)
    return Markup("").join(
        links.wikilink(piece, embed=False) if at % 3 == 2 else escape(piece)
        for at, piece in enumerate(pieces)
    )


def _hunk_lines(rows: Iterator[str], old: int, new: int) -> Iterator[DiffLine]:
    while (old > 0 or new > 0) and (row := next(rows, None)):
        old, new = old - (row[0] != "+"), new - (row[0] != "-")
        yield DiffLine(_KINDS.get(row[0], "same"), row[1:])
