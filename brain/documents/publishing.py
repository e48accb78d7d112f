"""Commit a source: its note, its figures and its untouched original, as one change for each stage."""

import posixpath
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from ...schemas.documents import Stage
from ...schemas.errors import BadInput, Unavailable
from ..base.progress import beat
from ..markdown import MAX_NOTE_BYTES, render_note, set_property, wikilink
from ..pages.sleeping_note import ORIGINAL as ASLEEP
from ..pages.source_note import embedded_files
from ..pages.waking import wake_into
from ..text.front_matter import split_front_matter
from ..text.secrets import mask_secrets
from ..vault import Vault
from ..vault.changes.draft import Draft
from ..vault.changes.retry import commit_afresh
from .body import Body, render_body
from .content import Content
from .editions import Earlier, archive_edition, earlier_source, remember
from .extract import Extractor
from .limits import MEGABYTE, Unreadable
from .problems import shown_name
from .sources import body_hash, find_note, head_of, original_of, place_for, source_id

_EDITS_KEPT = "Its note had been edited"
_REPLACED = "It takes the place of an earlier edition"
_STAGE_WORDS = {"skimmed": "Ingest the text of", "read": "Ingest the pages of", "complete": "Ingest"}
# One at a time: each holds a whole document in memory, and two must not choose one folder.
_turn = threading.Lock()


def publish(extractor: Extractor, stage: Stage) -> None:
    while not _turn.acquire(timeout=1):
        beat()
    try:
        if extractor.is_open:
            _publish(extractor, stage)
    finally:
        _turn.release()


def commit_once(
    vault: Vault, key: Sequence[str], author: str, reason: str, fill: Callable[[Draft], object]
) -> None:
    """Commit what `fill` writes, unless a change with this `key` was made before. A racing edit is read in again."""
    if not commit_afresh(vault, fill, author=author, reason=reason, key=("ingest", *key)):
        raise Unavailable("Its note kept changing while it was saved.")


def _publish(extractor: Extractor, stage: Stage) -> None:
    vault, extraction, workspace = extractor.vault, extractor.extraction, extractor.workspace
    content = extractor.content(stage)
    if stage != "skimmed" and all(page.problem and not page.has_text for page in content.pages):
        raise Unreadable(content.pages[0].problem)
    body = render_body(content, read=stage != "skimmed")
    name = shown_name(extraction.submission)
    titled = bool(content.title.strip())
    content.title = (
        " ".join(mask_secrets(content.title).split())[:300]
        or posixpath.splitext(extraction.submission.name)[0]
    )
    path, origin = find_note(vault, extraction.hash), extraction.submission.origin
    if path is None:
        earlier = earlier_source(vault, content, body.text, origin, titled=titled)
    else:  # A copy that is extracted again becomes the source.
        earlier = Earlier(path, stays=False) if workspace.record and workspace.record.copy_of else None
    if earlier and earlier.stays and not extraction.submission.again:
        return _keep_copy(extractor, earlier.path, content)
    path = earlier.path if earlier else path or place_for(vault, content.title, extraction.hash)
    if len(body.text.encode()) > MAX_NOTE_BYTES:
        body.warnings.append(
            f"Its text is over {MAX_NOTE_BYTES // MEGABYTE} MB, so search skips it. Split it."
        )

    def fill(draft: Draft) -> None:
        _write_source(draft, extractor, path, content, body, stage, supersedes=earlier is not None)

    words = "Extract again" if extraction.replaces else _STAGE_WORDS[stage]
    commit_once(
        vault,
        (extraction.hash, extraction.edition, stage),
        extraction.submission.author,
        f"{words} {name}",
        fill,
    )
    if (record := workspace.record) and extractor.is_open:
        remember(vault, extraction.hash, content, origin)
        original = original_of(vault, path, head_of(path, vault.text(path) or ""))
        warnings = body.warnings[:20] if stage == "complete" else []
        kept = [
            warning
            for warning in (*record.warnings, *body.warnings)
            if warning.startswith((_EDITS_KEPT, _REPLACED))
        ]
        workspace.update(
            record.model_copy(
                update={
                    "note": path,
                    "original": original,
                    "copy_of": None,
                    "warnings": list(dict.fromkeys(warnings + kept)),
                }
            )
        )


