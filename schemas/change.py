"""Changes: the unit of every write but a capture."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints

Hash = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
ChangeId = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,199}$")]


class Step(BaseModel, frozen=True):
    """One file's content hash before and after. None means that the file is absent."""

    path: str
    before: Hash | None
    after: Hash | None


class Change(BaseModel, frozen=True):
    id: ChangeId
    author: str
    reason: str
    steps: tuple[Step, ...]
    filed: dict[str, str] = {}
    """The captures that this change takes out of the inbox: id to stream page."""
    unfiled: dict[str, str] = {}
    """The captures that this undo takes out of the stream and the ledger, in the same form."""
    undoes: str | None = None
    era: str | None = None
    """The vault's era when the change was drafted. It is stale in any other."""
    final: bool = False
    """Set by `forget`: no images were kept, so it cannot be undone."""


class LogEntry(BaseModel, frozen=True):
    number: int
    at: datetime
    change: Change


class Outcome(BaseModel, frozen=True):
    """`stale` wrote nothing. `stopped` wrote `paths`, and then met an edit at `conflict`."""

    id: str
    status: Literal["done", "stale", "stopped"]
    number: int | None = None
    """The log entry. None when nothing was logged: the change was stale, or had nothing to write."""
    paths: tuple[str, ...] = ()
    conflict: str | None = None
    refusal: str | None = None
    """Why the store would not write a file, where that and no edit was in the way."""


class ChangeSummary(BaseModel):
    id: str
    author: str
    reason: str
    paths: list[str]
    at: datetime
    status: Literal["done", "stopped", "unfinished"]
    undoes: str | None = None
    diff: str | None = None


class History(BaseModel):
    changes: list[ChangeSummary]


class Undone(BaseModel):
    id: str
    undid: str
    paths: list[str]
    review: str | None = None
    """The first of the questions about the captures that the change had filed. Each has its own."""
    already: bool = False
    asks: list[str] = []
    """The ids of those captures."""
    stays: dict[str, list[str]] = {}
    """The captures that a later change has filed, each with the pages on which it stays."""
    account: str = ""
    """All that the undo does and leaves, in a few sentences."""
    applied: bool = True
    """False for a dry run."""
