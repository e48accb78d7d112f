"""The beginning and the endings of an extraction."""

import posixpath
import time
from contextlib import suppress

from ...schemas.documents import Extraction, IngestOutcome, Submission
from ...schemas.errors import NotFound
from ..base.ids import short_id
from ..markdown import safe_name
from ..vault import Vault
from ..vault.changes.draft import Draft
from ..vault.layout import is_markdown
from . import problems
from .addresses import drop_address
from .body import BLANK_PAGES, FAILED_PAGE, UNREAD_LINES
from .publishing import commit_once
from .sources import UNREAD, find_note, head_of, original_of
from .workspace import Record, Workspace

_REMEMBERED_REQUESTS = 20
_WAIT_FOR_MODEL_SECONDS = 6 * 3600


def admit(vault: Vault, submission: Submission, request: str) -> Extraction:
    """Begin an edition, take up an unfinished one, or find that the document is a source already."""
    assert submission.hash
    drop_address(vault, submission)
    workspace = Workspace(vault, submission.hash)
    record, note = workspace.record, find_note(vault, submission.hash)
    complete = note is not None and _is_complete(vault, note)
    if record is None:
        workspace.save(Record(edition=short_id(request)), "record.json")
        record = workspace.record or Record(edition=short_id(request))
    if request not in record.requests:
        removed = record.note is not None and note is None
        if removed and submission.resumed:
            record.finished = True
        elif removed or (record.finished and (submission.again or not complete)):
            record = record.model_copy(
                update={"edition": short_id(request), "finished": False, "warnings": []}
            )
        record.note = note
        record.requests = [*record.requests[1 - _REMEMBERED_REQUESTS :], request]
        workspace.update(record)
        if record.finished:
            workspace.clear(record.edition)
        elif not submission.drop:  # a drop is its own reminder
            workspace.owe(submission)
    return Extraction(
        submission=submission,
        hash=submission.hash,
        edition=record.edition,
        fresh=not record.finished,
        replaces=complete,
    )


def _is_complete(vault: Vault, note: str) -> bool:
    head = head_of(note, vault.text(note) or "")
    return head.value("extraction") != "partial" and original_of(vault, note, head) is not None


def close(vault: Vault, extraction: Extraction) -> None:
    """The note is complete, so the work behind it can go."""
    workspace = Workspace(vault, extraction.hash)
    if (record := workspace.record) and workspace.is_open(extraction.edition):
        workspace.update(record.model_copy(update={"finished": True}))
        workspace.clear(extraction.edition)


def finish(vault: Vault, extraction: Extraction, waiting: str | None) -> IngestOutcome:
    """`waiting` says why descriptions or links are still owed."""
    workspace, submission = Workspace(vault, extraction.hash), extraction.submission
    record = workspace.record or Record(edition=extraction.edition)
    warnings = record.warnings + (
        [f"Its descriptions or links are still to come. {waiting}"] if waiting else []
    )
    if record.edition == extraction.edition:
        if waiting:
            workspace.owe(
                submission.model_copy(update={"drop": None}),
                not_before=time.time() + _WAIT_FOR_MODEL_SECONDS,
            )
        else:
            workspace.settle()
        problems.clear(vault, submission)
        # Whoever ran `ingest` has been told of blank pages; nobody is there to be told of a drop's.
        openings = (FAILED_PAGE, BLANK_PAGES, UNREAD_LINES) if submission.drop else FAILED_PAGE
        serious = [warning for warning in record.warnings if warning.startswith(openings)]
        if serious and extraction.fresh:
            problems.report(
                vault,
                submission.model_copy(update={"drop": None}),
                f"was ingested, with a warning. {serious[0]}",
            )
    return IngestOutcome(
        note=record.note, duplicate=not extraction.fresh or bool(record.copy_of), warnings=warnings
    )


def refuse(vault: Vault, extraction: Extraction, cause: str) -> IngestOutcome:
    """A dropped file stays where it is. Any other is kept among the sources, because it may exist nowhere else."""
    workspace, submission = Workspace(vault, extraction.hash), extraction.submission
    record = workspace.record
    if not submission.drop and not (record and record.original and record.note):
        stem, extension = posixpath.splitext(safe_name(submission.name))
        extension += ".txt" if is_markdown(extension) else ""
        path = f"{vault.layout.sources}/{UNREAD}/{stem} ({extraction.hash[:6]}){extension}"

        def keep(draft: Draft) -> None:
            if vault.store.stat(path) is None:
                draft.write(path, workspace.original())

        with suppress(NotFound):
            commit_once(
                vault,
                (extraction.hash, extraction.edition, "refused"),
                submission.author,
                f"Keep the unreadable {problems.shown_name(submission)}",
                keep,
            )
            cause += f" It is kept in {posixpath.dirname(path)}."
    if workspace.is_open(extraction.edition):
        workspace.settle()
    close(vault, extraction)
    return IngestOutcome(error=problems.report(vault, submission, cause))


def give_up(vault: Vault, submission: Submission, cause: str) -> IngestOutcome:
    """After a fault, what has been read stays in the store for the next `ingest` of the same document."""
    drop_address(vault, submission)
    if submission.hash:
        Workspace(vault, submission.hash).settle()
    return IngestOutcome(error=problems.report(vault, submission, cause))