def _keep_copy(extractor: Extractor, path: str, content: Content) -> None:
    """Put the file beside the note of the same paper, add the properties that the note lacks, and read no further."""
    vault, extraction, workspace = extractor.vault, extractor.extraction, extractor.workspace
    copy = f"{posixpath.dirname(path)}/copy-{extraction.hash[:6]}.{extractor.kind.extension}"

    def fill(draft: Draft) -> None:
        draft.read(copy)
        draft.write(copy, workspace.original())
        with suppress(BadInput):  # properties that a person has broken are left as they are
            draft.write(path, _with_missing_properties(path, draft.text(path) or "", content))

    reason = f"Keep {shown_name(extraction.submission)} beside the same paper"
    commit_once(
        vault, (extraction.hash, extraction.edition, "copy"), extraction.submission.author, reason, fill
    )
    if record := workspace.record:
        record.note, record.original, record.finished = path, copy, True
        record.copy_of = head_of(path, vault.text(path) or "").value("id")
        record.warnings = [
            f"It is the same paper, and is kept as {copy}. To read this form instead, use --again."
        ]
        workspace.update(record)
        workspace.clear(extraction.edition)


def _properties(content: Content) -> dict[str, str | list[str]]:
    known = {key: _plain(value)[:300] for key, value in content.paper.model_dump().items()}
    authors = [_plain(author)[:100] for author in content.authors[:50] if author.strip()]
    return {key: value for key, value in {"authors": authors, **known}.items() if value}


def _with_missing_properties(path: str, text: str, content: Content) -> str:
    """What a person has corrected stays."""
    head = head_of(path, text)
    for key, value in _properties(content).items():
        text = text if head.values(key) else set_property(text, key, value)
    return text


def _write_source(
    draft: Draft,
    extractor: Extractor,
    path: str,
    content: Content,
    body: Body,
    stage: Stage,
    *,
    supersedes: bool,
) -> None:
    vault, submission, folder = extractor.vault, extractor.extraction.submission, posixpath.dirname(path)
    today = vault.now().date().isoformat()
    wake_into(draft, path)
    old, inherited = draft.text(path), None
    if supersedes and old is not None:
        body.warnings.append(f"{_REPLACED}, which is kept as {archive_edition(draft, path)}.")
        old, inherited = None, split_front_matter(old)[0]
    if old is not None and head_of(path, old).value(ASLEEP):
        raise Unreadable(f"has a note that is asleep and edited. Run `nightclerk wake` on {path} first.")
    if old is not None and head_of(path, old).value("id") != source_id(extractor.extraction.hash):
        raise Unavailable(f"Another note has appeared at {path}.")
    # A note that was moved out of its own folder may now share `figures/` with another.
    own_folder = (
        old is None or posixpath.dirname(original_of(vault, path, head_of(path, old)) or path) == folder
    )
    if not own_folder and body.figures:
        raise Unreadable(
            f"has its note at {path}, away from its original. Move the note back to extract it again."
        )
    if old is None or original_of(vault, path, head_of(path, old)) is None:
        original = f"{folder}/original.{extractor.kind.extension}"
        draft.read(original)
        draft.write(original, extractor.workspace.original())
    if old is None:
        head = inherited or ""
        properties = {
            "id": source_id(extractor.extraction.hash),
            "type": "source",
            "title": _plain(content.title),
            **_properties(content),
            "source": _plain(shown_name(submission)),
            "file": wikilink(f"{folder}/original.{extractor.kind.extension}"),
            "created": today,
        }
        for key, value in properties.items():
            head = set_property(head, key, value)
    else:
        head = _with_missing_properties(path, split_front_matter(old)[0], content)
        _clear_earlier_reading(draft, path, old, body)
    for relative, image in body.figures.items():
        draft.read(f"{folder}/{relative}")
        draft.write(f"{folder}/{relative}", extractor.image(image))
        beat()
    extraction = "complete" if stage == "complete" else "partial"
    for key, value in (("updated", today), ("extraction", extraction), ("body_hash", body_hash(body.text))):
        head = set_property(head, key, value)
    draft.write(path, f"{head}{body.text}\n")


def _clear_earlier_reading(draft: Draft, path: str, old: str, body: Body) -> None:
    """Our own text is replaced. If a person has changed it, their version is kept beside the note."""
    folder, earlier = posixpath.dirname(path), split_front_matter(old)[1]
    if head_of(path, old).value("body_hash") == body_hash(earlier):
        for file in embedded_files(path, old):
            if posixpath.relpath(file, folder) not in body.figures:
                draft.remove(file)
        return
    copy = f"{path.removesuffix('.md')} (edited {body_hash(earlier)[:6]}).md"
    if draft.read(copy) is None:
        draft.write(
            copy,
            render_note({"type": "source", "source": wikilink(path), "extraction": "edited"}, "") + earlier,
        )
    body.warnings.append(f"{_EDITS_KEPT}. That version is kept as {copy}.")


def _plain(value: str) -> str:
    """A title cannot become a link."""
    return " ".join(mask_secrets(value).split()).replace("[[", "[ [")
