"""Undo: a new change that reverses the lines of an old one."""

from contextlib import suppress
from itertools import count

from ....schemas.change import Change, Step, Undone
from ....schemas.errors import BadInput, Conflict, NotFound, NotHome
from ...base.ids import digest, short_id
from ...text.encoding import decode
from ..captures import stream
from ..captures.intake import PERSON
from ..layout import is_markdown
from ..questions import Choice, Question, question_path, quoted, render_question
from ..vault import Vault
from . import blobs, log
from .commit import Commit, recover
from .draft import Draft
from .history import find_change, summarise
from .reverse_patch import MOST_DIFF_CHARACTERS, diff, reverse


def undo(vault: Vault, change_id: str, *, agent: str | None, commit: Commit) -> Undone:
    with suppress(NotHome):
        recover(vault)
    planned = _plan(vault, change_id, agent)
    if isinstance(planned, Undone):
        return planned
    outcome = commit(vault, *planned)
    if outcome.status != "done" and outcome.refusal:
        raise Conflict(f"The undo stopped at {outcome.conflict}. {outcome.refusal}")
    if outcome.status != "done":
        raise Conflict(f"{outcome.conflict} was edited during the undo. Run the undo again.")
    return _undone(planned[0])


def _plan(vault: Vault, change_id: str, agent: str | None) -> Undone | tuple[Change, dict[str, bytes]]:
    """The change that reverses `change_id`, with its contents; or the result, if that has been done."""
    original = find_change(vault, change_id).change
    if original.final:
        raise BadInput(
            "Forgetting cannot be undone: no copy was kept. Capture the words again if you need them."
        )
    undo_id, in_force = _undo_id(vault, change_id)
    if in_force:
        return _undone(find_change(vault, undo_id).change).model_copy(update={"already": True})
    applied = set(summarise(vault, find_change(vault, change_id)).paths)
    if private := [path for path in applied if not vault.layout.readable_by(agent, path)]:
        raise BadInput(f"That change touched {private[0]}, another agent's own page. A person can undo it.")
    draft = Draft(vault)
    for step in (step for step in original.steps if step.path in applied):
        if vault.layout.kind_of(step.path) != "inbox":
            _reverse_step(draft, step, change_id)
    _require_nothing_rests_on(draft, original)
    if applied and (question := _question(vault, original, undo_id)):
        draft.write(question_path(vault.layout, question), render_question(question))
    reason = f"Undo: {original.reason}"
    return draft.change(id=undo_id, author=agent or PERSON, reason=reason, undoes=change_id), draft.contents


def _undone(change: Change) -> Undone:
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
    detail = ""
    if current is not None and step.after and is_markdown(step.path):
        after, text = decode(_image(draft.vault, step.after, step.path)).text, decode(current).text
        before = decode(_image(draft.vault, step.before, step.path)).text if step.before else None
        if before is not None and (reversed_text := reverse(before, after, text)) is not None:
            return draft.write(step.path, reversed_text)
        detail = "\n" + diff(step.path, after, text)[:MOST_DIFF_CHARACTERS]
    raise Conflict(
        f"Cannot undo {change_id}: a later edit to {step.path} overlaps it. Nothing was changed. "
        f"Undo the later change first, or edit the note by hand. {detail}"
    )


def _image(vault: Vault, name: str, path: str) -> bytes:
    if (data := blobs.load(vault.store, name)) is None:
        raise NotFound(
            f"The earlier text of {path} has been pruned, so this cannot be undone. Edit it by hand."
        )
    return data


def _require_nothing_rests_on(draft: Draft, original: Change) -> None:
    """Words leave the stream only while they are somewhere else: in the inbox, or in Review after an undo."""
    vault, leaving = draft.vault, set[str]()
    for step in (step for step in draft.steps if vault.layout.kind_of(step.path) == "stream"):
        now, then = (
            stream.parse_page(step.path, text or "")
            for text in (vault.text(step.path), draft.text(step.path))
        )
        leaving |= {entry.capture.id for entry in now} - {entry.capture.id for entry in then}
    for entry in log.newest_first(vault) if leaving else ():
        if entry.change.id == original.id:
            break
        if not leaving.isdisjoint(entry.change.filed) and not is_undone(vault, entry.change.id):
            raise Conflict(
                f"Cannot undo {original.id}: the stream holds the only copy of captures that {entry.change.id} filed. "
                "Undo that change first, or use `nightclerk forget` to remove a capture."
            )


def _question(vault: Vault, original: Change, undo_id: str) -> Question | None:
    """Filed captures go to Review, not back to the inbox, so that tonight does not repeat the mistake."""
    entries = (
        entry for page in sorted(set(original.filed.values())) for entry in stream.read_page(vault, page)
    )
    captures = [entry.capture for entry in entries if entry.capture.id in original.filed]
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
