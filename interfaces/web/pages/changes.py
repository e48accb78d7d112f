"""Changes: the list of them, each as a diff, and Undo."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from markupsafe import Markup
from starlette.responses import Response

from ....schemas.change import ChangeSummary, LogEntry
from ..markup.diffs import FileDiff, as_read, as_written, parse_diff
from ..markup.links import Links
from ..visit import Visit

_PER_PAGE = 50


class ShownChange(NamedTuple):
    summary: ChangeSummary
    at: datetime
    files: list[FileDiff]
    others: list[str]
    """What it wrote that has no diff here."""
    cut: bool
    undone: bool
    can_undo: bool
    line: Callable[[str, str], Markup]


def shown_change(visit: Visit, which: LogEntry | str, *, exact: bool = False) -> ShownChange:
    """`exact` shows its lines as Markdown source."""
    views, show = visit.views, as_written if exact else as_read
    summary, cut, undone, final = views.change(which)
    files = parse_diff(summary.diff or "")
    kinds, diffed = (
        {path: views.layout.kind_of(path) for path in summary.paths},
        {file.path for file in files},
    )
    return ShownChange(
        summary=summary,
        at=summary.at.astimezone(views.zone),
        files=sorted(files, key=lambda file: kinds.get(file.path) != "note"),
        others=[path for path, kind in kinds.items() if path not in diffed and kind != "inbox"],
        cut=cut,
        undone=undone,
        # One click should not take away the words that citations lead to.
        can_undo=not final and "stream" not in kinds.values(),
        line=lambda text, path: show(text, Links(visit.references, path)),
    )


def show_history(visit: Visit) -> Response:
    path, page = visit.query.get("path") or None, visit.number("page")
    changes = visit.brain.history(path, limit=page * _PER_PAGE + 1).changes[(page - 1) * _PER_PAGE :]
    return visit.page(
        "history",
        changes=changes[:_PER_PAGE],
        pages_of=lambda change: [
            name for name in change.paths if visit.views.layout.kind_of(name) != "inbox"
        ],
        path=path,
        zone=visit.views.zone,
        page=page,
        more=len(changes) > _PER_PAGE,
    )


def show_change(visit: Visit) -> Response:
    return visit.page("change", change=shown_change(visit, visit.named["id"], exact=True))


def undo(visit: Visit) -> Response:
    undone = visit.brain.undo(visit.named["id"])
    done = "reopened" if undone.review else "undone"
    if visit.field("page"):
        return visit.redirect("/", f"change-{undone.undid}", done=done, page=visit.number("page"))
    return visit.redirect(f"/change/{undone.undid}", done=done)
