"""Putting one note to sleep. The original is added to the archive before the summary replaces it."""

import json
from collections.abc import Collection

from ...schemas.errors import BadInput, Conflict
from ...schemas.sleep import SleepNote, Tier
from ..base.ids import digest, short_id
from ..markdown import line_ending, parse_note
from ..models.llm import Model, choose
from ..pages import sleep_questions
from ..pages.archive_names import archive_path
from ..pages.sleep_questions import AUTHOR
from ..pages.sleeping_note import PROPERTIES, SUMMARIES, as_written, put_to_sleep, seal_of
from ..pages.waking import whole
from ..text.encoding import decode
from ..text.tokens import estimate_tokens
from ..vault import Vault, usage
from ..vault.changes import log
from ..vault.changes.commit import recover
from ..vault.changes.draft import Draft
from .summaries import Summary, summarise


def summary_of(
    draft: Draft, path: str, tier: Tier, linked: Collection[str], model: Model | None = None
) -> Summary:
    """Summarise a note, always from its original."""
    note = parse_note(path, whole(draft, path).data)
    if note.skipped:
        raise BadInput(f"{path} is too large, or is not text.")
    if taken := [key for key in PROPERTIES if key in note.properties]:
        raise BadInput(f"{path} has its own property `{taken[0]}`, which sleep would need.")
    return summarise(note, tier, linked, model)


def render(draft: Draft, path: str, tier: Tier, summary: str) -> tuple[str, str]:
    """Write the note's two files into `draft`. Returns the sleeping note's text, and the original's path."""
    found = whole(draft, path)
    archived = archive(draft, path, found.data)
    text = put_to_sleep(summary, archived, tier, draft.vault.now().date())
    if found.archived not in (None, archived):
        draft.remove(found.archived or "")
    decoded = decode(found.data)
    draft.write(path, decoded.encode(text.replace("\n", line_ending(decoded.text))))
    return text, archived


def archive(draft: Draft, path: str, data: bytes) -> str:
    """Copy a note's bytes to the archive. Never over another file, even one that somebody put under our name."""
    for digits in range(8, 33, 4):
        name = archive_path(draft.vault.layout, path, data, digits)
        if draft.read(name) in (None, data):
            draft.write(name, data)
            return name
    raise Conflict(f"Every name for {path} in the archive is taken. Move those files away.")


def prepare_summary(vault: Vault, note: SleepNote, linked: Collection[str]) -> None:
    """Store the summary that `commit_summary` will commit. The first one wins, so a retry does not pay again."""
    draft = Draft(vault)
    if note.tier != "full" and _is_as_planned(draft, note) and vault.store.stat(_prepared(note)) is None:
        summary = summary_of(draft, note.path, note.tier, linked, choose(vault))
        vault.store.create(
            _prepared(note), json.dumps(summary, ensure_ascii=False).encode("utf-8", "replace")
        )


def commit_summary(vault: Vault, note: SleepNote, run: str) -> SleepNote:
    """Commit a prepared summary, unless the note has changed since it was planned."""
    recover(vault)
    draft, change = Draft(vault), f"sleep-{short_id(run, note.path)}"
    if (outcome := log.outcome(vault, change)) is None:
        stored = vault.store.read(_prepared(note))
        if note.tier == "full" or stored is None or not _is_as_planned(draft, note):
            return skipped(note, "It changed while sleep was running.")
        summary = Summary(*json.loads(stored))
        text, original = render(draft, note.path, note.tier, summary.text)
        written = as_written(original, seal_of(summary.text))
        vault.store.put(written, summary.text.encode())
        sleep_questions.withdraw(draft, "sleep", note.path)
        usage.forget_today(vault, note.path)
        outcome = draft.commit(author=AUTHOR, reason=f"Put {note.path} to sleep ({note.tier})", id=change)
        why = f"{note.why} {summary.remark}." if summary.remark else note.why
        facts = {
            "tokens_after": estimate_tokens(text),
            "original": original,
            "summariser": summary.summariser,
        }
        note = note.model_copy(update={**facts, "why": why})
    if outcome.status != "done":
        return skipped(note, "It changed while sleep was running.")
    vault.store.discard(_prepared(note))
    return note.model_copy(update={"change": change})


def skipped(note: SleepNote, why: str) -> SleepNote:
    """A planned step that was not taken."""
    tier = note.tier if note.original else "full"
    return note.model_copy(
        update={"action": "keep", "tier": tier, "tokens_after": note.tokens_before, "why": why}
    )


def _is_as_planned(draft: Draft, note: SleepNote) -> bool:
    return (data := draft.read(note.path)) is not None and digest(data) == note.hash


def _prepared(note: SleepNote) -> str:
    return f"{SUMMARIES}/{short_id(note.path, note.hash or '', note.tier)}.json"
