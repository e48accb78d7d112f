"""The capture box and the drop zone."""

import re

from starlette.datastructures import UploadFile
from starlette.responses import Response

from ....brain.text.encoding import unix_lines
from ....schemas.errors import BadInput
from ..captures import rows
from ..visit import Visit

_LISTED = 8


def show(visit: Visit) -> Response:
    views = visit.views
    unfiled, waiting = views.inbox(_LISTED)
    drops = views.drops(50)
    unfinished = {found.note for found in drops}
    return visit.page(
        "capture",
        inbox=unfiled,
        inbox_folder=views.layout.inbox,
        waiting=rows(visit, [item.capture for item in waiting]),
        drops=drops,
        sources=[card for card in views.sources()[:_LISTED] if card.path not in unfinished],
        largest=views.largest_document,
        night_at=views.night_at(),
    )


def capture(visit: Visit) -> Response:
    # Without a project, it would take the one that `up` happened to be started in.
    receipt = visit.brain.capture(unix_lines(visit.field("text")), project="")
    done = "outbox" if receipt.notice else "duplicate" if receipt.duplicate else "captured"
    return visit.redirect("/capture", done=done)


def drop(visit: Visit) -> Response:
    """Put uploads in the drop folder, which outlasts this request: a long scan takes hours."""
    uploads = [item for item in visit.form.getlist("file") if isinstance(item, UploadFile) and item.filename]
    if not uploads:
        raise BadInput("No file was chosen. Choose one, or drag it onto the page.")
    passed_over = []
    for upload in uploads:
        name = re.split(r"[/\\]", upload.filename or "")[-1]
        if not visit.views.drop(name, upload.file.read()):
            passed_over.append(name)
    if passed_over:
        rest = " The others are in the drop folder." if len(passed_over) < len(uploads) else ""
        raise BadInput(f"Left out as empty, hidden or unfinished: {', '.join(passed_over[:10])}.{rest}")
    return visit.redirect("/capture", done="dropped")


def retry(visit: Visit) -> Response:
    visit.views.retry_drop(visit.named["path"])
    return visit.redirect("/capture", done="retrying")


def remove(visit: Visit) -> Response:
    return visit.redirect("/capture", done="removed", change=visit.views.remove_drop(visit.named["path"]))
