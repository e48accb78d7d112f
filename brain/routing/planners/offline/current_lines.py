"""The lines that are in force at each point of the plan: those already filed, and those that it has added."""

from dataclasses import dataclass

from .....schemas.capture import Capture
from ....pages import state
from ....pages.cited import CitedLine, with_subject
from ....pages.facts import Fact
from ....text.task_fields import Due
from ....text.tokens import estimate_tokens
from ...filing.dating import as_filed
from ...inputs.planner_input import PlannerInput
from . import matching
from .nearest import Nearest
from .placing import GENERAL, Destination, Destinations, choose_domain

_CITATION_TOKENS = 20


@dataclass(eq=False)
class CurrentLine:
    note: Destination
    words: str
    captures: list[str]
    project: str | None = None
    subject: str = ""
    due: Due | None = None
    unnamed: bool = False
    """Its page or its words are settled only when it is written, so no change of today can name it."""
    ended: bool = False
    """The plan has closed or replaced it."""

    @property
    def handle(self) -> str:
        return CitedLine(self.note.path, 0, Fact(with_subject(self.subject, self.words), ())).handle


class CurrentLines:
    def __init__(self, day: PlannerInput, notes: Destinations) -> None:
        self._day, self._notes = day, notes
        self._room = dict(day.room)
        self._filed: dict[tuple[str, str], CurrentLine] = {}
        self.tasks, self.others = Nearest[CurrentLine](day), Nearest[CurrentLine](day)
        for path, lines in day.state.items():
            is_tasks = state.is_worklist(day.layout, path)
            if is_tasks or state.is_standing(day.layout, path):
                current = [
                    self.filed(line) for line in lines if not (line.fact.done or line.fact.replaced_by)
                ]
                for line, vector in zip(current, day.vectors([line.words for line in current]), strict=True):
                    (self.tasks if is_tasks else self.others).add(line, vector)

    def filed(self, line: CitedLine) -> CurrentLine:
        """The one object that stands for a line of the vault."""
        words = line.fact.words.removeprefix(f"**{line.subject}**: ")
        own = CurrentLine(
            self._notes.at(line.path), words, line.cited, subject=line.subject, due=line.fact.due
        )
        return self._filed.setdefault((line.path, line.handle), own)

    def add(self, capture: Capture, note: Destination, words: str, subject: str = "") -> CurrentLine:
        filed, due = as_filed(words, capture, self._day.layout, note.path)
        line = CurrentLine(note, filed, [capture.id], capture.project, subject, due)
        vector = self._day.around[capture.id].vector
        if state.is_worklist(self._day.layout, note.path):
            self.tasks.add(line, vector)
            return line
        self.others.add(line, vector)
        if note.path in self._room:
            self._room[note.path] -= estimate_tokens(words) + _CITATION_TOKENS
        elif note.domain:
            self._notes.put(note, capture, words)
        return line

    def end(self, line: CurrentLine) -> None:
        line.ended = True
        if line in self.tasks:
            self.tasks.remove(line)

    def has_room(self, path: str, words: str) -> bool:
        """Whether a state page can take these words under its cap."""
        return self._room.get(path, 0) >= estimate_tokens(words) + 2 * _CITATION_TOKENS

    def is_repeated(self, line: CurrentLine, capture: Capture, words: str) -> bool:
        """Whether `words` say it again. The same "tomorrow" on another day is another appointment."""
        filed, due = as_filed(words, capture, self._day.layout, line.note.path)
        return matching.repeats(line.words, filed) and due == line.due

    def is_open_to(self, line: CurrentLine, capture: Capture) -> bool:
        return state.is_open_to(self._day.layout, line.note.path, capture.project)

    def like(self, capture: Capture) -> list[tuple[CurrentLine, float]]:
        """Lines other than tasks that resemble the capture, the closest first. None is another project's."""
        found = [
            (self.filed(near.line), near.similarity)
            for near in self._day.around[capture.id].neighbours
            if near.ours and near.line and not near.line.fact.replaced_by
        ]
        found += self.others.to(capture.id)
        domain = choose_domain(self._day, capture).domain if capture.project else None

        def is_in_reach(line: CurrentLine) -> bool:
            if line.ended or line.unnamed or not self.is_open_to(line, capture):
                return False
            if line.project and capture.project:
                return line.project == capture.project
            return domain is None or line.note.domain in (None, domain, GENERAL)

        return sorted((pair for pair in found if is_in_reach(pair[0])), key=lambda pair: -pair[1])
