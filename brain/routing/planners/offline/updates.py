"""What a capture does to a line that is in force: it repeats it, replaces it, moves its date or closes it."""

from collections.abc import Callable

from .....schemas import plan
from .....schemas.capture import Capture
from ....pages import state
from ....text.when import due_in
from ...inputs.planner_input import PlannerInput
from . import matching
from .closes_task import closes
from .current_lines import CurrentLine, CurrentLines
from .replaces_fact import moves, replaces
from .split import Piece

Pending = Callable[[], plan.Action]
"""A change whose note has yet to be named."""

_LONGEST_MOVE = 150


class Updates:
    def __init__(self, day: PlannerInput, lines: CurrentLines) -> None:
        self._day, self._lines = day, lines

    def outdated_by(self, capture: Capture) -> list[CurrentLine]:
        """The lines of the capture that this one `replaces`, as far as its author may edit them."""
        if not capture.replaces:
            return []
        filed = map(self._lines.filed, self._day.replaced.get(capture.replaces, ()))
        today = (
            line for line in (*self._lines.others, *self._lines.tasks) if capture.replaces in line.captures
        )
        return [
            line
            for line in dict.fromkeys([*filed, *today])
            if not (line.ended or line.unnamed) and self._is_editable(line.note.path, capture)
        ]

    def finished_by(self, capture: Capture, words: str) -> CurrentLine | None:
        """The one task that `words` report as done."""
        if capture.source == state.TICKED:
            return None
        text = f"Done: {words}" if capture.type in ("done", "closed", "completed") else words
        near = (task for task, _ in self._lines.tasks.to(capture.id) if self._lines.is_open_to(task, capture))
        closed = [task for task in near if closes(task.words, text)]
        if len(closed) != 1:
            return None
        task, due = closed[0], due_in(words, capture.occurred, is_task=False)
        return None if task.due and due and due != task.due else task  # The room was booked for another day.

    def moved_by(self, capture: Capture, words: str) -> CurrentLine | None:
        """The one task or coming appointment to which `words` give another date."""
        if len(words) > _LONGEST_MOVE or not (due := due_in(words, capture.occurred, is_task=False)):
            return None
        lines = self._lines
        near = (line for line, _ in lines.like(capture))
        tasks = (task for task in lines.tasks if lines.is_open_to(task, capture))
        today = (line for line in lines.others if line.project == capture.project and not line.unnamed)
        found = [
            line
            for line in dict.fromkeys([*near, *tasks, *today])
            if line.due and line.due != due and not line.ended and moves(line.words, words)
            if line in lines.tasks or line.due.day >= capture.occurred.date()
        ]
        return found[0] if len(found) == 1 and not (found[0].due or due).every else None

    def restating(self, capture: Capture, piece: Piece) -> Pending | None:
        """The change for a repeat of a line, a likely replacement for one, or evidence for a belief."""
        layout, alike, words = self._day.layout, self._lines.like(capture), piece.words
        for line, _ in alike:
            if self._lines.is_repeated(line, capture, words):
                return merge(line)
        for line, _ in alike:
            has_room = not state.is_state(layout, line.note.path) or self._lines.has_room(
                line.note.path, words
            )
            if has_room and replaces(line.words, words):
                return self.supersede(capture, line, words, likely=True)
        for line, similarity in alike if piece.kind in ("belief", "observation") else ():
            path = line.note.path
            if layout.kind_of(path) == "memory" and matching.supports(line.words, words, similarity):
                return lambda: plan.Add(do="add", note=path, quote=words)
        return None

    def supersede(self, capture: Capture, old: CurrentLine, words: str, *, likely: bool = False) -> Pending:
        self._lines.end(old)
        self._lines.add(capture, old.note, words, old.subject)
        return lambda: plan.Supersede(
            do="supersede", note=old.note.path, line=old.handle, quote=words, likely=likely
        )

    def close(self, task: CurrentLine) -> Pending:
        self._lines.end(task)
        return lambda: plan.CloseTask(do="close_task", line=task.handle)

    def _is_editable(self, path: str, capture: Capture) -> bool:
        layout = self._day.layout
        if layout.kind_of(path) == "agent":
            return path == layout.agent_page(capture.agent, "Board")
        if not path or state.is_state(layout, path) or (note := self._day.known_as(path)) is None:
            return True
        return note.ours and layout.kind_of(path) in ("note", "memory")


def merge(line: CurrentLine) -> Pending:
    return lambda: plan.Merge(do="merge", note=line.note.path, line=line.handle)
