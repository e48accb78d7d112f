"""Rewrite the log and its images as if the capture had never been made, so other changes can still be undone."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...schemas.change import LogEntry, Outcome, Step
from ..base.ids import digest
from ..vault import Vault
from ..vault.changes import blobs, log
from .scrubbing import Scrubber


@dataclass
class Past:
    """What has to change. An image that becomes None was about nothing else."""

    images: dict[str, str | None] = field(default_factory=dict)
    entries: list[LogEntry] = field(default_factory=list)


def rewrite_past(vault: Vault, entries: Sequence[LogEntry], scrubber: Scrubber, *, apply: bool) -> Past:
    """Scrub the log and its images.

    New images are written first and old ones deleted last, so an interrupted run can be repeated.
    """
    past = Past(images=_scrub_images(vault, entries, scrubber, apply=apply))
    for entry in entries:
        if (scrubbed := _scrubbed(entry, scrubber, past.images)) != entry:
            past.entries.append(scrubbed)
    if not apply:
        return past
    endings = ((entry, log.outcome(vault, entry.change.id)) for entry in past.entries)
    log.rewrite(vault, [(entry, _scrubbed_end(outcome, scrubber)) for entry, outcome in endings if outcome])
    blobs.discard(vault.store, list(reversed(past.images)))
    return past


def _scrub_images(
    vault: Vault, entries: Sequence[LogEntry], scrubber: Scrubber, *, apply: bool
) -> dict[str, str | None]:
    paths = {
        name: step.path
        for entry in entries
        for step in entry.change.steps
        for name in (step.before, step.after)
    }
    changed: dict[str, str | None] = {}
    previous: tuple[str, bytes] | None = None
    for name, base, data in blobs.everything(vault.store):
        if data is None:
            continue
        # An image that no entry names was left by a commit that crashed, or by an earlier try at this.
        scrubbed = (
            scrubber.file(paths[name], data)
            if name in paths
            else None
            if scrubber.holds_trace(data)
            else data
        )
        if scrubbed != data:
            changed[name] = None if scrubbed is None else digest(scrubbed)
        if not apply or scrubbed is None:
            continue
        if scrubbed != data:
            follows = previous if previous and previous[0] == changed.get(base or "") else None
            blobs.save(vault.store, digest(scrubbed), scrubbed, follows)
            previous = (digest(scrubbed), scrubbed)
        elif base in changed:
            blobs.rewrite(vault.store, name, data)
    return changed


def _scrubbed_end(outcome: Outcome, scrubber: Scrubber) -> Outcome:
    update = {
        "paths": tuple(map(scrubber.path, outcome.paths)),
        "conflict": outcome.conflict and scrubber.path(outcome.conflict),
        "refusal": outcome.refusal and scrubber.words(outcome.refusal),
    }
    return outcome.model_copy(update=update)


def _scrubbed(entry: LogEntry, scrubber: Scrubber, renamed: dict[str, str | None]) -> LogEntry:
    def image(name: str | None) -> str | None:
        return renamed.get(name, name) if name else None

    steps = (
        Step(path=scrubber.path(s.path), before=image(s.before), after=image(s.after))
        for s in entry.change.steps
    )
    update = {
        "steps": tuple(step for step in steps if step.before != step.after),
        "reason": scrubber.words(entry.change.reason),
    }
    return entry.model_copy(update={"change": entry.change.model_copy(update=update)})
