"""Go through the day in order, and decide for each piece of each capture where it goes."""

import re
from collections.abc import Mapping

from .....schemas import plan
from .....schemas.capture import Capture
from ....markdown import safe_name, stem
from ....pages import state
from ....pages.notes import domain_of
from ....text.key_words import key_words
from ....text.orders import gives_orders
from ....text.small_talk import has_substance
from ....text.terms import content_words
from ....vault.captures.exchange import is_exchange, is_fragment, parse_exchange, standing
from ...filing.dating import as_filed
from ...inputs.planner_input import PlannerInput
from .current_lines import CurrentLine, CurrentLines
from .kinds import measure_in, status_words
from .matching import task_words
from .placing import GENERAL, Destination, Destinations, choose_domain, taught_note
from .split import Piece, Split, split_capture
from .standing import standing_rules
from .titles import capitalised, subject_of, title_for
from .updates import Pending, Updates, merge

_STANDING: dict[str, plan.StatePage] = {"rule": "rules", "preference": "profile", "goal": "goals"}
_CLOSES_NO_TASK = ("task", "status", "blocker", "goal", "belief")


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
        self.notes = Destinations(day)
        self.lines = CurrentLines(day, self.notes)
        self.updates = Updates(day, self.lines)
        self.confidence = 1.0
        self.standing = {capture.id for capture in standing([*filter(is_exchange, day.captures)])}
        self.boards = {path: [line.subject for line in lines] for path, lines in day.state.items()}

    def make_plan(self) -> plan.Plan:
        drafts = []
        for capture in self.day.captures:
            self.confidence = 1.0
            drafts.append((capture.id, self._changes(capture), round(self.confidence, 3)))
        notes = self.notes.name_new()
        entries = (
            plan.Entry(id=name, changes=tuple(change() for change in changes), confidence=confidence)
            for name, changes, confidence in drafts
        )
        return plan.Plan(notes=tuple(notes), captures=tuple(entries))

    def _changes(self, capture: Capture) -> list[Pending]:
        if is_exchange(capture) or (is_fragment(capture) and capture.id not in self.places):
            return _rules_in(capture) if capture.id in self.standing and not self.plain else []
        split = split_capture(capture)
        if self.plain or capture.id in self.places:
            return self._into_note(capture, split)
        changes, rest = self._replacing(capture, split.pieces[0]), list[Piece]()
        for piece in split.pieces[1 if changes else 0 :]:
            stands_alone = piece.kind == "task" or (
                split.whole and (len(split.pieces) <= 2 or piece.kind == "done")
            )
            if stands_alone and (made := self._by_kind(capture, piece)) is not None:
                changes += made
            elif piece.kind != "chatter":
                rest.append(piece)
        return changes + (self._into_note(capture, split._replace(pieces=rest)) if rest else [])

    def _replacing(self, capture: Capture, piece: Piece) -> list[Pending]:
        """What the caller said is outdated is replaced wherever it was filed."""
        changes: list[Pending] = []
        for old in self.updates.outdated_by(capture):
            if old not in self.lines.tasks:
                changes.append(self.updates.supersede(capture, old, piece.words))
                continue
            changes.append(self.updates.close(old))
            if piece.kind == "task":
                changes.append(self._task(capture, piece))
        return changes

    def _by_kind(self, capture: Capture, piece: Piece) -> list[Pending] | None:
        """The changes for a piece, or None if it is just a new line in a note."""
        kind, words = piece
        if gives_orders(capture.text):
            return None
        if kind not in _CLOSES_NO_TASK and (task := self.updates.finished_by(capture, words)):
            return self._finishing(capture, piece, task)
        if kind == "chatter":
            return []
        if kind in ("fact", "task") and (old := self.updates.moved_by(capture, words)):
            return [self.updates.supersede(capture, old, words)]
        if kind == "fact" and (measure := measure_in(words)) and not self._is_dated(capture, words):
            return self._reading(capture, words, measure)
        if kind == "task":
            return [self._task(capture, piece)]
        if kind in ("status", "blocker"):
            return [self._status(capture, piece)]
        if restating := self.updates.restating(capture, piece):
            return [restating]
        if kind == "done" and not has_substance(words):
            return []
        if kind in ("belief", "observation"):
            return [self._memory(capture, piece)]
        return self._standing(capture, words, _STANDING[kind]) if kind in _STANDING else None

    def _finishing(self, capture: Capture, piece: Piece, task: CurrentLine) -> list[Pending]:
        """Close the task. A report that says more than that it is over is also filed."""
        rest: list[Pending] = []
        if has_substance(piece.words) and (restating := self.updates.restating(capture, piece)):
            rest = [restating]
        elif _says_more(piece.words, task.words) or self._is_dated(capture, piece.words):
            rest = self._into_note(capture, Split(None, [piece]))
        self.confidence = 1.0
        return [self.updates.close(task), *rest]

    def _is_dated(self, capture: Capture, words: str) -> bool:
        return as_filed(words, capture, self.day.layout, "")[1] is not None

    def _task(self, capture: Capture, piece: Piece) -> Pending:
        words = task_words(piece.words)
        worklist = self.notes.at(self.day.layout.state_page("Worklist", capture.project))
        for task, _ in self.lines.tasks.to(capture.id):
            is_listed_here = task.note.path in (worklist.path, state.overflow_path(worklist.path))
            if is_listed_here and self.lines.is_repeated(task, capture, words):
                return merge(task)
        self.lines.add(capture, worklist, words)
        return lambda: plan.OpenTask(do="open_task", quote=words)

    def _status(self, capture: Capture, piece: Piece) -> Pending:
        page = "project" if piece.kind == "status" and capture.project else "board"
        words = status_words(piece.words)
        subject = capture.project or self._board_subject(capture, words)
        return lambda: plan.SetState(do="set_state", page=page, subject=subject, quote=words)

    def _board_subject(self, capture: Capture, words: str) -> str:
        """The subject of the board's line that `words` are about, else their own. A word or two name none."""
        subjects = self.boards.setdefault(self.day.layout.agent_page(capture.agent, "Board"), [])
        own = capitalised(subject_of(words))[:60] if len(content_words(words)) > 1 else ""
        subjects.append(subject := next((old for old in subjects if _is_one_subject(old, own)), own or "Now"))
        return subject

    def _reading(self, capture: Capture, words: str, measure: str) -> list[Pending]:
        """One of a series: a dated line in the note that is named after what is measured."""
        domain, self.confidence = choose_domain(self.day, capture)
        if domain is None:
            return []
        note = self.notes.named(capture, domain, "knowledge", capitalised(measure))
        self.notes.put(note, capture, text := f"{capture.occurred.date()}: {words}")
        return [lambda: plan.Add(do="add", note=note.path, quote=words, text=text)]

    def _memory(self, capture: Capture, piece: Piece) -> Pending:
        title = title_for([piece.words]) or piece.kind.title()
        day = capture.occurred.date()
        path = f"{self.day.layout.memories}/{day.year}/{day} {safe_name(title)}.md"
        taken = self.day.known_as(path) or any(line.note.path == path for line in self.lines.others)
        self.lines.add(capture, self.notes.at(path), piece.words).unnamed = bool(taken)
        basis = "inferred" if piece.kind == "belief" else "observed"
        return lambda: plan.Remember(do="remember", title=title, basis=basis, quote=piece.words)

    def _standing(self, capture: Capture, words: str, page: plan.StatePage) -> list[Pending] | None:
        """A rule, a preference or a goal. None if its page is full."""
        if page == "profile" and capture.project and _is_about_project(words, capture.project):
            page = "rules"  # Every project reads the profile.
        path = state.page_path(self.day.layout, page, capture.agent, capture.project)
        if not self.lines.has_room(path, words):
            return None
        self.lines.add(capture, self.notes.at(path), words)
        return [lambda: plan.SetState(do="set_state", page=page, subject="", quote=words)]

    def _into_note(self, capture: Capture, split: Split) -> list[Pending]:
        if (note := self._note_for(capture, split)) is None:
            return []
        links = [_link(note, other) for other in self.notes.related(capture, note)]
        lines = []
        for piece in split.pieces:
            embed = not split.whole and piece is split.pieces[-1]
            self.lines.add(capture, note, piece.words).unnamed = embed
            lines.append(_add(note, piece.words, embed=embed))
        return lines + links

    def _note_for(self, capture: Capture, split: Split) -> Destination | None:
        """None where the person has left a like capture in the stream."""
        domain = place = self.places.get(capture.id) or taught_note(self.day, capture)
        title = split.title
        if place and place.endswith(".md"):
            if self.day.known_as(place):
                return self.notes.at(place)
            domain, title = domain_of(self.day.layout, place), stem(place)
        if not domain:
            domain, self.confidence = choose_domain(self.day, capture)
        if domain is None and not self.plain:
            return None
        kinds = {piece.kind for piece in split.pieces}
        kind = "recipe" if "recipe" in kinds else "decision" if "decision" in kinds else "knowledge"
        return self.notes.choose(capture, domain or GENERAL, kind, title)


