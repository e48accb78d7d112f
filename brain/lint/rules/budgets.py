"""Pages that cost every run more than they should."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ....schemas.context import DEFAULT_BUDGET
from ...brief.fitting import fit
from ...brief.gathering import gather
from ...markdown import Note
from ...pages.notes import CAP_TOKENS
from ...pages.state import is_state, is_worklist
from ...routing.records import AUTHOR as NIGHT
from ...text.dates import MONTHS
from ...text.encoding import plain_text
from ...text.tokens import estimate_tokens
from ...vault.changes import blobs
from ...vault.layout import NO_PROJECT
from ...vault.scope import Scope
from ..note_set import DATED, Found, NoteSet, found, line_of_property

_ESSENTIAL = ("Role", "Profile", "Goals", "Rules", "Pinned", "Board")
_MONTH = "|".join(name[:3] for name in MONTHS)
_DAY = re.compile(
    rf"{DATED.pattern}|(?i:\b\d\d? (?:{_MONTH})[a-z]*\b"
    rf"|\b(?:{_MONTH})[a-z]* \d\d?\b)"
)
_DATED_HEADINGS, _DATED_LINES, _ADDITIONS = 2, 4, 5
_ADVICE = "Say what is true now; what happened belongs in captures."


def check_caps(note_set: NoteSet) -> Iterator[Found]:
    for note in note_set.of_kind("note", "memory", "state", "agent"):
        written = note.value("cap_tokens") or ""
        cap = int(written) if written.isdecimal() else CAP_TOKENS if note_set.is_ours(note) else None
        if cap is not None and (tokens := estimate_tokens(note.text)) > cap:
            message = f"It has {tokens:,} tokens, and its cap is {cap:,}. Shorten or split it, or raise `cap_tokens`."
            yield found("over-cap", note.path, line_of_property(note, "cap_tokens"), message)


def check_briefs(note_set: NoteSet) -> Iterator[Found]:
    """Find the pages that steer a run and do not fit its brief. Lists of work and of notes are meant to be cut."""
    if not note_set.vault.initialised:
        return
    reported = False
    for agent in (None, *note_set.vault.store.children(note_set.layout.agents)):
        parts = [
            part
            for part in gather(note_set.vault, Scope(agent, NO_PROJECT), DEFAULT_BUDGET)
            if part.name in _ESSENTIAL
        ]
        if not reported and fit(parts, DEFAULT_BUDGET).left_out:
            largest = max(parts, key=lambda part: sum(len(line.words) for line in part.lines))
            message = (
                f"The pages that steer {agent or 'every agent'} do not fit a brief of {DEFAULT_BUDGET:,} tokens, and "
                "this is the longest. Shorten it."
            )
            yield found("brief-over-budget", largest.source.partition(", ")[0], 1, message, agent)
            reported = agent is None


def check_boards(note_set: NoteSet) -> Iterator[Found]:
    for note in _boards(note_set):
        headings = [heading.line for heading in note.headings if _DAY.search(heading.text)]
        lines = [
            n
            for n, line in enumerate(note.lines, 1)
            if n >= note.body_line and _DAY.match(line.lstrip("-*+ "))
        ]
        if len(headings) >= _DATED_HEADINGS or len(lines) >= _DATED_LINES:
            message = f"It has {len(headings) or len(lines)} dated entries, as a log does. {_ADVICE}"
            yield found("board-as-log", note.path, (headings or lines)[0], message)


def check_board_growth(note_set: NoteSet) -> Iterator[Found]:
    """Find boards that edits have only added to. The night keeps to the cap by itself, so its edits do not count."""
    boards = {
        note.path: note for note in _boards(note_set) if note.path.endswith(("/Board.md", "/Projects.md"))
    }
    edits: dict[str, list[tuple[str, str | None]]] = {path: [] for path in boards}
    for entry in note_set.log if boards else ():
        for step in (step for step in entry.change.steps if step.path in boards):
            edits[step.path] += [("", step.before), (entry.change.author, step.after)]
    for path, note in boards.items():
        versions = [
            (author, blobs.load(note_set.vault.store, name))
            for author, name in edits[path][-8 * _ADDITIONS :]
            if name
        ]
        texts = [(author, _said(plain_text(data))) for author, data in versions if data is not None]
        additions = 0
        for (_, old), (author, new) in pairwise([*texts, ("", _said(note.text))]):
            additions = additions + (old < new and author != NIGHT) if old <= new else 0
        if additions >= _ADDITIONS:
            yield found("board-as-log", path, 1, f"Its last {additions} edits only added to it. {_ADVICE}")


def check_worklist(note_set: NoteSet) -> Iterator[Found]:
    for note in (note for note in note_set.of_kind("state") if is_worklist(note_set.layout, note.path)):
        for task in (task for task in note.tasks if task.done):
            message = "This is finished, and the worklist holds open work only. `nightclerk route` closes it."
            yield found("finished-task", note.path, task.line, message)


def _boards(note_set: NoteSet) -> Iterator[Note]:
    return (note for note in note_set.of_kind("state", "agent") if is_state(note_set.layout, note.path))


def _said(text: str) -> set[str]:
    return {line.strip() for line in text.splitlines() if line.strip() and not line.startswith("updated:")}
