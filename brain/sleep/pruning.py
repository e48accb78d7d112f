"""Deleting old originals and old undo images. Nothing else in nightclerk does, and nothing schedules it."""

from datetime import datetime, timedelta

from ...schemas.errors import BadInput, Conflict
from ...schemas.sleep import Pruned
from ..markdown import parse_text, set_property, split_lines
from ..pages.archive_names import live_path
from ..pages.merge_summary_edits import remove_property
from ..pages.sleeping_note import (
    MERGED_FROM,
    NOTICE,
    ORIGINAL,
    PROPERTIES,
    SUMMARIES,
    archived_at,
    as_written,
)
from ..vault import Vault
from ..vault.changes import blobs, log
from ..vault.changes.commit import settled
from ..vault.changes.draft import Draft
from .survey import Survey

_LEAST_AGE_OF_BOOKKEEPING = timedelta(hours=1)


def prune(survey: Survey, *, days: int, sleeping: bool, apply: bool, author: str) -> Pruned:
    """Delete old originals and undo images.

    With `sleeping`, also the originals of notes that are asleep, whose summaries become the notes.
    """
    if not 0 <= days <= 100_000:
        raise BadInput(f"The age must be from 0 to 100,000 days, not {days}.")
    vault, cutoff = survey.vault, survey.vault.now() - timedelta(days) + timedelta(seconds=1)
    old = [
        entry
        for entry in vault.store.walk(vault.layout.archive)
        if live_path(vault.layout, entry.path) and entry.modified < cutoff.timestamp()
    ]
    draft = Draft(vault)
    doomed = sorted(entry for entry in old if _release(survey, draft, entry.path, sleeping))
    result = Pruned(
        applied=apply,
        originals=[entry.path for entry in doomed],
        images=0,
        bytes=0,
        needed=len(old) - len(doomed),
    )
    if apply:
        with settled(vault, "pruning"):
            unused = _unused_images(vault, cutoff)
            _discard(vault, unused)
    else:
        unused = _unused_images(vault, cutoff)
    result.images, result.bytes = len(unused), sum(unused.values()) + sum(entry.size for entry in doomed)
    if apply:
        # After the images, so that this change can itself be undone until the next pruning.
        outcome = draft.commit(author=author, reason=f"Prune {len(doomed)} originals from the archive")
        if outcome.status != "done":
            raise Conflict(f"{outcome.conflict} was edited during the pruning. Run it again.")
        result.change = outcome.id if doomed else None
        _discard_old_summaries(survey, min(cutoff, vault.now() - _LEAST_AGE_OF_BOOKKEEPING))
    return result


def _release(survey: Survey, draft: Draft, path: str, sleeping: bool) -> bool:
    """Remove an original in `draft`, with our own mentions of it. False if something still needs it."""
    links = [(card, link) for card, link in survey.inbound.get(path, ()) if card.kind != "archive"]
    name = path.rpartition("/")[2]
    summaries = [
        note for note, sleeper in survey.sleepers.items() if sleeper.original.rpartition("/")[2] == name
    ]
    # A summary whose properties were damaged by hand still needs its original.
    owner = live_path(survey.vault.layout, path) or ""
    lost = (
        owner not in summaries and NOTICE in (survey.vault.text(owner) or "") and owner not in survey.sleepers
    )
    linked = any(
        link.property not in (ORIGINAL, MERGED_FROM) and card.kind != "report" for card, link in links
    )
    if linked or lost or (summaries and not sleeping):
        return False
    for note in summaries:
        text = draft.text(note) or ""
        for key in PROPERTIES:
            text = remove_property(text, key)
        draft.write(note, "".join(line for line in split_lines(text) if line.strip() != NOTICE))
    for note in {card.path for card, link in links if link.property == MERGED_FROM}:
        text = draft.text(note) or ""
        cited = parse_text(note, text).values(MERGED_FROM)
        rest = [link for link in cited if not path.endswith(archived_at(link) or "\0")]
        draft.write(
            note, set_property(text, MERGED_FROM, rest) if rest else remove_property(text, MERGED_FROM)
        )
    draft.remove(path)
    return True


def _unused_images(vault: Vault, cutoff: datetime) -> dict[str, int]:
    """The size of each image that no change since `cutoff` needs."""
    needed: set[str | None] = set()
    logged: set[str | None] = set()
    for entry in log.newest_first(vault):
        names = {name for step in entry.change.steps for name in (step.before, step.after)}
        (needed if entry.at >= cutoff else logged).update(names)
    # An image that no entry names may be staged for a change that is still on its way.
    staged_since = min(cutoff, vault.now() - _LEAST_AGE_OF_BOOKKEEPING).timestamp()
    return {
        name: entry.size
        for name, entry in blobs.entries(vault.store).items()
        if name not in needed and (name in logged or entry.modified < staged_since)
    }


def _discard(vault: Vault, unused: dict[str, int]) -> None:
    """At every moment, each image that is there can be loaded."""
    bases = blobs.bases(vault.store)
    for name, base in bases.items():
        if name not in unused and base in unused and (data := blobs.load(vault.store, name)) is not None:
            blobs.rewrite(vault.store, name, data)

    def depth(name: str) -> int:
        count, link = 0, bases.get(name)
        while link in unused and count <= len(unused):
            count, link = count + 1, bases.get(link or "")
        return count

    blobs.discard(vault.store, sorted(unused, key=depth, reverse=True))


def _discard_old_summaries(survey: Survey, cutoff: datetime) -> None:
    current = {as_written(sleeper.original, sleeper.seal) for sleeper in survey.sleepers.values()}
    for entry in list(survey.vault.store.walk(SUMMARIES)):
        if entry.path not in current and entry.modified < cutoff.timestamp():
            survey.vault.store.discard(entry.path)
