"""Reading the change log."""

from collections.abc import Iterator
from itertools import islice

from ....schemas.change import Change, ChangeSummary, History, LogEntry, Step
from ....schemas.errors import NotFound
from ...text.encoding import plain_text
from ...text.secrets import mask_secrets
from ..layout import is_markdown
from ..vault import Vault
from . import blobs, log
from .reverse_patch import MOST_DIFF_CHARACTERS, diff


def history(
    vault: Vault,
    path: str | None = None,
    *,
    limit: int | None = None,
    diffs: bool = False,
    agent: str | None = None,
) -> History:
    """List the changes, newest first. `path` is a file or a folder."""
    entries = (entry for entry in log.newest_first(vault) if path is None or _touches(entry.change, path))
    return History(
        changes=[summarise(vault, entry, diffs=diffs, agent=agent) for entry in islice(entries, limit)]
    )


def summarise(
    vault: Vault, entry: LogEntry, *, diffs: bool = False, agent: str | None = None
) -> ChangeSummary:
    change, outcome = entry.change, log.outcome(vault, entry.change.id)
    applied = None if outcome is None else set(outcome.paths)
    steps = [step for step in change.steps if applied is None or step.path in applied]
    shown = [step for step in steps if vault.layout.readable_by(agent, step.path)]
    return ChangeSummary(
        id=change.id,
        author=change.author,
        reason=change.reason if shown or not steps else "A change to another agent's own pages",
        paths=[step.path for step in shown],
        at=entry.at,
        status="unfinished" if outcome is None else "done" if outcome.status == "done" else "stopped",
        undoes=change.undoes,
        diff="\n".join(_diffs(vault, shown))[:MOST_DIFF_CHARACTERS] if diffs and not change.final else None,
    )


def find_change(vault: Vault, change_id: str) -> LogEntry:
    outcome = log.outcome(vault, change_id)
    if outcome is None or outcome.number is None or (entry := log.entry(vault, outcome.number)) is None:
        raise NotFound(f"There is no change {change_id!r}. `nightclerk history` lists their ids.")
    return entry


def removal_of(vault: Vault, reference: str) -> tuple[LogEntry, Step] | None:
    """The latest change that removed a file, named by its path or, for a question, by its id."""
    for entry in log.newest_first(vault):
        for step in entry.change.steps:
            is_named = step.path in (reference, f"{reference}.md") or step.path.endswith(f"({reference}).md")
            if is_named and step.after is None and not entry.change.final:
                return entry, step
    return None


def _touches(change: Change, path: str) -> bool:
    names, folder = (path, f"{path}.md"), path.rstrip("/") + "/"
    return any(step.path in names or step.path.startswith(folder) for step in change.steps)


def _diffs(vault: Vault, steps: list[Step]) -> Iterator[str]:
    for step in steps:
        if is_markdown(step.path) and vault.layout.kind_of(step.path) != "inbox":
            sides = (blobs.load(vault.store, name) if name else b"" for name in (step.before, step.after))
            yield diff(step.path, *(mask_secrets(plain_text(side or b"")) for side in sides))
