"""Bringing a sleeping note back."""

from typing import NamedTuple

from ...schemas.errors import Conflict, NightclerkError, NotFound
from ...schemas.sleep import SleepNote
from ..base.ids import digest, short_id
from ..markdown import LinkResolver, parse_note, wikilink
from ..text.encoding import decode, plain_text
from ..text.tokens import estimate_tokens
from ..vault import Vault
from ..vault.changes.commit import Commit
from ..vault.changes.draft import Draft
from ..vault.questions import Choice
from . import sleep_questions
from .archive_names import live_path
from .merge_summary_edits import carry_over, with_edits_at_end
from .sleeping_note import ORIGINAL, as_written, seal_of, sleeper_of, without_our_properties


class Whole(NamedTuple):
    data: bytes
    archived: str | None = None
    """Where the original lies, if the note is asleep."""
    merged: bool = False


class Unmergeable(Conflict):
    """The summary was edited in a way that has no place in the original."""


def whole(draft: Draft, path: str, *, append_edits: bool = False) -> Whole:
    """The note as it is when awake, with whatever was done to its summary."""
    vault = draft.vault
    if (data := draft.read(path)) is None:
        raise NotFound(f"There is no note {path}. Check the path.")
    text = decode(data).text
    if ORIGINAL not in text or not (sleeper := sleeper_of(parse_note(path, data))):
        return Whole(data)
    archived = _find(vault, sleeper.original)
    if archived is None or (original := draft.read(archived)) is None:
        raise NotFound(
            f"The original of {path} is not at {sleeper.original}. Put it back there, or undo the change that "
            "removed it (`nightclerk history`)."
        )
    if seal_of(text) == sleeper.seal:
        return Whole(original, archived)
    decoded, edited = decode(original), without_our_properties(text)
    written = vault.text(as_written(sleeper.original, sleeper.seal))
    merged = None if written is None else carry_over(decoded.text, without_our_properties(written), edited)
    if merged is None and not append_edits:
        raise Unmergeable(
            f"The summary of {path} was edited, and the edit has no clear place in the original."
        )
    merged = with_edits_at_end(decoded.text, written, edited) if merged is None else merged
    return Whole(original if merged == decoded.text else decoded.encode(merged), archived, True)


def whole_text(vault: Vault, path: str) -> str | None:
    """A note's text for reading, from the archive if it is asleep."""
    try:
        return plain_text(whole(Draft(vault), path, append_edits=True).data)
    except NotFound:
        return vault.text(path)


def wake_into(draft: Draft, path: str) -> bool:
    """Put the whole note in `draft`, for a caller who means to edit it. False if it stays as it is."""
    try:
        return _restore(draft, path, whole(draft, path))
    except (NotFound, Unmergeable):
        return False


def wake(
    vault: Vault, path: str, *, author: str, commit: Commit, append_edits: bool = False, id: str | None = None
) -> SleepNote:
    """Restore one note; or, where its summary's edits have no place in the original, ask what to do."""
    draft = Draft(vault)
    before = draft.read(path) or b""
    tokens = estimate_tokens(decode(before).text)
    sleeper = sleeper_of(parse_note(path, before))
    note = SleepNote(
        path=path,
        action="keep",
        tier=sleeper.tier if sleeper else "full",
        tokens_before=tokens,
        tokens_after=tokens,
    )
    try:
        found = whole(draft, path, append_edits=append_edits)
    except Unmergeable as error:
        _ask(vault, path, before, str(error), commit)
        advice = "Answer the question in Review, or run `nightclerk wake --append-edits`."
        return note.model_copy(update={"action": "ask", "why": f"{error} {advice}", "failed": True})
    except NotFound as error:
        return note.model_copy(update={"why": str(error), "failed": True})
    if not _restore(draft, path, found):
        return note.model_copy(update={"why": "It is awake."})
    sleep_questions.withdraw(draft, "wake", path)
    outcome = draft.commit(author=author, reason=f"Wake {path}", id=id, through=commit)
    if outcome.status != "done":
        why = f"{outcome.conflict} was edited just now, and is kept as it is. Run the wake again."
        return note.model_copy(update={"why": why, "failed": True})
    note.tier = "full"
    note.action, note.change, note.tokens_after = "wake", outcome.id, estimate_tokens(decode(found.data).text)
    note.why = "Restored, with the edits to its summary." if found.merged else "Restored byte for byte."
    return note


def _restore(draft: Draft, path: str, found: Whole) -> bool:
    if found.archived:
        draft.write(path, found.data)
        if not _is_shared(draft.vault, found.archived, path):
            draft.remove(found.archived)
    return found.archived is not None


def _is_shared(vault: Vault, archived: str, path: str) -> bool:
    """A copy of a summary must not take the original from the note that it was copied from."""
    owner = live_path(vault.layout, archived)
    name = archived.rpartition("/")[2].rpartition(".")[0]
    return owner not in (None, path) and name in (vault.text(owner or "") or "")


def _find(vault: Vault, target: str) -> str | None:
    """Only ever a file in the archive, whatever the property says."""
    try:
        if vault.layout.kind_of(target) == "archive" and vault.store.stat(target):
            return target
    except NightclerkError:
        return None
    files = LinkResolver(entry.path for entry in vault.store.walk(vault.layout.archive))
    return files.resolve(target.rpartition("/")[2])


def _ask(vault: Vault, path: str, summary: bytes, cause: str, commit: Commit) -> None:
    choices = [
        Choice("Restore the original, and add the edited lines at its end", "wake", path),
        Choice("Keep the summary", "dismiss"),
    ]
    name = short_id("wake", path, digest(summary))
    sleep_questions.ask(
        vault, name, "Wake an edited summary?", f"{cause}\n\n{wikilink(path)}", choices, through=commit
    )
