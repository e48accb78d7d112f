"""The capture box and the drop zone."""

import posixpath
import re
from itertools import count

from starlette.datastructures import UploadFile
from starlette.responses import Response

from ....brain.documents.drops import dropped, is_refused
from ....brain.documents.limits import MAX_BYTES
from ....brain.documents.submitting import is_document
from ....brain.markdown import safe_name
from ....brain.text.encoding import unix_lines
from ....brain.vault import Vault
from ....brain.vault.captures import inbox
from ....brain.vault.scope import Scope
from ....schemas.errors import BadInput
from ..visit import Visit

_LISTED = 8


def show(visit: Visit) -> Response:
    from ....brain.search import open_index

    vault = visit.vault
    unfiled, drops = inbox.entries(vault), dropped(vault)
    sources = open_index(vault).notes(Scope(kinds=("source",)))
    return visit.page(
        "capture",
        inbox=len(unfiled),
        waiting=inbox.waiting(vault, unfiled[-_LISTED:])[::-1],
        drops=[(posixpath.basename(entry.path), is_refused(vault, entry)) for entry in drops[:50]],
        sources=sorted(sources, key=lambda card: card.modified, reverse=True)[:_LISTED],
        largest=MAX_BYTES,
        night_at=vault.settings.schedule.night,
    )


def capture(visit: Visit) -> Response:
    # Without a project, it would take the one that `up` happened to be started in.
    receipt = visit.brain.capture(unix_lines(visit.field("text")), project="")
    done = "outbox" if receipt.notice else "duplicate" if receipt.duplicate else "captured"
    return visit.redirect("/capture", done=done)


def drop(visit: Visit) -> Response:
    """The drop folder outlasts this request, and a long scan takes hours."""
    uploads = [item for item in visit.form.getlist("file") if isinstance(item, UploadFile) and item.filename]
    if not uploads:
        raise BadInput("No file was chosen. Choose one, or drag it onto the page.")
    passed_over = []
    for upload in uploads:
        name = re.split(r"[/\\]", upload.filename or "")[-1]
        if upload.size and is_document(name):
            _store(visit.vault, name, upload.file.read())
        else:
            passed_over.append(name)
    if passed_over:
        rest = " The others are in the drop folder." if len(passed_over) < len(uploads) else ""
        raise BadInput(f"Left out as empty, hidden or unfinished: {', '.join(passed_over[:10])}.{rest}")
    return visit.redirect("/capture", done="dropped")


def _store(vault: Vault, name: str, data: bytes) -> None:
    """Another document of the same name is never replaced."""
    title, extension = posixpath.splitext(name)
    if not re.fullmatch(r"\.[A-Za-z0-9]{1,10}", extension):
        title, extension = name, ""
    for number in count(1):
        path = f"{vault.layout.drop}/{safe_name(title)}{f' ({number})' if number > 1 else ''}{extension}"
        if vault.store.create(path, data) or vault.store.read(path) == data:
            return
