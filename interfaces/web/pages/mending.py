"""Correct, move and drop for a capture or one of its lines; rename and merge for a note."""

from starlette.responses import Response

from ....brain.text.encoding import unix_lines
from ....schemas.errors import NotFound
from ..captures import rows
from ..visit import Visit
from .editing import after_writing

_SUGGESTED = 4
_NAMES = 12


def show(visit: Visit) -> Response:
    views, name, handle = visit.views, visit.named["id"], visit.given("line")
    if (said := views.captures([name]).get(name)) is None:
        raise NotFound("That capture is neither in the stream nor in the inbox. It may have been forgotten.")
    [row] = rows(visit, [said])
    lines = row.lines
    named = [line for line in lines if line.handle == handle]
    line = next(iter(named or (lines if len(lines) == 1 else ())), None)
    hits = visit.brain.search(line.statement if line else row.gist or name, kind="note", limit=20).hits
    elsewhere = dict.fromkeys(hit.path for hit in hits if not line or hit.path != line.path)
    return visit.page(
        "mend",
        row=row,
        line=line,
        is_stale=bool(handle and not named),
        suggested=list(elsewhere)[:_SUGGESTED],
    )


def show_names(visit: Visit) -> Response:
    return visit.page("names", paths=visit.views.browse.notes_like(visit.given("q"), _NAMES))


def correct(visit: Visit) -> Response:
    written = visit.brain.correct(visit.named["id"], unix_lines(visit.field("text")), line=_line(visit))
    return after_writing(visit, written, "corrected")


def move(visit: Visit) -> Response:
    return after_writing(
        visit, visit.brain.move(visit.named["id"], visit.field("note"), line=_line(visit)), "moved"
    )


def drop(visit: Visit) -> Response:
    return after_writing(visit, visit.brain.drop(visit.named["id"], line=_line(visit)), "withdrawn")


def rename(visit: Visit) -> Response:
    return after_writing(visit, visit.brain.rename(visit.named["path"], visit.field("new")), "renamed")


def merge(visit: Visit) -> Response:
    return after_writing(visit, visit.brain.merge(visit.named["path"], visit.field("into")), "merged")


def _line(visit: Visit) -> str | None:
    return visit.field("line") or None