def _add(note: Destination, words: str, *, embed: bool) -> Pending:
    return lambda: plan.Add(do="add", note=note.path, quote=words, embed=embed)


def _link(note: Destination, other: Destination) -> Pending:
    return lambda: plan.Link(do="link", note=note.path, to=other.path)


def _rules_in(capture: Capture) -> list[Pending]:
    """All that is taken from a conversation without a model."""
    rules = (
        plan.SetState(do="set_state", page="rules", subject="", quote=words, everywhere=everywhere)
        for turn in parse_exchange(capture.text).said_by("person")
        for words, everywhere in standing_rules(turn)
    )
    return [lambda rule=rule: rule for rule in rules]


def _is_one_subject(one: str, other: str) -> bool:
    shorter, longer = sorted((key_words(one), key_words(other)), key=len)
    return bool(shorter) and shorter <= longer


def _is_about_project(words: str, project: str) -> bool:
    name = re.escape(project.partition(" (")[0])
    return bool(re.search(rf"(?i)\b(?:here|this (?:repo|repository|project|codebase)|{name})\b", words))


def _says_more(report: str, task: str) -> bool:
    own = " ".join(word for word in report.split() if word.strip(".,;") not in task)
    return len(set(content_words(report)) - set(content_words(task))) > 3 or has_substance(own)
