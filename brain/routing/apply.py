"""Check one capture's changes and make them on a desk: all of them, or none."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ...schemas import plan
from ...schemas.capture import Capture
from ...schemas.errors import BadInput, Conflict
from ..markdown import stem
from ..pages import notes, state
from ..pages.cited import Line, as_text, find_line, with_subject
from ..pages.editor import Desk, Outdated, Refusal
from ..pages.facts import Fact, block_citations
from ..text.numbers import numbers
from ..text.terms import content_words
from ..text.tokens import estimate_tokens
from .grounding import gives_orders, records_decision, require_grounded, require_no_invention

MOST_CHANGES = 40
MOST_LINE_TOKENS = 250
MOST_STATE_TOKENS = 120
_MOST_REWRITES = 8
_MOST_CITATIONS = 8
_REWRITES = (plan.Correct, plan.Supersede, plan.CloseTask, plan.SetState)


@dataclass
class Clerk:
    desk: Desk
    new_notes: Mapping[str, plan.NewNote]
    cite: Callable[[Capture], str]
    look_up: Callable[[str], Capture | None]
    """Any capture by its id, waiting or filed."""
    may_edit: Callable[[str], bool]
    """Whether a note that a person wrote may be changed."""
    _marks: tuple[str, ...] = ()
    _cited_in: list[str] = field(default_factory=list)

    def file(
        self, capture: Capture, changes: Sequence[plan.Action], *, provisional: bool = False
    ) -> list[str]:
        """The pages that now cite the capture. Raises a `Refusal`, having changed nothing."""
        _require_modest(capture, changes)
        if self._is_document(capture) and not all(
            isinstance(c, plan.Add | plan.Merge | plan.Link) for c in changes
        ):
            raise Refusal("A section of a source can only add a claim to a note, or link two notes.")
        self._marks, self._cited_in = ("provisional",) if provisional else (), []
        with self.desk.all_or_nothing():
            for change in sorted(changes, key=lambda change: isinstance(change, plan.Link)):
                try:
                    self._make(capture, change)
                except (BadInput, Conflict) as error:  # Such as a path through a link that leaves the vault.
                    raise Refusal(str(error)) from error
            pages = list(dict.fromkeys(self._cited_in))
            for path in pages:
                notes.record_update(self.desk, path, capture)
        return pages

    def _make(self, capture: Capture, change: plan.Action) -> None:
        match change:
            case plan.Add():
                self._add(capture, change)
            case plan.Correct() | plan.Supersede():
                self._replace(capture, change)
            case plan.Merge():
                self._merge(capture, change)
            case plan.Promote():
                self._promote(capture, change)
            case plan.OpenTask():
                self._open_task(capture, change)
            case plan.CloseTask():
                self._close_task(capture, change)
            case plan.Remember():
                require_no_invention(change.title, [capture], names=False)
                fact = self._fact(capture, change)
                self._cited_in.append(notes.start_memory(self.desk, change, capture, fact))
            case plan.SetState():
                self._set_state(capture, change)
            case plan.Link():
                self._link(change)
            case plan.Journal():
                self._fact(capture, change, brief=True)
            case plan.Ask():
                require_no_invention(change.question, [capture], " ".join(change.options), names=False)
                for path in change.options:
                    notes.require_plain_path(self.desk.layout, path)

    def _add(self, capture: Capture, change: plan.Add) -> None:
        existed = self._open(change.note, capture)
        fact = self._fact(capture, change, stem(change.note) if existed else "")
        if change.embed and not self._is_document(capture):
            fact = fact._replace(words=f"{fact.words} !{self.cite(capture).partition('|')[0]}]]")
        if same := next((line for line in self.desk.lines(change.note) if _says(line, fact)), None):
            return self._cite_again(same, capture)
        notes.add_fact(self.desk, change.note, fact)
        notes.weigh_belief(self.desk, change.note, capture, revised=False)
        self._cited_in.append(change.note)

    def _replace(self, capture: Capture, change: plan.Correct | plan.Supersede) -> None:
        desk, path, citation = self.desk, change.note, self.cite(capture)
        self._require_editable(path, capture)
        filed = (line for line in desk.lines(path) if capture.id in line.cited)
        already = next((line for line in filed if line.statement == as_text(change.words)), None)
        self._cited_in.append(path)
        if already and (change.line == already.handle or not find_line(desk.lines(path), change.line)):
            return
        old = self._line(path, change.line, capture)
        on_state = state.is_state(desk.layout, path)
        new = self._fact(capture, change, f"{stem(path)} {old.statement}", brief=on_state)
        new = new._replace(
            words=with_subject(old.subject, new.words) if on_state else new.words, done=old.fact.done
        )
        fresh = () if already else (new,)
        if isinstance(change, plan.Supersede) and _is_later(old, capture):
            if not on_state:
                desk.put(
                    old,
                    *(f._replace(replaced_by=old.fact.citations[-1], likely=True) for f in fresh),
                    old.fact,
                )
        elif isinstance(change, plan.Supersede) and change.likely:
            desk.put(old, old.fact._replace(replaced_by=citation, likely=True), *fresh)
            if on_state:
                state.hold_cap(desk, path)
        elif on_state:
            state.replace_line(desk, old, new)
        elif isinstance(change, plan.Correct):
            desk.put(old, new._replace(citations=(*old.fact.citations, citation)))
        else:
            desk.put(old, *fresh)
            desk.add(path, old.fact._replace(replaced_by=citation, likely=False, marks=()), notes.REPLACED)
        notes.weigh_belief(desk, path, capture, revised=True)

    def _merge(self, capture: Capture, change: plan.Merge) -> None:
        self._require_editable(change.note, capture)
        kept = self._line(change.note, change.line, capture)
        for name in change.duplicates[:_MOST_REWRITES]:
            double = self._line(change.note, name, capture)
            if double.number == kept.number or numbers(double.statement) - numbers(kept.statement):
                raise Refusal(f"The line {name} is not a duplicate of {change.line}: it says something more.")
            citations = tuple(dict.fromkeys([*kept.fact.citations, *double.fact.citations]))
            self.desk.put(kept, kept.fact._replace(citations=citations))
            self.desk.put(double)
            kept = self.desk.line(change.note, kept.handle)
        self._cite_again(kept, capture)

    def _cite_again(self, line: Line, capture: Capture) -> None:
        """A state line is read by every run, so it keeps only its first and its latest citation."""
        citation, on_state = self.cite(capture), state.is_state(self.desk.layout, line.path)
        if citation not in line.fact.citations:
            if len(line.fact.citations) >= (2 if on_state else _MOST_CITATIONS):
                return
            self.desk.put(line, line.fact._replace(citations=(*line.fact.citations, citation)))
            if on_state and state.room_on(self.desk, line.path) < 0:
                return self.desk.put(line, line.fact)
            notes.weigh_belief(self.desk, line.path, capture, revised=False)
        self._cited_in.append(line.path)

    def _promote(self, capture: Capture, change: plan.Promote) -> None:
        self._open(change.note, capture)
        if self.desk.value(change.note, "type") != "recipe" or not 0 < len(change.steps) <= MOST_CHANGES:
            raise Refusal(f"{change.note} must be a recipe, with 1 to {MOST_CHANGES} steps.")
        for step in change.steps:
            if (source := capture if step.capture == capture.id else self.look_up(step.capture)) is None:
                raise Refusal(f"There is no capture {step.capture[:70]} for a step to quote.")
            fact = self._fact(source, step)
            if not any(_says(line, fact) for line in self.desk.lines(change.note)):
                notes.add_fact(self.desk, change.note, fact)
        if any(step.capture == capture.id for step in change.steps):
            self._cited_in.append(change.note)

    def _open_task(self, capture: Capture, change: plan.OpenTask) -> None:
        fact = self._fact(capture, change, brief=True)._replace(done=False)
        path = self.desk.layout.state_page("Worklist", capture.project)
        pages = [
            page for page in (path, state.overflow_path(path)) if fact.words in (self.desk.text(page) or "")
        ]
        if same := next(
            (line for page in pages for line in self.desk.lines(page) if _says(line, fact)), None
        ):
            return self._cite_again(same, capture)
        state.add_line(self.desk, path, fact)
        self._cited_in.append(path)

    def _close_task(self, capture: Capture, change: plan.CloseTask) -> None:
        if (task := find_line(self._tasks(capture.project), change.line)) is None:
            raise Outdated(
                f"The worklist has no task {change.line[:70]}: it changed while it was being filed."
            )
        _require_related(task, capture)
        self._cited_in.append(state.close_task(self.desk, task, self.cite(capture)))

    def _set_state(self, capture: Capture, change: plan.SetState) -> None:
        layout = self.desk.layout
        path = state.page_path(
            layout, change.page, capture.agent, None if change.everywhere else capture.project
        )
        self._require_editable(path, capture)
        require_no_invention(change.subject, [capture], names=False)
        pages = [path, state.overflow_path(path)] if change.page == "project" else [path]
        subject = with_subject(change.subject, "").casefold()
        lines = [line for page in pages for line in self.desk.lines(page)]
        old = next(
            (line for line in lines if subject and line.fact.words.casefold().startswith(subject)), None
        )
        fact = self._fact(capture, change, f"{change.subject} {old.statement if old else ''}", brief=True)
        fact = fact._replace(words=with_subject(change.subject, fact.words))
        if same := next((line for line in lines if _says(line, fact)), None):
            return self._cite_again(same, capture)
        if old is None:
            state.add_line(self.desk, path, fact)
        elif _is_later(old, capture):
            return None
        else:
            if state.is_standing(layout, path):
                _require_related(old, capture)
            state.replace_line(self.desk, old, fact)
        self._cited_in.append(path)

    def _link(self, change: plan.Link) -> None:
        for path in (change.note, change.to):
            notes.require_plain_path(self.desk.layout, path)
        if change.note != change.to and all(self.desk.text(path) for path in (change.note, change.to)):
            notes.link(self.desk, change.note, change.to)

    def _is_document(self, item: Capture) -> bool:
        return "#^" not in self.cite(item)

    def _tasks(self, project: str | None) -> list[Line]:
        return [line for page in state.task_pages(self.desk, project) for line in self.desk.lines(page)]

    def _line(self, path: str, name: str, capture: Capture) -> Line:
        _require_related(line := self.desk.line(path, name), capture)
        return line

    def _fact(
        self, source: Capture, wording: plan.Wording, context: str = "", *, brief: bool = False
    ) -> Fact:
        words = wording.words
        if brief and (len(words.split()) > state.MOST_WORDS or estimate_tokens(words) > MOST_STATE_TOKENS):
            raise Refusal(f"A line of state or of a journal has at most {state.MOST_WORDS} words.")
        if estimate_tokens(words) > MOST_LINE_TOKENS:
            raise Refusal(f"A line has at most {MOST_LINE_TOKENS} tokens. Split it into several facts.")
        require_grounded(wording, source, context)
        return Fact(as_text(words), (self.cite(source),), marks=self._marks)

    def _open(self, path: str, capture: Capture) -> bool:
        """Make sure that facts can be added to the note, and say whether it was there before."""
        notes.require_plain_path(self.desk.layout, path)
        if self.desk.layout.kind_of(path) not in ("note", "memory"):
            raise Refusal(f"{path} is not a note that facts can be added to.")
        if self.desk.text(path) is not None:
            self._require_editable(path, capture)
            return True
        notes.require_new_path(self.desk.layout, path)
        if (new := self.new_notes.get(path)) is None:
            raise Outdated(f"There is no note {path}. To create it, list it under `notes`.")
        if new.type == "decision" and not records_decision(capture):
            raise Refusal(f"{path} would be a decision, and the capture records none.")
        if not new.open_when.strip() or len(new.open_when) > 300:
            raise Refusal(f"{path} needs an `open_when` of one short sentence.")
        if self._is_document(capture):  # Every agent reads this line, so a document does not get to word it.
            new = plan.NewNote(
                path=path, type="knowledge", open_when="You need what saved sources claim about this."
            )
        notes.start_note(self.desk, new, capture)
        return False

    def _require_editable(self, path: str, capture: Capture) -> None:
        layout = self.desk.layout
        notes.require_plain_path(layout, path)
        if state.is_state(layout, path):
            if layout.kind_of(path) == "agent" and path != layout.agent_page(capture.agent, "Board"):
                raise Refusal(f"A capture by {capture.agent} cannot change {path}.")
            if not state.is_open_to(layout, path, capture.project):
                raise Refusal(f"What was said in {capture.project} cannot change {path}.")
            if self._is_document(capture) or (state.is_standing(layout, path) and is_hearsay(capture)):
                raise Refusal(f"Text from a document or a web page cannot change {path}.")
        elif layout.kind_of(path) not in ("note", "memory"):
            raise Refusal(f"A plan cannot change {path}.")
        elif self.desk.text(path) is None:
            raise Outdated(f"There is no note {path}: it changed while it was being filed.")
        elif not self.desk.is_ours(path) and not self.may_edit(path):
            raise Refusal(f"A person wrote {path}. File into a note of ours, and link to it.")


def is_hearsay(capture: Capture) -> bool:
    return (capture.source or "").startswith(("http://", "https://"))


def _require_modest(capture: Capture, changes: Sequence[plan.Action]) -> None:
    rewrites = sum(isinstance(change, _REWRITES) for change in changes)
    if len(changes) > MOST_CHANGES or (rewrites > _MOST_REWRITES and not capture.replaces):
        raise Refusal(f"One capture can make {MOST_CHANGES} changes, and rewrite {_MOST_REWRITES} lines.")
    harmless = all(isinstance(change, plan.Add | plan.Ask | plan.Link) for change in changes)
    if not harmless and not capture.replaces and gives_orders(capture.text):
        raise Refusal(
            "The capture gives orders to whoever files it, so it cannot change what is already filed."
        )


def _require_related(line: Line, capture: Capture) -> None:
    shared = set(content_words(line.fact.words)) & set(content_words(capture.text))
    if not shared and capture.replaces not in line.cited:
        raise Refusal(f"The capture has nothing to do with the line {line.handle} of {line.path}.")


def _is_later(line: Line, capture: Capture) -> bool:
    """A capture that arrives late does not replace what was said after it."""
    days = [citation.day for citation in block_citations(" ".join(line.fact.citations)) if citation.day]
    return capture.replaces not in line.cited and bool(days) and max(days) > capture.occurred.date()


def _says(line: Line, fact: Fact) -> bool:
    return line.fact.words == fact.words and not line.fact.replaced_by
