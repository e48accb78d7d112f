"""Captures. These are named tuples because the capture command must not wait for pydantic to load."""

from datetime import datetime
from typing import NamedTuple


class Capture(NamedTuple):
    """Something an agent or a person wants remembered, in their own words."""

    id: str
    text: str
    agent: str
    occurred: datetime
    captured: datetime
    run: str | None = None
    project: str | None = None
    type: str | None = None
    basis: str | None = None
    confidence: float | None = None
    tags: tuple[str, ...] = ()
    source: str | None = None
    replaces: str | None = None
    trace: str | None = None
    """The W3C traceparent of the work that made it."""
    conversation: str | None = None
    """For an exchange, the id of its conversation."""
    continues: str | None = None
    """For the later part of an exchange, the id of its first part."""
    commit: str | None = None
    """For a git commit, its hash. `agent` is then its author."""
    private: bool | None = None
    """It is for its agent alone, and is never filed."""


class Receipt(NamedTuple):
    """Proof that a capture is on disk. For one filed earlier, `path` is its stream page."""

    id: str
    path: str
    duplicate: bool
    notice: str | None = None


class Rejected(NamedTuple):
    """One item of a batch that was not stored. `line` counts from 1."""

    line: int
    error: str


class Batch(NamedTuple):
    captures: list[Receipt]
    rejected: list[Rejected]
