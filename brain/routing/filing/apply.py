"""Make each kind of change in an editor. Checking a plan and applying it are the same edits."""

from collections.abc import Sequence

from ....schemas import plan
from ...markdown import stem
from ...pages import notes, state
from ...pages.cited import CitedLine, as_text, find_line, with_subject
from ...pages.editor import Outdated, Refusal
from ...pages.facts import Fact
from ...text.numbers import numbers
from ...text.orders import gives_orders
from ...text.when import starts_on
from ...vault.captures.exchange import is_exchange
from ..checks.change_checks import MOST_LINES, ChangeChecks, same_project
from ..checks.evidence import Evidence, gather
from . import tidying

_MOST_CITATIONS = 8
_UNSOURCED = (plan.Rewrite, plan.Drop, plan.Move, plan.Rename, plan.Link)


class Faults(Refusal):
    """Every reason why one change was refused, each after the name of its field."""

    def __init__(self, reasons: Sequence[str]) -> None:
        super().__init__(" ".join(reasons))
        self.reasons = list(reasons)


class ChangeApplier(ChangeChecks):
    def file(self, changes: Sequence[plan.Action], *, provisional: bool = False) -> list[str]:
        """Make the changes, and return the pages written into. Raises `Faults`, having changed nothing."""
        self._marks, self._pages, self.named = ("provisional",) if provisional else (), [], []
        with self.editor.all_or_nothing():
            for change in sorted(changes, key=lambda change: isinstance(change, plan.Link)):
                evidence, self._reasons = gather(change.sources, self.look_up)
                first = len(self._pages)
                if not change.sources and not isinstance(change, _UNSOURCED):
                    self._reasons.append("sources: It needs at least one.")
                if evidence.cited or not self._reasons:
                    with self._field("do"):
                        self._make(evidence, change)
                if self._reasons:
                    raise Faults(list(dict.fromkeys(self._reasons)))
                for path in self._pages[first:] if evidence.cited else ():
                    notes.record_update(self.editor, path, evidence.latest)
        return list(dict.fromkeys(self._pages))

    def attempt(self, changes: Sequence[plan.Action], *, provisional: bool = False) -> list[str] | None:
        """As `file`, but None where that would raise."""
        try:
            return self.file(changes, provisional=provisional)
        except Faults:
            return None

    def _make(self, evidence: Evidence, change: plan.Action) -> None:
        orders = (c for c in evidence.captures if not (is_exchange(c) or c.replaces) and gives_orders(c.text))
        if not isinstance(change, plan.Add | plan.Ask | plan.Link) and any(orders):
            raise Refusal("The capture gives orders to whoever files it, so it can only add to a note.")
        match change:
            case plan.Add():
                self._add(evidence, change)
            case plan.Correct() | plan.Supersede():
                self._replace(evidence, change)
            case plan.Merge():
                self._merge(evidence, change)
            case plan.Withdraw():
                self._withdraw(evidence, change)
            case plan.Promote():
                self._promote(evidence, change)
            case plan.OpenTask():
                self._open_task(evidence, change)
            case plan.CloseTask():
                self._close_task(evidence, change)
            case plan.Remember():
                self._reasons += evidence.lacks("title", change.title, names=False)
                fact = self._fact(evidence, change)
                self._pages.append(notes.start_memory(self.editor, change, evidence.latest, fact))
            case plan.SetState():
                self._set_state(evidence, change)
            case plan.Journal():
                self._fact(evidence, change, brief=True)
            case plan.Ask():
                self._ask(evidence, change)
            case plan.Rewrite():
                self._rewrite(evidence, change)
            case plan.Drop():
                self._drop(evidence, change)
            case plan.Move():
                self._move(evidence, change)
            case plan.Rename():
                self._rename(evidence, change)
            case plan.Link():
                self._link(change)

    def _add(self, evidence: Evidence, change: plan.Add) -> None:
        editor, path = self.editor, change.note
        is_open = self._open("note", path, evidence)
        fact = self._fact(evidence, change, stem(path), path=path)
        heading = notes.heading_for(editor, path, change.kind) if is_open else None
        if change.kind == "decision" or heading in notes.DECISIONS:
            self._require_person(evidence, "a decision")
        if self._reasons:
            return
        if change.embed:
            fact = fact._replace(words=f"{fact.words} !{fact.citations[-1].partition('|')[0]}]]")
        if same := next((line for line in editor.lines(path) if _says(line, fact)), None):
            return self._cite_again(same, evidence)
        with self._field("note"):
            notes.add_fact(editor, path, fact, heading)
        notes.weigh_belief(editor, path, evidence.latest, revised=False)
        self._pages.append(path)

    def _replace(self, evidence: Evidence, change: plan.Correct | plan.Supersede) -> None:
        editor, path, capture = self.editor, change.note, evidence.latest
        lines = editor.lines(path) if self._editable("note", path, evidence) else []
        said = self._dated(evidence, change, path).words
        already = next((line for line in lines if capture.id in line.cited and line.statement == said), None)
        self._pages.append(path)
        if already and (change.line == already.handle or not find_line(lines, change.line)):
            return
        old = next(iter(self._lines("line", path, [change.line], evidence)), None)
        on_state = state.is_state(editor.layout, path)
        new = self._fact(
            evidence, change, f"{stem(path)} {old.fact.words if old else ''}", brief=on_state, path=path
        )
        if old is None or self._require_standing(old, evidence) or self._reasons:
            return
        words = with_subject(old.subject, new.words) if on_state else new.words
        fields = new.fields or (old.fact.fields if old.fact.done is False else "")
        new, citation = new._replace(words=words, done=old.fact.done, fields=fields), new.citations[-1]
        starts = starts_on(change.words, capture.occurred) if isinstance(change, plan.Supersede) else None
        fresh = () if already else (new,)
        if isinstance(change, plan.Supersede) and self._is_later(old, capture):
            if not on_state:
                late = (fact._replace(replaced_by=old.fact.citations[-1], likely=True) for fact in fresh)
                editor.put(old, *late, old.fact)
        elif starts and starts > editor.today and old.fact.done is None:  # Until then, the old line holds.
            editor.put(old, old.fact, *fresh)
            if on_state:
                state.hold_cap(editor, path)
        elif isinstance(change, plan.Supersede) and change.likely:
            editor.put(old, old.fact._replace(replaced_by=citation, likely=True), *fresh)
            if on_state:
                state.hold_cap(editor, path)
        elif on_state:
            state.replace_line(editor, old, new)
        elif isinstance(change, plan.Correct) and not self.reworded(old):
            editor.put(old, new._replace(citations=_joined(old.fact.citations, new.citations)))
        else:
            editor.put(old, *fresh)
            notes.strike(editor, old, citation)
        notes.weigh_belief(editor, path, capture, revised=True)

    def _merge(self, evidence: Evidence, change: plan.Merge) -> None:
        kept = next(iter(self._lines("line", change.note, [change.line], evidence)), None)
        for name in change.duplicates[:_MOST_CITATIONS]:
            for double in self._lines("duplicates", change.note, [name], evidence) if kept else ():
                assert kept is not None
                if (
                    double == kept
                    or numbers(double.statement) - numbers(kept.statement)
                    or self.reworded(double)
                ):
                    raise Refusal(
                        f"The line {name} is no duplicate of {change.line}: it says something more."
                    )
                self.editor.put(
                    kept, kept.fact._replace(citations=_joined(kept.fact.citations, double.fact.citations))
                )
                self.editor.put(double)
                kept = self.editor.line(change.note, kept.handle)
        if kept:
            self._cite_again(kept, evidence)

    def _cite_again(self, line: CitedLine, evidence: Evidence) -> None:
        """A state line is read by every run, so it takes no more than a second citation."""
        citation, on_state = self._cite(evidence.latest), state.is_state(self.editor.layout, line.path)
        if citation not in line.fact.citations:
            if len(line.fact.citations) >= (2 if on_state else _MOST_CITATIONS):
                return
            self.editor.put(line, line.fact._replace(citations=(*line.fact.citations, citation)))
            if on_state and state.room_on(self.editor, line.path) < 0:
                return self.editor.put(line, line.fact)
            notes.weigh_belief(self.editor, line.path, evidence.latest, revised=False)
        self._pages.append(line.path)

    def _withdraw(self, evidence: Evidence, change: plan.Withdraw) -> None:
        self._require_person(evidence, "a withdrawal")
        for old in self._lines("line", change.note, [change.line], evidence):
            if self._is_later(old, evidence.latest):
                raise Refusal(f"The line {old.handle} was said after the words that would withdraw it.")
            tidying.remove_lines(self.editor, [old])
            if state.is_state(self.editor.layout, old.path):
                state.retire(self.editor, old, self._cite(evidence.latest))
            else:
                notes.strike(self.editor, old, self._cite(evidence.latest))
            self._pages.append(old.path)

    def _promote(self, evidence: Evidence, change: plan.Promote) -> None:
        if not self._open("note", change.note, evidence):
            return
        if self.editor.value(change.note, "type") != "recipe" or not 0 < len(change.steps) <= MOST_LINES:
            raise Refusal(f"{change.note} must be a recipe, with 1 to {MOST_LINES} steps.")
        for step in change.steps:
            own, reasons = gather([plan.Source(id=step.capture, quote=step.quote)], self.look_up)
            self._reasons += [f"steps: {reason.partition(': ')[2]}" for reason in reasons]
            if not own.cited or not self._editable("steps", change.note, own):
                continue
            fact = self._fact(own, step)
            if not any(_says(line, fact) for line in self.editor.lines(change.note)):
                notes.add_fact(
                    self.editor, change.note, fact, notes.heading_for(self.editor, change.note, "step")
                )
        if any(step.capture == evidence.latest.id for step in change.steps):
            self._pages.append(change.note)

    def _open_task(self, evidence: Evidence, change: plan.OpenTask) -> None:
        path = self.editor.layout.state_page("Worklist", evidence.project)
        self._editable("do", path, evidence)
        fact = self._fact(evidence, change, brief=True, path=path)._replace(done=False)
        pages = (
            page for page in (path, state.overflow_path(path)) if fact.words in (self.editor.text(page) or "")
        )
        if same := next(
            (line for page in pages for line in self.editor.lines(page) if _says(line, fact)), None
        ):
            return self._cite_again(same, evidence)
        state.add_line(self.editor, path, fact)
        self._pages.append(path)

    def _close_task(self, evidence: Evidence, change: plan.CloseTask) -> None:
        pages = state.task_pages(self.editor, evidence.project)
        with self._field("line"):
            if (
                task := find_line([line for page in pages for line in self.editor.lines(page)], change.line)
            ) is None:
                raise Outdated(
                    f"The worklist has no task {change.line[:70]}, or it changed while it was being filed."
                )
            if evidence.is_conversation and self._is_later(task, evidence.latest):
                raise Refusal(f"The task {task.handle} was opened after the words that would close it.")
            for line in self._lines("line", task.path, [task.handle], evidence):
                self._pages.append(state.close_task(self.editor, line, self._cite(evidence.latest)))

    def _set_state(self, evidence: Evidence, change: plan.SetState) -> None:
        layout, capture = self.editor.layout, evidence.latest
        if change.page in ("project", "board") and evidence.is_conversation and evidence.project:
            # All projects share these pages. Under another subject the line would reach the others.
            change = change.model_copy(update={"subject": evidence.project})
        path = state.page_path(
            layout, change.page, capture.agent, None if change.everywhere else evidence.project
        )
        self._editable("page", path, evidence)
        if state.is_standing(layout, path):
            self._require_person(evidence, f"a line of {stem(path)}")
        self._reasons += evidence.lacks("subject", change.subject, names=False)
        pages = [path, state.overflow_path(path)] if change.page == "project" else [path]
        subject = with_subject(change.subject, "").casefold()
        lines = [line for page in pages for line in self.editor.lines(page)]
        old = next(
            (line for line in lines if subject and line.fact.words.casefold().startswith(subject)), None
        )
        fact = self._fact(
            evidence, change, f"{change.subject} {old.statement if old else ''}", brief=True, path=path
        )
        fact = fact._replace(words=with_subject(change.subject, fact.words))
        if same := next((line for line in lines if _says(line, fact)), None):
            return self._cite_again(same, evidence)
        if old and self._is_later(old, capture):
            return None
        if old and state.is_standing(layout, path) and not evidence.bears_on(old):
            self._reasons.append(
                f"subject: The capture has nothing to do with the line {old.handle} of {path}."
            )
        with self._field("page"):
            if old:
                self.named.append(old)
                state.replace_line(self.editor, old, fact)
            else:
                state.add_line(self.editor, path, fact)
        self._pages.append(path)

    def _ask(self, evidence: Evidence, change: plan.Ask) -> None:
        if evidence.is_conversation:
            raise Refusal("Nobody is asked about a conversation. Leave out what is in doubt.")
        self._reasons += evidence.lacks("question", change.question, " ".join(change.options), names=False)
        with self._field("options"):
            for path in change.options:
                notes.require_plain_path(self.editor.layout, path)

    def _rewrite(self, evidence: Evidence, change: plan.Rewrite) -> None:
        editor, old = self.editor, self._own_lines(change, evidence)
        on_state = state.is_state(editor.layout, change.note)
        known = " ".join([stem(change.note), *(line.fact.words for line in old)])
        behind = [(c, "") for line in old for name in line.cited if (c := self.look_up(name))]
        self._reasons += Evidence([*evidence.cited, *behind]).lacks("text", change.text, known)
        self._require_short(change.text, brief=on_state)
        for line in old if evidence.cited else ():
            self._require_standing(line, evidence)
        if self._reasons:
            return
        citations = _joined(*(line.fact.citations for line in old), [*map(self._cite, evidence.captures)])
        marks = _joined(*(line.fact.marks for line in old), self._marks)
        about = _joined(*(line.fact.about for line in old))
        fields = next((line.fact.fields for line in old if line.fact.fields), "")
        first, *others = sorted(set(old), key=lambda line: line.number)
        editor.put(
            first, Fact(as_text(change.text), citations, None, False, marks, first.fact.done, about, fields)
        )
        tidying.remove_lines(editor, others)
        with self._field("text"):
            state.hold_cap(editor, change.note) if on_state else notes.require_room(editor, change.note)
        self._pages.append(change.note)

    def _drop(self, evidence: Evidence, change: plan.Drop) -> None:
        old = self._own_lines(change, evidence)
        for line in (line for line in old if not line.cited or not set(line.cited) <= set(self.covered)):
            self._reasons.append(f"lines: {line.handle} rests on a capture that is not in this packet.")
        if not self._reasons:
            tidying.remove_lines(self.editor, old)
            tidying.remove_if_empty(self.editor, change.note, None, self.backlinks)

    def _move(self, evidence: Evidence, change: plan.Move) -> None:
        editor = self.editor
        if not self._is_our_note(change.note, evidence):
            return
        lines = (
            self._lines("lines", change.note, change.lines, evidence)
            if change.lines
            else editor.lines(change.note)
        )
        if any(map(self.reworded, lines)):
            raise Refusal(f"A person wrote or placed lines of {change.note}, so those stay where they are.")
        behind = [(c, "") for line in lines[:1] for name in line.cited if (c := self.look_up(name))]
        project = editor.value(change.note, "project")
        origin = Evidence(
            [(c._replace(project=project, conversation=None, source=None), "") for c, _ in behind]
        )
        if not self._open("to", change.to, origin) or self._reasons:
            return
        with self._field("to"):
            if change.to == change.note or not same_project(editor.value(change.to, "project"), project):
                raise Refusal(f"Lines move only to another note of the same project as {change.note}.")
            tidying.move_lines(editor, lines, change.to)
            notes.link(editor, change.note, change.to)
            tidying.remove_if_empty(editor, change.note, change.to, self.backlinks)
            self._pages.append(change.to)

    def _rename(self, evidence: Evidence, change: plan.Rename) -> None:
        if not self._is_our_note(change.note, evidence):
            return
        known = self.editor.text(change.note) or ""
        self._reasons += evidence.lacks("to", stem(change.to), known, names=False)
        self._reasons += evidence.lacks("open_when", change.open_when, known, names=False)
        if change.open_when.strip():
            with self._field("open_when"):
                self.editor.set_value(change.note, "open_when", notes.as_open_when(change.open_when))
        if change.to != change.note:
            with self._field("to"):
                tidying.rename(self.editor, change.note, change.to, self.backlinks)
        self._pages.append(change.to)

    def _link(self, change: plan.Link) -> None:
        for name, path in (("note", change.note), ("to", change.to)):
            with self._field(name):
                notes.require_plain_path(self.editor.layout, path)
        if (
            not self._reasons
            and change.note != change.to
            and all(map(self.editor.text, (change.note, change.to)))
        ):
            notes.link(self.editor, change.note, change.to)


def _joined(*groups: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))


def _says(line: CitedLine, fact: Fact) -> bool:
    return (line.fact.words, line.fact.due) == (fact.words, fact.due) and not line.fact.replaced_by
