"""What the night takes and returns."""

import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

Planner = Literal["offline", "claude", "local", "claude-code", "codex", "gemini", "command"]
Outcome = Literal["filed", "provisional", "stream", "review", "waiting"]
PACKETS_A_RUN = 200
"""Then the workflow continues as new, which keeps its history to a few thousand events."""


class NightRef(BaseModel):
    night: str


class Snapshot(BaseModel):
    """The captures as one night found them. Its packets are in the store."""

    captures: int = 0
    packets: int = 0
    planner: Planner | None = Field(default=None, description="None where a plan was handed in.")


class Progress(BaseModel):
    """What one run of a workflow hands to the next."""

    night: str
    snapshot: Snapshot
    until: datetime.datetime | None = Field(description="How long a model that is down is waited for.")
    done: int = 0
    failure: str | None = None


class NightOptions(BaseModel):
    planner: Planner | None = Field(default=None, description="By default, the one that the settings choose.")
    plan: str | None = Field(default=None, description="The key of a plan that is already in the store.")
    patient: bool = Field(default=True, description="Wait for a model that is down, for up to six hours.")
    progress: Progress | None = Field(default=None, description="Set when the workflow continues as new.")


class RefileOptions(NightOptions):
    project: str | None = None
    since: datetime.date | None = None


class Intake(BaseModel):
    night: str
    options: NightOptions


class RefileIntake(BaseModel):
    night: str
    options: RefileOptions


class PacketRef(BaseModel):
    night: str
    packet: str = Field(description="Its number, and then `a` or `b` for each halving.")
    repair: bool = Field(default=False, description="The second round, for what the first refused.")

    @property
    def name(self) -> str:
        return f"{self.packet}-{1 + self.repair}"


class PacketJob(BaseModel):
    ref: PacketRef
    planner: Planner | None
    until: datetime.datetime | None = None


class Prepared(BaseModel):
    captures: int = 0
    tokens: int = 0


class Asking(BaseModel):
    ref: PacketRef
    about: Literal["plan", "meaning"]
    again: bool = Field(default=False, description="The first answer could not be read.")


class Asked(BaseModel):
    outcome: Literal["answered", "halve", "unreadable", "over_budget"] = "answered"
    tokens: int = 0
    reason: str | None = None


class Checked(BaseModel):
    accepted: int = 0
    refused: int = 0
    to_judge: int = Field(default=0, description="Changes whose meaning a model is still to check.")


class Halves(BaseModel):
    packets: list[str] = Field(description="None for a single capture.")


class Stop(BaseModel):
    ref: PacketRef
    reason: str
    crashed: bool = Field(
        default=False, description="Something failed, and did not merely decline or run out."
    )


class PacketResult(BaseModel):
    outcomes: dict[str, int] = {}
    accepted: int = 0
    refused: int = 0
    to_repair: int = Field(default=0, description="Captures that wait for a second round.")
    unreadable: int = Field(default=0, description="Captures for which the model gave no readable answer.")
    set_aside: int = 0
    tokens: int = 0
    notice: str | None = Field(default=None, description="Why the rest of the night waits.")


class Counts(BaseModel):
    """What a step did, by name."""

    counts: dict[str, int] = {}


class Ending(BaseModel):
    night: str
    failure: str | None = None
    finished: bool = Field(default=False, description="Every step ran, even if a model failed.")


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
    report: str | None = Field(description="The morning report; null if no night was run.")
    captures: list[Filed]
    tokens: int = 0
    failure: str | None = None
    notice: str | None = None
    concepts: list[str] = Field(default=[], description="The notes that gained lines from sources.")
    refused: list[str] = Field(
        default=[], description="Every reason for a refusal, after the field at fault."
    )
    changes: str | None = Field(default=None, description="For `refile`, what it changes, as a diff.")
    change: str | None = Field(default=None, description="For `refile --apply`, the id to give to `undo`.")


class RoutingBrief(BaseModel):
    id: str
    text: str = Field(description="Everything that a planner needs, the schema included.")
    plan_schema: dict[str, Any]
    captures: list[str]
    left_out: int = Field(description="Captures that wait for the next brief.")
    source: str | None = Field(
        default=None, description="The source that it is about, once no capture waits."
    )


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
