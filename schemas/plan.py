"""The plan that every planner returns. Its docstrings are the schema's descriptions, which a model reads."""

from typing import Literal

from pydantic import BaseModel, Field

NoteType = Literal["knowledge", "decision", "recipe"]
StatePage = Literal["board", "project", "profile", "goals", "rules"]


class _Part(BaseModel, frozen=True, extra="forbid"):
    pass


class _Change(_Part, frozen=True):
    do: str
    """Declared first, so that a model chooses the verb before its arguments."""


class Wording(_Part, frozen=True):
    quote: str
    text: str = ""

    @property
    def words(self) -> str:
        return self.text.strip() or self.quote


class Add(Wording, _Change, frozen=True):
    """Add a fact to a note, or evidence to a memory."""

    do: Literal["add"]
    note: str
    embed: bool = False


class Correct(Wording, _Change, frozen=True):
    """Rewrite a line that was never true."""

    do: Literal["correct"]
    note: str
    line: str


class Supersede(Wording, _Change, frozen=True):
    """Replace a line that was true until now. On a memory, this revises the belief."""

    do: Literal["supersede"]
    note: str
    line: str
    likely: bool = False


class Merge(_Part, frozen=True):
    """The capture repeats a line, which gains its citation. On a memory, this is support."""

    do: Literal["merge"]
    note: str
    line: str
    duplicates: tuple[str, ...] = ()


class Step(Wording, frozen=True):
    capture: str


class Promote(_Part, frozen=True):
    """Write recurring knowledge up as the steps of a recipe."""

    do: Literal["promote"]
    note: str
    steps: tuple[Step, ...]


class OpenTask(Wording, _Change, frozen=True):
    """Put open work on the worklist."""

    do: Literal["open_task"]


class CloseTask(_Part, frozen=True):
    """A task is finished, or has become pointless."""

    do: Literal["close_task"]
    line: str


class Remember(Wording, _Change, frozen=True):
    """Record a dated observation, or an inferred belief."""

    do: Literal["remember"]
    title: str
    basis: Literal["observed", "inferred"]


class SetState(Wording, _Change, frozen=True):
    """Write the line about `subject` on a state page, in place of the one before.

    A rule or a goal is its project's, unless the person said that it holds `everywhere`.
    """

    do: Literal["set_state"]
    page: StatePage
    subject: str
    everywhere: bool = False


class Journal(Wording, _Change, frozen=True):
    """What this run's journal line should say."""

    do: Literal["journal"]


class Link(_Part, frozen=True):
    """Link two related notes."""

    do: Literal["link"]
    note: str
    to: str


class Ask(_Part, frozen=True):
    """Ask a person. `options` are the paths of notes that it might belong in, the likeliest first."""

    do: Literal["ask"]
    question: str
    options: tuple[str, ...]


Action = (
    Add
    | Correct
    | Supersede
    | Merge
    | Promote
    | OpenTask
    | CloseTask
    | Remember
    | SetState
    | Journal
    | Link
    | Ask
)


class NewNote(_Part, frozen=True):
    """A note to create. It appears with its first line."""

    path: str
    type: NoteType
    open_when: str


class Entry(_Part, frozen=True):
    """What to do with one capture. No changes means stream only; several split it."""

    id: str
    changes: tuple[Action, ...]
    confidence: float = Field(default=1.0, ge=0, le=1)


class Plan(_Part, frozen=True):
    notes: tuple[NewNote, ...] = ()
    captures: tuple[Entry, ...]
