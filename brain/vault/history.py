"""Reading the change log, and undoing a change with a new one."""

from collections.abc import Iterator
from itertools import count, islice

from ...schemas.change import Change, ChangeSummary, History, LogEntry, Step, Undone
from ...schemas.errors import Conflict, NotFound
from ..ids import digest, short_id
from . import images, log, stream
from .capture_file import parse_capture
from .commit import commit, recover
from .draft import Draft
from .encoding import decode, plain_text
from .layout import is_markdown
from .questions import Choice, Question, question_path, quoted, render_question
from .reversal import diff, reverse
from .vault import Vault

_MOST_DIFF_CHARACTERS = 20_000


def history(
    vault: Vault, path: str | None = None, *, limit: int | None = None, diffs: bool = False
) -> History:
    """Newest first. `path` is a file or a folder."""
    entries = (entry for entry in log.newest_first(vault) if path is None or _touches(entry.change, path))
    return History(changes=[summarise(vault, entry, diffs=diffs) for entry in islice(entries, limit)])


def summarise(vault: Vault, entry: LogEntry, *, diffs: bool = False) -> ChangeSummary:
    change, outcome = entry.change, log.outcome(vault, entry.change.id)
    steps = [step for step in change.steps if outcome is None or step.path in outcome.paths]
    return ChangeSummary(
        id=change.id,
        author=change.author,
        reason=change.reason,
        paths=[step.path for step in steps],
        at=entry.at,
        status="unfinished" if outcome is None else "done" if outcome.status == "done" else "stopped",
        undoes=change.undoes,
        diff="\n".join(_diffs(vault, steps))[:_MOST_DIFF_CHARACTERS] if diffs else None,
    )


def find_change(vault: Vault, change_id: str) -> LogEntry:
    outcome = log.outcome(vault, change_id)
    if outcome is None or outcome.number is None or (entry := log.entry(vault, outcome.number)) is None:
        raise NotFound(f"There is no change {change_id!r}. `nightclerk history` lists their ids.")
    return entry


def undo(vault: Vault, change_id: str, *, author: str) -> Undone:
    recover(vault)
    planned = plan_undo(vault, change_id, author=author)
    if isinstance(planned, Undone):
        return planned
    change, contents = planned
    outcome = commit(vault, change, contents)
    if outcome.status != "done":
        raise Conflict(f"{outcome.conflict} was edited during the undo. Run the undo again.")
    return undone(vault, change)


def plan_undo(vault: Vault, change_id: str, *, author: str) -> Undone | tuple[Change, dict[str, bytes]]:
    """The change that reverses `change_id`, with its contents; or the result, if that has been done."""
    original = find_change(vault, change_id).change
    undo_id, in_force = _undo_id(vault, change_id)
    if in_force:
        return undone(vault, find_change(vault, undo_id).change).model_copy(update={"already": True})
    applied = set(summarise(vault, find_change(vault, change_id)).paths)
    draft, taken_back = Draft(vault), list[Step]()
    for step in (step for step in original.steps if step.path in applied):
        if vault.layout.kind_of(step.path) == "inbox":
            taken_back += [step] if step.after is None else []
        else:
            _reverse_step(draft, step, change_id)
    if question := _question(vault, original, undo_id, taken_back):
        draft.write(question_path(vault.layout, question), render_question(question))
    reason = f"Undo: {original.reason}"
    return draft.change(id=undo_id, author=author, reason=reason, undoes=change_id), draft.contents


def undone(vault: Vault, change: Change) -> Undone:
    added = (
        step.path for step in change.steps if step.before is None and step.path.endswith(f"({change.id}).md")
    )
    paths = [step.path for step in change.steps]
    return Undone(id=change.id, undid=change.undoes or "", paths=paths, review=next(added, None))


def is_undone(vault: Vault, change_id: str) -> bool:
    return _undo_id(vault, change_id)[1]


def _undo_id(vault: Vault, change_id: str) -> tuple[str, bool]:
    """The id of the undo in force, with True; else an unused id for one. An undo can itself be undone."""
    for attempt in count():
        candidate = short_id("undo", change_id, str(attempt))
        if (outcome := log.outcome(vault, candidate)) is None:
            return candidate, False
        if outcome.status == "done" and not is_undone(vault, candidate):
            return candidate, True
    raise AssertionError("count() does not end")


def _reverse_step(draft: Draft, step: Step, change_id: str) -> None:
    current = draft.read(step.path)
    now = None if current is None else digest(current)
    if now == step.before:
        return
    if now == step.after and step.before is None:
        return draft.remove(step.path)
    if now == step.after and step.before:
        return draft.write(step.path, _image(draft.vault, step.before, step.path))
    detail = "It has been deleted, created or replaced since."
    if current is not None and step.after and is_markdown(step.path):
        after, text = decode(_image(draft.vault, step.after, step.path)).text, decode(current).text
        before = decode(_image(draft.vault, step.before, step.path)).text if step.before else None
        if before is None and after == text:  # Only `forget` has touched it, and the image too.
            return draft.remove(step.path)
        if before is not None and (reversed_text := reverse(before, after, text)) is not None:
            return draft.write(step.path, reversed_text)
        detail = "\n" + diff(step.path, after, text)[:_MOST_DIFF_CHARACTERS]
    raise Conflict(
        f"Cannot undo {change_id}: a later edit to {step.path} overlaps it. Nothing was changed. "
        f"Undo the later change first, or edit the note by hand. {detail}"
    )


def _image(vault: Vault, name: str, path: str) -> bytes:
    if (data := images.load(vault.store, name)) is None:
        raise NotFound(
            f"The earlier text of {path} has been pruned, so this cannot be undone. Edit it by hand."
        )
    return data


def _question(vault: Vault, original: Change, undo_id: str, removed: list[Step]) -> Question | None:
    """Filed captures go to Review, not back to the inbox, so that tonight does not repeat the mistake."""
    files = ((step.path, _image(vault, step.before, step.path)) for step in removed if step.before)
    captures = [found for path, data in files if (found := parse_capture(path, data, vault.now()))]
    if not captures:
        return None
    words = (f"{quoted(item.text)}\n\n{stream.citation(vault.layout, item)}" for item in captures)
    return Question(
        id=undo_id,
        kind="undo",
        title="Where should these go instead?",
        body=f"“{original.reason}” was undone. It had filed:\n\n" + "\n\n".join(words),
        choices=(Choice("Leave them in the stream only", "dismiss"), Choice("File them again", "refile")),
        asked=vault.now().date(),
        captures=tuple(item.id for item in captures),
    )


def _touches(change: Change, path: str) -> bool:
    names, folder = (path, f"{path}.md"), path.rstrip("/") + "/"
    return any(step.path in names or step.path.startswith(folder) for step in change.steps)


def _diffs(vault: Vault, steps: list[Step]) -> Iterator[str]:
    for step in steps:
        if is_markdown(step.path) and vault.layout.kind_of(step.path) != "inbox":
            sides = (images.load(vault.store, name) if name else b"" for name in (step.before, step.after))
            yield diff(step.path, *(plain_text(side or b"") for side in sides))
