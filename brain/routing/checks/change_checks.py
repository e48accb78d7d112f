"""What a change must meet: the pages and lines that it may touch, and what its words must rest on."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from ....schemas import plan
from ....schemas.capture import Capture
from ....schemas.errors import BadInput, Conflict
from ...markdown import stem, wikilink
from ...pages import notes, state
from ...pages.cited import CitedLine
from ...pages.editor import Outdated, PageEditor, Refusal
from ...pages.facts import Fact, block_citations
from ...text.tokens import estimate_tokens
from ...text.when import dates_in
from ...vault.captures import stream
from ..filing import tidying
from ..filing.dating import as_filed
from .evidence import Evidence, LookUp

MOST_LINE_TOKENS = 250
MOST_STATE_TOKENS = 120
MOST_LINES = 40
_THEIR_WORDS = "Quote what they typed themselves: not the agent, nor code, nor pasted or fetched text."


@dataclass
class ChangeChecks:
    """The checks of one change. Each that fails adds its reason, so a planner is given them all at once."""

    editor: PageEditor
    new_notes: Mapping[str, plan.NewNote]
    look_up: LookUp
    """Any capture by its id, waiting or filed."""
    may_edit: Callable[[str], bool]
    """Whether a note that a person wrote may be changed."""
    reworded: Callable[[CitedLine], bool]
    """Whether a person has changed the words of a filed line."""
    backlinks: tidying.Backlinks
    covered: Collection[str] = ()
    """The captures that the planner has read."""
    named: list[CitedLine] = field(default_factory=list)
    """The filed lines that the last call replaced, closed or confirmed."""
    _marks: tuple[str, ...] = ()
    _pages: list[str] = field(default_factory=list)
    _reasons: list[str] = field(default_factory=list)

    @contextmanager
    def _field(self, name: str) -> Iterator[None]:
        """A refusal in the block ends it, and is put down to this field."""
        try:
            yield
        except (Refusal, BadInput, Conflict) as error:  # Such as a path through a link that leaves the vault.
            self._reasons.append(f"{name}: {error}")

    def _cite(self, capture: Capture) -> str:
        return stream.citation(self.editor.layout, capture)

    def _fact(
        self,
        evidence: Evidence,
        wording: plan.Wording,
        context: str = "",
        *,
        brief: bool = False,
        path: str = "",
    ) -> Fact:
        if not all(quote.strip() for _, quote in evidence.cited):
            self._reasons.append("sources: Each needs a `quote`.")
        self._require_short(wording.words, brief=brief)
        self._reasons += evidence.lacks(
            "text", wording.words, context
        )  # Even a quote can cut a number in two.
        citations = tuple(map(self._cite, evidence.captures))
        about = tuple(wikilink(subject, stem(subject)) for subject in wording.about)
        return self._dated(evidence, wording, path)._replace(
            citations=citations, marks=self._marks, about=about
        )

    def _dated(self, evidence: Evidence, wording: plan.Wording, path: str) -> Fact:
        """Of several sources, the last that names a day says which "tomorrow" is meant."""
        dated = [
            pair for pair in evidence.cited if len(evidence.cited) == 1 or dates_in(pair[1], pair[0].occurred)
        ]
        capture, quote = max(dated or evidence.cited, key=lambda pair: pair[0].occurred)
        words, due = as_filed(wording.words, capture, self.editor.layout, path, quote if wording.text else "")
        return Fact(words, (), fields=due.fields if due else "")

    def _require_short(self, words: str, *, brief: bool) -> None:
        if not words.strip():
            self._reasons.append("text: It is empty.")
        elif brief and (len(words.split()) > state.MOST_WORDS or estimate_tokens(words) > MOST_STATE_TOKENS):
            self._reasons.append(
                f"text: A line of state or of a journal has at most {state.MOST_WORDS} words."
            )
        elif estimate_tokens(words) > MOST_LINE_TOKENS:
            self._reasons.append(f"text: A line has at most {MOST_LINE_TOKENS} tokens. Split it.")

    def _require_person(self, evidence: Evidence, what: str) -> bool:
        """Whether it was refused."""
        if refused := not evidence.is_persons:
            self._reasons.append(f"sources: Only the person makes {what}. {_THEIR_WORDS}")
        return refused

    def _require_standing(self, line: CitedLine, evidence: Evidence) -> bool:
        """What only the person can lay down, only the person can change."""
        theirs = state.is_standing(self.editor.layout, line.path) or (
            notes.heading_above(self.editor, line) in notes.DECISIONS
        )
        return theirs and self._require_person(evidence, f"a change to the line {line.handle}")

    def _lines(self, name: str, path: str, handles: Sequence[str], evidence: Evidence) -> list[CitedLine]:
        """Those of the named lines that the change may touch."""
        found = list[CitedLine]()
        for handle in handles[: 10 * MOST_LINES] if self._editable("note", path, evidence) else ():
            with self._field(name):
                line = self.editor.line(path, handle)
                if evidence.cited and not evidence.bears_on(line):
                    raise Refusal(f"The capture has nothing to do with the line {line.handle} of {path}.")
                found.append(line)
        self.named += found
        return found

    def _own_lines(self, change: plan.Rewrite | plan.Drop, evidence: Evidence) -> list[CitedLine]:
        lines = self._lines("lines", change.note, change.lines, evidence)
        if not change.lines:
            self._reasons.append("lines: It needs at least one.")
        for line in lines:
            is_theirs = not state.is_state(self.editor.layout, line.path) and not self.editor.is_ours(
                line.path
            )
            if is_theirs or self.reworded(line):
                self._reasons.append(f"lines: A person wrote {line.handle}, so it stays as it is.")
        return lines

    def _is_later(self, line: CitedLine, capture: Capture) -> bool:
        """A capture that arrives late does not replace what was said after it. A day yet to come is an error."""
        cited = block_citations(" ".join(line.fact.citations))
        later = (c.day and capture.occurred.date() < c.day <= self.editor.today for c in cited)
        return capture.replaces not in line.cited and any(later)

    def _open(self, name: str, path: str, evidence: Evidence) -> bool:
        """Whether lines can be added to the note, which is started if the plan lists it."""
        with self._field(name):
            notes.require_plain_path(self.editor.layout, path)
            if self.editor.layout.kind_of(path) not in ("note", "memory"):
                raise Refusal(f"{path} is not a note that lines can be added to.")
            if self.editor.text(path):
                return self._editable(name, path, evidence)
            notes.require_new_path(self.editor.layout, path)
            if (new := self.new_notes.get(path)) is None or not evidence.cited:
                raise Outdated(f"There is no note {path}. To create it, list it under `notes`.")
            notes.start_note(self.editor, new, evidence.latest._replace(project=evidence.project))
            return True
        return False

    def _is_our_note(self, path: str, evidence: Evidence) -> bool:
        with self._field("note"):
            if not self._editable("note", path, evidence):
                return False
            if self.editor.layout.kind_of(path) != "note" or not self.editor.is_ours(path):
                raise Refusal(f"{path} is not a note of ours.")
            return True
        return False

    def _editable(self, name: str, path: str, evidence: Evidence) -> bool:
        editor, layout, project = self.editor, self.editor.layout, evidence.project
        with self._field(name):
            notes.require_plain_path(layout, path)
            if state.is_state(layout, path):
                boards = [layout.agent_page(capture.agent, "Board") for capture in evidence.captures]
                if layout.kind_of(path) == "agent" and path not in boards:
                    raise Refusal(f"Only its own agent's capture can change {path}.")
                if not state.is_open_to(layout, path, project):
                    raise Refusal(f"What was said in {project} cannot change {path}.")
                if evidence.cited and not evidence.is_conversation and not evidence.is_persons:
                    raise Refusal(f"Quoted, pasted or fetched text cannot change {path}.")
            elif layout.kind_of(path) not in ("note", "memory"):
                raise Refusal(f"A plan cannot change {path}.")
            elif not editor.text(path):
                raise Outdated(f"There is no note {path}, or it changed while it was being filed.")
            elif not editor.is_ours(path) and not self.may_edit(path):
                raise Refusal(f"A person wrote {path}. File into a note of ours, and link to it.")
            elif evidence.is_conversation and not same_project(editor.value(path, "project"), project):
                raise Refusal(f"{path} is not a note of this conversation's project. Start one that is.")
            return True
        return False


def same_project(project: str | None, other: str | None) -> bool:
    return (project or "").casefold() == (other or "").casefold()
