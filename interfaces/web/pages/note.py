"""A note: its text, properties, backlinks and history."""

import re
from bisect import bisect_right

from starlette.responses import Response

from ....brain.markdown import Note, parse_text
from ....brain.markdown.note import scalars
from ....schemas.errors import BadInput
from ..markup.diffs import as_written
from ..markup.links import Links
from ..markup.markdown import render_markdown
from ..markup.references import lines_of
from ..urls import obsidian_url
from ..visit import Visit

_PAGE_CHARACTERS = 150_000
_RECENT_CHANGES = 6
_BOOKKEEPING = ("id", "generated", "body_hash", "title", "trace")


def show(visit: Visit) -> Response:
    views = visit.views
    found = visit.brain.read(visit.named["path"])
    if found.lines:  # The id of a filed capture names a passage of the stream.
        return visit.redirect(f"/note/{found.path}", "here", lines="-".join(map(str, found.lines)))
    note, links = parse_text(found.path, found.text), Links(visit.references, found.path)
    marked, starts = _marked(visit, note), _page_starts(note)
    page = max(1, bisect_right(starts, marked[0])) if marked else min(visit.number("page"), len(starts))
    first, lines = starts[page - 1], note.lines
    if title := next(
        (head for head in note.headings[:1] if head.level == 1 and head.text == note.title), None
    ):
        lines[title.line - 1 : title.body_line - 1] = [""] * (title.body_line - title.line)
    text = "\n".join(lines[first - 1 : starts[page] - 1 if page < len(starts) else None])
    root = views.folder
    return visit.page(
        "note",
        note=found,
        body=render_markdown(
            text,
            links,
            marked=marked and (marked[0] - first + 1, marked[1] - first + 1),
            original=views.pdf_of(found.path),
        ),
        properties={
            name: [as_written(text, links) for text in scalars(value)]
            for name, value in note.properties.items()
            if name not in _BOOKKEEPING and scalars(value)
        },
        backlinks=sorted(found.backlinks, key=lambda link: views.layout.is_generated(link.path)),
        # Finding a note's changes can read the whole log, which on S3 is a request for each.
        changes=visit.brain.history(found.path, limit=_RECENT_CHANGES).changes if root else None,
        zone=views.zone,
        obsidian=obsidian_url(root, found.path) if root else None,
        page=page,
        more=page < len(starts),
    )


def _marked(visit: Visit, note: Note) -> tuple[int, int] | None:
    if part := visit.query.get("at"):
        lines = lines_of(note, part)
        return lines if lines is None or part.startswith("^") else (lines[0], lines[0])
    if not (given := visit.query.get("lines")):
        return None
    if not (span := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", given)):
        raise BadInput("`lines` must be a line's number, or two such as 12-18.")
    return int(span[1]), int(span[2] or span[1])


def _page_starts(note: Note) -> list[int]:
    """A long note is shown in parts, cut between blocks."""
    starts, lines, size = [note.body_line], note.lines, 0
    for block in note.blocks:
        if size > _PAGE_CHARACTERS:
            starts.append(block.line)
            size = 0
        size += sum(map(len, lines[block.line - 1 : block.end]))
    return starts
