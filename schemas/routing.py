"""What the night takes and returns."""

import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

Planner = Literal["offline", "claude", "local", "claude-code", "codex", "gemini", "command"]
Outcome = Literal["filed", "provisional", "stream", "review", "waiting"]


class NightOptions(BaseModel):
    planner: Planner | None = Field(default=None, description="By default, the one that the settings choose.")
    plan: str | None = Field(default=None, description="The key of a plan that is already in the store.")


class Snapshot(BaseModel):
    """The inbox as one night found it. Its batches are in the store."""

    captures: int = 0
    batches: int = 0


class BatchRef(BaseModel):
    night: str
    number: int


class Ending(BaseModel):
    night: str
    failure: str | None = None


class NightSummary(BaseModel):
    night: str
    report: str | None = None
    outcomes: dict[str, int] = {}
    tokens: int = 0
    failure: str | None = None


class Filed(BaseModel):
    id: str
    outcome: Outcome
    domain: str | None = Field(default=None, description="For `review`, the first suggestion.")
    notes: list[str] = Field(
        default=[], description="The pages that now cite it; for `review`, the question."
    )
    reason: str | None = Field(default=None, description="Why it waits, or is in doubt.")


class Routed(BaseModel):
    report: str | None = Field(description="The morning report; null for a dry run.")
    captures: list[Filed]
    tokens: int = 0
    failure: str | None = None
    notice: str | None = None


class RoutingBrief(BaseModel):
    id: str
    text: str = Field(description="Everything that a planner needs, the schema included.")
    plan_schema: dict[str, Any]
    captures: list[str]
    left_out: int = Field(description="Captures that wait for the next brief.")


class JournalEntry(BaseModel):
    date: datetime.date
    agent: str
    run: str
    text: str
    path: str
    line: int


class Journal(BaseModel):
    agent: str | None
    entries: list[JournalEntry]


class OpenQuestion(BaseModel):
    id: str
    kind: str
    path: str
    title: str
    body: str
    choices: list[str]
    answer: int | None = Field(description="The ticked choice, from 1.")
    asked: datetime.date


class Review(BaseModel):
    questions: list[OpenQuestion]
