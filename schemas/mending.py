"""Putting a filing or a note right, and finding out where things went."""

from typing import Literal

from pydantic import BaseModel

from .change import ChangeSummary

Verb = Literal["correct", "move", "drop", "rename", "merge"]
Standing = Literal[
    "filed", "provisional", "replaced", "stream", "review", "waiting", "corrected", "dropped", "gone"
]


class Mend(BaseModel, frozen=True):
    """What a caller wants put right."""

    do: Verb
    target: str
    """A capture's id; for `rename` and `merge`, a note."""
    to: str = ""
    """The right words, or a note."""
    line: str | None = None
    """Words of the one line that is meant, where several cite the capture."""
    agent: str | None = None


class FiledLine(BaseModel):
    path: str
    line: int
    words: str


class Whereabouts(BaseModel):
    """Where one capture is now, whatever has been undone, answered or mended since it was filed."""

    id: str
    standing: Standing
    """`gone`: it was forgotten, or never existed."""
    text: str = ""
    path: str | None = None
    """Its page of the stream, or its file in the inbox."""
    lines: list[FiledLine] = []
    """For one that was corrected, those of the correction too."""
    question: str | None = None
    """The path of the open question about it."""
    correction: str | None = None
    """The id of the latest capture that corrects it."""


class Fate(BaseModel):
    """What became of a note or a question that is no longer there."""

    path: str
    change: ChangeSummary
    """The change that removed it."""
    successor: str | None = None
    """The note that it was renamed to or merged into."""
    answer: str | None = None
    """For a question, the choice that was ticked."""
    captures: list[Whereabouts] = []
    """Those that it asked about or cited."""
