"""Changes: the list of them, each as a diff, and Undo."""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from markupsafe import Markup
from starlette.responses import Response

from ....schemas.change import ChangeSummary
from ....schemas.errors import BadInput, Conflict, NotFound
from ..captures import rows_of
from ..markup.diffs import FileDiff, as_written, parse_diff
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


def _shown(visit: Visit, id: str) -> ShownChange:
    views = visit.views
    summary, cut, undone, final = views.change(id)
    kinds = {path: views.layout.kind_of(path) for path in summary.paths}
    # A mend also adds to the stream, but is about its other pages.
    only_streams = "stream" in kinds.values() and set(kinds.values()) <= {"stream", "inbox"}
    files = [
        file for file in parse_diff(summary.diff or "") if only_streams or kinds.get(file.path) != "stream"
    ]
    diffed = {file.path for file in files}
    return ShownChange(
        summary=summary,
        at=summary.at.astimezone(views.zone),
        files=sorted(files, key=lambda file: kinds.get(file.path) != "note"),
        others=[path for path, kind in kinds.items() if path not in diffed and kind != "inbox"],
        cut=cut,
        undone=undone,
        # One click should not take away the words that citations lead to.
        can_undo=not final and not only_streams,
        line=lambda text, path: as_written(text, Links(visit.references, path)),
    )


def show_history(visit: Visit) -> Response:
    path = visit.query.get("path") or None
    changes = visit.brain.history(path, limit=visit.number("page") * _PER_PAGE + 1).changes
    return visit.page(
        "history",
        changes=visit.paged(changes, _PER_PAGE),
        pages_of=lambda change: [
            name for name in change.paths if visit.views.layout.kind_of(name) != "inbox"
        ],
        path=path,
    )


def show_change(visit: Visit) -> Response:
    """Undo says beforehand what it would do, or why it cannot."""
    change, account, refused = _shown(visit, visit.named["id"]), "", False
    if change.can_undo and not change.undone:
        try:
            account = visit.brain.undo(change.summary.id, dry_run=True).account
        except (BadInput, Conflict, NotFound) as error:
            account, refused = str(error).partition("\n")[0], True
    return visit.page("change", change=change, account=account, refused=refused)


def what_became_of(visit: Visit, reference: str, otherwise: NotFound) -> Response:
    """The page for a note or a question that a change took away."""
    if (fate := visit.brain.fate(reference) or visit.brain.fate(f"{reference}.md")) is None:
        raise otherwise
    shown = rows_of(visit, [place.id for place in fate.captures[:_PER_PAGE]])
    return visit.page(
        "fate", fate=fate, is_question=visit.views.layout.kind_of(fate.path) == "review", rows=shown
    )


def undo(visit: Visit) -> Response:
    undone = visit.brain.undo(visit.named["id"])
    done = "reopened" if undone.review else "undone"
    return visit.go_back(f"/change/{undone.undid}", done=done)
