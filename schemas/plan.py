"""The plan that every planner returns. The instructions in a packet explain it to a model."""

from typing import Any, Literal

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

NoteType = Literal["knowledge", "decision", "recipe"]
StatePage = Literal["board", "project", "profile", "goals", "rules"]
LineKind = Literal["fact", "decision", "lesson", "step"]

_FIRST = ("do", "packet", "check")
_LAST = ("text", "sources", "confidence")
_OPTIONAL = ("embed", "duplicates")


def _for_a_model(schema: dict[str, Any]) -> None:
    """A model may skip an optional field, and may end a list after an item that ends in long text.

    So the fields are required of it, though not of a program, and each item ends in a short one.
    """
    fields = schema["properties"]
    order = sorted(fields, key=lambda name: _LAST.index(name) + 1 if name in _LAST else -(name in _FIRST))
    schema["properties"] = {name: fields[name] for name in order}
    schema["required"] = [name for name in order if name not in _OPTIONAL]
    schema.pop("description", None)
    for field in fields.values():
        field.pop("default", None)


class _Part(BaseModel, frozen=True, extra="forbid", json_schema_extra=_for_a_model):
    pass


class Source(_Part, frozen=True):
    """A span of one capture that a change rests on."""

    quote: str
    id: str


class _Change(_Part, frozen=True):
    do: str
    sources: tuple[Source, ...] = ()
    confidence: float = Field(default=1.0, ge=0, le=1)


class _Tidying(_Change, frozen=True):
    """A change to our own pages that needs no capture."""

    sources: SkipJsonSchema[tuple[Source, ...]] = ()


class Wording(_Part, frozen=True):
    quote: SkipJsonSchema[str] = ""
    """In an `Entry`, the span of its capture. It is the line, unless `text` is given."""
    text: str = ""
    about: SkipJsonSchema[tuple[str, ...]] = ()
    """The person's notes and the sources that the line names. Code fills this in."""

    @property
    def words(self) -> str:
        return self.text.strip() or self.quote


class Add(Wording, _Change, frozen=True):
    """Add a line to a note, or evidence to a memory."""

    do: Literal["add"]
    note: str
    kind: LineKind | SkipJsonSchema[None] = None
    """Without it, the note's type says what its lines are."""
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


class Merge(_Change, frozen=True):
    """The capture repeats a line, which gains its citation. On a memory, this is support."""

    do: Literal["merge"]
    note: str
    line: str
    duplicates: SkipJsonSchema[tuple[str, ...]] = ()


class Withdraw(_Change, frozen=True):
    """The person has taken back a goal, a rule, a task or a decision, and put nothing in its place."""

    do: Literal["withdraw"]
    note: str
    line: str


class Step(Wording, frozen=True):
    capture: str


class Promote(_Change, frozen=True):
    """Write recurring knowledge up as the steps of a recipe."""

    do: Literal["promote"]
    note: str
    steps: tuple[Step, ...]


class OpenTask(Wording, _Change, frozen=True):
    """Put open work on the project's worklist."""

    do: Literal["open_task"]


class CloseTask(_Change, frozen=True):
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


class Ask(_Change, frozen=True):
    """Ask a person. `options` are the paths of notes that it might belong in, the likeliest first."""

    do: Literal["ask"]
    question: str
    options: tuple[str, ...]


class Rewrite(_Change, frozen=True):
    """Put one line in place of one or several, with all their citations."""

    do: Literal["rewrite"]
    note: str
    lines: tuple[str, ...]
    text: str


class Drop(_Tidying, frozen=True):
    """Take out lines that were not worth filing. The plan must cover every capture that they cite."""

    do: Literal["drop"]
    note: str
    lines: tuple[str, ...]


class Move(_Tidying, frozen=True):
    """Split a note by moving some lines, or with none named, merge all of it into another."""

    do: Literal["move"]
    note: str
    lines: tuple[str, ...]
    to: str


class Rename(_Tidying, frozen=True):
    """Give a note another path, another `open_when`, or both."""

    do: Literal["rename"]
    note: str
    to: str
    open_when: str = ""


class Link(_Tidying, frozen=True):
    """Link two related notes."""

    do: Literal["link"]
    note: str
    to: str


Offered = (
    Add
    | Supersede
    | Correct
    | Merge
    | Withdraw
    | SetState
    | OpenTask
    | CloseTask
    | Remember
    | Ask
    | Rewrite
    | Drop
    | Move
    | Rename
    | Link
)
"""The changes that a packet explains."""
Action = Offered | Promote | Journal


class NewNote(_Part, frozen=True):
    """A note to create. It appears with its first line."""

    path: str
    open_when: str
    type: NoteType


class Entry(_Part, frozen=True):
    """What to do with one capture, which is the source of each change. No changes means stream only."""

    id: str
    changes: tuple[Action, ...]
    confidence: float = Field(default=1.0, ge=0, le=1)


class Plan(_Part, frozen=True):
    packet: str = ""
    """The packet that this answers. All its exchanges then count as read."""
    notes: tuple[NewNote, ...] = ()
    changes: tuple[Offered, ...] = ()
    stream: tuple[str, ...] = ()
    """The captures that were made on purpose and need no filing."""
    captures: SkipJsonSchema[tuple[Entry, ...]] = ()
    """For a planner that takes one capture at a time."""


class Verdict(_Part, frozen=True):
    claim: int
    fault: str = ""
    holds: bool


class Verdicts(_Part, frozen=True):
    """The answer to a check of meaning."""

    check: str = ""
    verdicts: tuple[Verdict, ...]
