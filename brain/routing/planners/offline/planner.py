"""Go through the day in order, and decide for each piece of each capture where it goes."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from .....schemas import plan
from .....schemas.capture import Capture
from ....markdown import safe_name, stem
from ....pages import state
from ....pages.cited import CitedLine, with_subject
from ....pages.facts import Fact
from ....pages.notes import RELATED, domain_of
from ....text.key_words import key_words
from ....text.orders import gives_orders
from ....text.small_talk import has_substance
from ....text.task_fields import Due
from ....text.terms import content_words
from ....text.tokens import estimate_tokens
from ....text.when import due_in
from ....vault.captures.exchange import is_exchange, is_fragment, parse_exchange, standing
from ...filing.dating import as_filed
from ...inputs.planner_input import PlannerInput
from . import matching
from .closes_task import closes
from .kinds import measure_in, status_words
from .moves_date import moves
from .nearest import Nearest
from .placing import Shelf, Shelves, choose_domain, is_on_one_subject, taught_note
from .replaces_fact import replaces
from .split import Cut, Piece, cut
from .standing import standing_rules
from .titles import capitalised, subject_of, title_for

Later = Callable[[], plan.Action]
"""A change whose note has yet to be named."""

_STANDING: dict[str, plan.StatePage] = {"rule": "rules", "preference": "profile", "goal": "goals"}
_CITATION_TOKENS = 20
_LONGEST_MOVE = 150
_NO_REPORT = ("task", "status", "blocker", "goal", "belief")


@dataclass(eq=False)
class Held:
    """A line that is current so far."""

    shelf: Shelf
    words: str
    captures: list[str]
    project: str | None = None
    subject: str = ""
    unnamed: bool = False
    """Its page or its words are settled only when it is written, so no change of today can name it."""
    due: Due | None = None

    @property
    def handle(self) -> str:
        return CitedLine(self.shelf.path, 0, Fact(with_subject(self.subject, self.words), ())).handle


def plan_offline(
    day: PlannerInput, *, places: Mapping[str, str] | None = None, plain: bool = False
) -> plan.Plan:
    """Plan the filing of captures without a model.

    `places` gives some captures their domain or note. A `plain` plan only adds lines to notes.
    """
    return _Planner(day, places or {}, plain).make_plan()


class _Planner:
    def __init__(self, day: PlannerInput, places: Mapping[str, str], plain: bool) -> None:
        self.day, self.places, self.plain = day, places, plain
        self.shelves = Shelves(day)
        self.room = dict(day.room)
        self.known: dict[tuple[str, str], Held] = {}
        self.gone: set[Held] = set()
        self.confidence = 1.0
        self.standing = {capture.id for capture in standing([*filter(is_exchange, day.captures)])}
        self.boards = {path: [line.subject for line in lines] for path, lines in day.state.items()}
        self.tasks, self.recent = Nearest[Held](day), Nearest[Held](day)
        for path, lines in day.state.items():
            is_tasks = state.is_worklist(day.layout, path)
            if is_tasks or state.is_standing(day.layout, path):
                held = [
                    self._held(line) for line in lines if not line.fact.done and not line.fact.replaced_by
                ]
                for item, vector in zip(held, day.vectors([item.words for item in held]), strict=True):
                    (self.tasks if is_tasks else self.recent).add(item, vector)

    def make_plan(self) -> plan.Plan:
        drafts = []
        for capture in self.day.captures:
            self.confidence = 1.0
            drafts.append((capture.id, self._changes(capture), self.confidence))
        notes = self.shelves.name_new()
        entries = (
            plan.Entry(
                id=name, changes=tuple(change() for change in changes), confidence=round(confidence, 3)
            )
            for name, changes, confidence in drafts
        )
        return plan.Plan(notes=tuple(notes), captures=tuple(entries))

    def _changes(self, capture: Capture) -> list[Later]:
        if is_exchange(capture) or (is_fragment(capture) and capture.id not in self.places):
            return self._rules(capture) if capture.id in self.standing and not self.plain else []
        parts = cut(capture)
        if self.plain or capture.id in self.places:
            return self._document(capture, parts, parts.pieces)
        changes, rest = self._replacing(capture, parts.pieces[0]), list[Piece]()
        for piece in parts.pieces[1 if changes else 0 :]:
            alone = len(parts.pieces) == 1 or piece.kind in ("task", "done") or len(parts.pieces) == 2
            if (
                alone
                and (parts.whole or piece.kind == "task")
                and (made := self._piece(capture, piece)) is not None
            ):
                changes += made
            elif piece.kind != "chatter":
                rest.append(piece)
        return changes + (self._document(capture, parts, rest) if rest else [])

    def _rules(self, capture: Capture) -> list[Later]:
        """All that is taken from a conversation without a model."""
        changes: list[Later] = []
        turns = parse_exchange(capture.text).said_by("person")
        for words, everywhere in (rule for turn in turns for rule in standing_rules(turn)):
            change = plan.SetState(
                do="set_state", page="rules", subject="", quote=words, everywhere=everywhere
            )
            changes.append(lambda change=change: change)
        return changes

    def _replacing(self, capture: Capture, piece: Piece) -> list[Later]:
        """What the caller said is outdated is replaced wherever it was filed."""
        if not capture.replaces:
            return []
        filed = [self._held(line) for line in self.day.replaced.get(capture.replaces, ())]
        today = (held for held in (*self.recent, *self.tasks) if capture.replaces in held.captures)
        changes: list[Later] = []
        for old in dict.fromkeys([*filed, *today]):
            if old in self.gone or old.unnamed or not self._is_editable(old, capture):
                continue
            if old in self.tasks:
                changes += [self._close(old), *(self._task(capture, piece) if piece.kind == "task" else [])]
            else:
                changes.append(self._supersede(capture, old, piece.words, likely=False))
        return changes

    def _is_editable(self, held: Held, capture: Capture) -> bool:
        layout, path = self.day.layout, held.shelf.path
        if layout.kind_of(path) == "agent":
            return path == layout.agent_page(capture.agent, "Board")
        note = self.day.known_as(path) if path else None
        return (
            note is None
            or state.is_state(layout, path)
            or (note.ours and layout.kind_of(path) in ("note", "memory"))
        )

    def _piece(self, capture: Capture, piece: Piece) -> list[Later] | None:
        """The changes for a piece that is anything but a new line in a note."""
        kind, words = piece
        if gives_orders(capture.text):
            return None
        if kind not in _NO_REPORT and (finished := self._finished_task(capture, words)):
            outcome = has_substance(words) and (made := self._known(capture, piece))
            says_more = _teaches(finished, words) or self._dated(capture, words, "")[1]
            rest = outcome or (self._document(capture, Cut(None, [piece]), [piece]) if says_more else [])
            self.confidence = 1.0
            return [self._close(finished), *rest]
        if kind == "chatter":
            return []
        if kind in ("fact", "task") and (old := self._moved(capture, words)):
            return [self._supersede(capture, old, words, likely=False)]
        if kind == "fact" and (measure := measure_in(words)) and not self._dated(capture, words, "")[1]:
            return self._reading(capture, words, measure)
        if kind == "task":
            return self._task(capture, piece)
        if kind == "done" and not has_substance(words):
            return self._known(capture, piece) or []
        if kind in ("status", "blocker"):
            page = "project" if kind == "status" and capture.project else "board"
            subject = capture.project or self._board_subject(capture, status_words(words))
            return [
                lambda: plan.SetState(do="set_state", page=page, subject=subject, quote=status_words(words))
            ]
        if made := self._known(capture, piece):
            return made
        if kind in ("belief", "observation"):
            return self._memory(capture, piece)
        return self._standing(capture, words, _STANDING[kind]) if kind in _STANDING else None

    def _board_subject(self, capture: Capture, words: str) -> str:
        """The subject of the line that it is about, else its own. A word or two name none."""
        subjects = self.boards.setdefault(self.day.layout.agent_page(capture.agent, "Board"), [])
        own = capitalised(subject_of(words))[:60] if len(content_words(words)) > 1 else ""
        named = key_words(own)
        same = (
            old
            for old in subjects
            if named and key_words(old) and (named <= key_words(old) or key_words(old) <= named)
        )
        subjects.append(subject := next(same, own or "Now"))
        return subject

    def _moved(self, capture: Capture, words: str) -> Held | None:
        if len(words) > _LONGEST_MOVE or not (due := due_in(words, capture.occurred, is_task=False)):
            return None
        near = (held for held, _ in self._matches(capture))
        tasks = (
            held for held in self.tasks if state.is_open_to(self.day.layout, held.shelf.path, capture.project)
        )
        today = (held for held in self.recent if held.project == capture.project and not held.unnamed)
        dated = [
            held for held in dict.fromkeys([*near, *tasks, *today]) if held.due and held not in self.gone
        ]
        found = [held for held in dated if held.due != due and moves(held.words, words)]
        # Nobody moves last month's appointment.
        found = [
            held for held in found if held in self.tasks or (held.due or due).day >= capture.occurred.date()
        ]
        return found[0] if len(found) == 1 and not (found[0].due or due).every else None

    def _reading(self, capture: Capture, words: str, measure: str) -> list[Later]:
        """One of a series: a dated line in the note that is named after what is measured."""
        domain, self.confidence = choose_domain(self.day, capture)
        if domain is None:
            return []
        shelf = self.shelves.named(capture, domain, "knowledge", capitalised(measure))
        self.shelves.put(shelf, capture, text := f"{capture.occurred.date()}: {words}")
        return [lambda: plan.Add(do="add", note=shelf.path, quote=words, text=text)]

    def _dated(self, capture: Capture, words: str, path: str) -> tuple[str, Due | None]:
        return as_filed(words, capture, self.day.layout, path)

    def _repeats(self, held: Held, capture: Capture, words: str) -> bool:
        """The same "tomorrow" on another day is another appointment."""
        filed, due = self._dated(capture, words, held.shelf.path)
        return matching.repeats(held.words, filed) and due == held.due

    def _known(self, capture: Capture, piece: Piece) -> list[Later] | None:
        """A repeat of a current line, a likely replacement for one, or evidence for a belief."""
        matches, words = self._matches(capture), piece.words
        if same := next((held for held, _ in matches if self._repeats(held, capture, words)), None):
            return [lambda: plan.Merge(do="merge", note=same.shelf.path, line=same.handle)]
        with_room = [
            (held, similarity)
            for held, similarity in matches
            if not state.is_state(self.day.layout, held.shelf.path) or self._fits(held.shelf.path, words)
        ]
        if old := next((held for held, _ in with_room if replaces(held.words, words)), None):
            return [self._supersede(capture, old, words, likely=True)]
        for held, similarity in matches if piece.kind in ("belief", "observation") else ():
            path = held.shelf.path
            if self.day.layout.kind_of(path) == "memory" and matching.supports(held.words, words, similarity):
                return [lambda path=path: plan.Add(do="add", note=path, quote=words)]
        return None

    def _matches(self, capture: Capture) -> list[tuple[Held, float]]:
        """Current lines like the capture, the closest first, but none from another project."""
        around = self.day.around[capture.id]
        lines = ((near.line, near.similarity) for near in around.neighbours if near.ours and near.line)
        found = [(self._held(line), alike) for line, alike in lines if not line.fact.replaced_by]
        found += self.recent.to(capture.id)
        domain = choose_domain(self.day, capture).domain if capture.project else None

        def is_near(held: Held) -> bool:
            if not state.is_open_to(self.day.layout, held.shelf.path, capture.project):
                return False
            if held.project and capture.project:
                return held.project == capture.project
            return domain is None or held.shelf.domain in (None, domain, "General")

        current = ((held, alike) for held, alike in found if held not in self.gone and not held.unnamed)
        return sorted((pair for pair in current if is_near(pair[0])), key=lambda pair: -pair[1])

    def _supersede(self, capture: Capture, old: Held, words: str, *, likely: bool) -> Later:
        self.gone.add(old)
        if old in self.tasks:
            self.tasks.remove(old)
            self._hold_task(capture, old.shelf, words)
        else:
            self._hold(capture, old.shelf, words, old.subject)
        return lambda: plan.Supersede(
            do="supersede", note=old.shelf.path, line=old.handle, quote=words, likely=likely
        )

    def _task(self, capture: Capture, piece: Piece) -> list[Later]:
        words = matching.task_words(piece.words)
        worklist = self.shelves.at(self.day.layout.state_page("Worklist", capture.project))
        for held, _ in self.tasks.to(capture.id):
            is_listed_here = held.shelf.path in (worklist.path, state.overflow_path(worklist.path))
            if is_listed_here and self._repeats(held, capture, words):
                return [lambda held=held: plan.Merge(do="merge", note=held.shelf.path, line=held.handle)]
        self._hold_task(capture, worklist, words)
        return [lambda: plan.OpenTask(do="open_task", quote=words)]

    def _hold_task(self, capture: Capture, worklist: Shelf, words: str) -> None:
        filed, due = self._dated(capture, words, worklist.path)
        held = Held(worklist, filed, [capture.id], capture.project, due=due)
        self.tasks.add(held, self.day.around[capture.id].vector)

    def _finished_task(self, capture: Capture, words: str) -> Held | None:
        if capture.source == state.TICKED:
            return None
        text = f"Done: {words}" if capture.type in ("done", "closed", "completed") else words
        near = (held for held, _ in self.tasks.to(capture.id))
        own = (held for held in near if state.is_open_to(self.day.layout, held.shelf.path, capture.project))
        closed = [held for held in own if closes(held.words, text)]
        if (
            closed
            and due_in(words, capture.occurred, is_task=False) not in (None, closed[0].due)
            and closed[0].due
        ):
            return None  # The room was booked, but for another day.
        return closed[0] if len(closed) == 1 else None

    def _close(self, task: Held) -> Later:
        self.tasks.remove(task)
        self.gone.add(task)
        return lambda: plan.CloseTask(do="close_task", line=task.handle)

    def _memory(self, capture: Capture, piece: Piece) -> list[Later]:
        title = title_for([piece.words]) or piece.kind.title()
        day = capture.occurred.date()
        path = f"{self.day.layout.memories}/{day.year}/{day} {safe_name(title)}.md"
        taken = self.day.known_as(path) or any(held.shelf.path == path for held in self.recent)
        self._hold(capture, self.shelves.at(path), piece.words).unnamed = bool(taken)
        basis = "inferred" if piece.kind == "belief" else "observed"
        return [lambda: plan.Remember(do="remember", title=title, basis=basis, quote=piece.words)]

    def _standing(self, capture: Capture, words: str, page: plan.StatePage) -> list[Later] | None:
        if page == "profile" and capture.project and _is_about_project(words, capture.project):
            page = "rules"  # Every project reads the profile.
        if not self._fits(
            path := state.page_path(self.day.layout, page, capture.agent, capture.project), words
        ):
            return None
        self._hold(capture, self.shelves.at(path), words)
        return [lambda: plan.SetState(do="set_state", page=page, subject="", quote=words)]

    def _fits(self, path: str, words: str) -> bool:
        return self.room.get(path, 0) >= estimate_tokens(words) + 2 * _CITATION_TOKENS

    def _document(self, capture: Capture, parts: Cut, pieces: list[Piece]) -> list[Later]:
        place = self.places.get(capture.id) or taught_note(self.day, capture)
        if place and place.endswith(".md") and self.day.known_as(place):
            shelf = self.shelves.at(place)
        else:
            domain, title = place, parts.title
            if place and place.endswith(".md"):
                domain, title = domain_of(self.day.layout, place), stem(place)
            if not domain:
                domain, self.confidence = choose_domain(self.day, capture)
            if domain is None and not self.plain:
                return []
            kinds = {piece.kind for piece in pieces}
            kind = "recipe" if "recipe" in kinds else "decision" if "decision" in kinds else "knowledge"
            shelf = self.shelves.choose(capture, domain or "General", kind, title)
        links = self._links(capture, shelf)
        changes: list[Later] = []
        for piece in pieces:
            embed = not parts.whole and piece is pieces[-1]
            self._hold(capture, shelf, piece.words).unnamed = embed
            changes.append(
                lambda words=piece.words, embed=embed: plan.Add(
                    do="add", note=shelf.path, quote=words, embed=embed
                )
            )
        return changes + links

    def _links(self, capture: Capture, shelf: Shelf) -> list[Later]:
        neighbours = self.day.around[capture.id].neighbours
        near = [
            (self.shelves.at(item.path), item.similarity)
            for item in neighbours
            if item.similarity >= RELATED
            and item.path.endswith(".md")
            and is_on_one_subject(capture.text, item.text)
        ]
        near += [
            pair for pair in self.shelves.near(capture) if not pair[0].path and pair[0].domain == shelf.domain
        ][:2]
        others = dict.fromkeys(
            other for other, similarity in near if similarity >= RELATED and other is not shelf
        )
        chosen = list(others)[: 1 if shelf.texts or shelf.path else 3]
        return [lambda other=other: plan.Link(do="link", note=shelf.path, to=other.path) for other in chosen]

    def _hold(self, capture: Capture, shelf: Shelf, words: str, subject: str = "") -> Held:
        filed, due = self._dated(capture, words, shelf.path)
        held = Held(shelf, filed, [capture.id], capture.project, subject, due=due)
        self.recent.add(held, self.day.around[capture.id].vector)
        if shelf.path in self.room:
            self.room[shelf.path] -= estimate_tokens(words) + _CITATION_TOKENS
        elif shelf.domain:
            self.shelves.put(shelf, capture, words)
        return held

    def _held(self, line: CitedLine) -> Held:
        words = line.fact.words.removeprefix(f"**{line.subject}**: ")
        held = Held(self.shelves.at(line.path), words, line.cited, subject=line.subject, due=line.fact.due)
        return self.known.setdefault((line.path, line.handle), held)


def _is_about_project(words: str, project: str) -> bool:
    name = re.escape(project.partition(" (")[0])
    return bool(re.search(rf"(?i)\b(?:here|this (?:repo|repository|project|codebase)|{name})\b", words))


def _teaches(task: Held, words: str) -> bool:
    """Whether the end of a task says more than that it is over."""
    more = set(content_words(words)) - set(content_words(task.words))
    return len(more) > 3 or has_substance(
        " ".join(word for word in words.split() if word.strip(".,;") not in task.words)
    )
