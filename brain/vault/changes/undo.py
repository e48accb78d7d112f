"""Undo: a new change that reverses the lines of an old one."""

import re
from itertools import count
from typing import NamedTuple

from ....schemas.capture import Capture
from ....schemas.change import Change, Step, Undone
from ....schemas.errors import BadInput, Conflict, NotFound
from ...base.ids import digest, short_id
from ...text.encoding import decode
from ..captures import stream
from ..captures.capture_file import render_capture
from ..captures.intake import PERSON
from ..layout import is_markdown
from ..questions import parse_question, with_tick
from ..vault import Vault
from . import blobs, log
from .draft import Draft
from .history import find_change, summarise
from .reverse_patch import MOST_DIFF_CHARACTERS, diff, reverse, reverse_creation


class Reversal(NamedTuple):
    """An undo that is drafted, and not yet committed."""

    id: str
    original: Change
    agent: str | None
    draft: Draft
    captures: list[Capture]
    """Those that the change took from the inbox, and that stay in the stream."""
    unfiled: dict[str, str]

    def change(self) -> Change:
        reason, author = f"Undo: {self.original.reason}", self.agent or PERSON
        change = self.draft.change(id=self.id, author=author, reason=reason, undoes=self.original.id)
        return change.model_copy(update={"filed": self.original.unfiled, "unfiled": self.unfiled})


def plan_undo(vault: Vault, change_id: str, agent: str | None) -> Undone | Reversal:
    """What reverses `change_id`; or the result, if that has been done."""
    original = find_change(vault, change_id).change
    if original.final:
        raise BadInput(
            "Forgetting cannot be undone: no copy was kept. Capture the words again if you need them."
        )
    undo_id, in_force = _undo_id(vault, change_id)
    if in_force:
        paths = [step.path for step in find_change(vault, undo_id).change.steps]
        review = next((path for path in paths if path.endswith(f"({undo_id}).md")), None)
        return Undone(id=undo_id, undid=change_id, paths=paths, review=review, already=True)
    applied = set(summarise(vault, find_change(vault, change_id)).paths)
    if private := [path for path in applied if not vault.layout.readable_by(agent, path)]:
        raise BadInput(f"That change touched {private[0]}, another agent's own page. A person can undo it.")
    draft, steps = Draft(vault), [step for step in original.steps if step.path in applied]
    for step in steps:
        if vault.layout.kind_of(step.path) == "review":
            _reverse_question(draft, step, original)
        elif vault.layout.kind_of(step.path) != "inbox":
            _reverse_step(draft, step, change_id)
    leaving = _leaving_the_stream(draft)
    _require_nothing_rests_on(vault, original, set(leaving))
    unfiled = {name: page for name, page in original.filed.items() if name in leaving}
    for step in (step for step in steps if vault.layout.kind_of(step.path) == "inbox"):
        if step.after or unfiled or original.undoes:
            _reverse_inbox(draft, step, leaving, change_id)
    pages = sorted(set(original.filed.values())) if applied else []
    streamed = (entry.capture for page in pages for entry in stream.read_page(vault, page))
    captures = [item for item in streamed if item.id in original.filed and item.id not in leaving]
    return Reversal(undo_id, original, agent, draft, captures, unfiled)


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
        reversed_text = reverse_creation(after, text) if before is None else reverse(before, after, text)
        if reversed_text is not None:
            return draft.write(step.path, reversed_text)
        detail = "\n" + diff(step.path, after, text)[:MOST_DIFF_CHARACTERS]
    raise Conflict(
        f"Cannot undo {change_id}: a later edit to {step.path} overlaps it. Nothing was changed. "
        f"Undo the later change first, or edit the note by hand. {detail}"
    )


def _reverse_question(draft: Draft, step: Step, original: Change) -> None:
    """Undo a step in Review.

    A question comes back unanswered, so that no night acts on it again. A tick is no edit to keep.
    """
    if step.before is None and step.after and (text := draft.text(step.path)):
        if with_tick(text, None) == with_tick(decode(_image(draft.vault, step.after, step.path)).text, None):
            return draft.remove(step.path)
    _reverse_step(draft, step, original.id)
    if step.after is None and (question := parse_question(text := draft.text(step.path) or "")):
        if question.answer is None and original.author == "night":  # It had lapsed, which only a filing does.
            text = re.sub(r"(?m)^kind: filing\b", "kind: undo", text, count=1)
        draft.write(step.path, with_tick(text, None))


def _reverse_inbox(draft: Draft, step: Step, leaving: dict[str, Capture], change_id: str) -> None:
    """Undo a step in the inbox.

    A capture that leaves the stream again goes back to the inbox, and one that the change put there goes.
    """
    name = step.path.rpartition("/")[2].removesuffix(".md").partition(" ")[0]
    if step.after and draft.read(step.path) is None:
        raise Conflict(
            f"Cannot undo {change_id}: the capture {name}, which it put in the inbox, has been filed since. "
            "Correct or drop that instead."
        )
    if step.before and name in leaving and not blobs.has(draft.vault.store, step.before):
        return draft.write(step.path, draft.read(step.path) or render_capture(leaving[name]))
    _reverse_step(draft, step, change_id)


def _image(vault: Vault, name: str, path: str) -> bytes:
    if (data := blobs.load(vault.store, name)) is None:
        raise NotFound(
            f"The earlier text of {path} has been pruned, so this cannot be undone. Edit it by hand."
        )
    return data


def _leaving_the_stream(draft: Draft) -> dict[str, Capture]:
    vault, leaving = draft.vault, dict[str, Capture]()
    for step in (step for step in draft.steps if vault.layout.kind_of(step.path) == "stream"):
        staying = set(stream.ids_on(draft.text(step.path) or ""))
        now = (entry.capture for entry in stream.read_page(vault, step.path))
        leaving |= {capture.id: capture for capture in now if capture.id not in staying}
    return leaving


def _require_nothing_rests_on(vault: Vault, original: Change, leaving: set[str]) -> None:
    """Refuse to take words out of the stream that a later change has filed."""
    for entry in log.newest_first(vault) if leaving else ():
        if entry.change.id == original.id:
            break
        if not leaving.isdisjoint(entry.change.filed) and not is_undone(vault, entry.change.id):
            raise Conflict(
                f"Cannot undo {original.id}: the stream holds the only copy of captures that {entry.change.id} filed. "
                "Undo that change first, or use `nightclerk forget` to remove a capture."
            )
