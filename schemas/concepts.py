"""The plan for a part of a source. It can only write in concept notes, so a source never makes a rule or a task."""

from typing import Literal

from pydantic import BaseModel, Field

from .answers import Evidence

ClaimKind = Literal["definition", "method", "finding", "limit", "comparison", "disagreement", "repeat"]


class SourcePart(BaseModel, frozen=True):
    """A run of a source's passages, counted from 1 and inclusive."""

    path: str
    first: int
    last: int


class NoteLine(BaseModel):
    note: str
    line: str = Field(description="The handle in square brackets.")


class Claim(BaseModel):
    text: str
    evidence: list[Evidence]
    lines: list[NoteLine] = Field(
        description="The existing lines that it compares with, disputes or repeats."
    )
    kind: ClaimKind


class Concept(BaseModel):
    path: str
    open_when: str = Field(description="For a new note: when a reader should open it, in one short sentence.")
    claims: list[Claim]


class SourcePlan(BaseModel):
    source: str = Field(description="The id of the part that this is for.")
    concepts: list[Concept]


class Placed(BaseModel):
    """One claim, with the note that it is for."""

    field: str
    """Where it stood in the plan."""
    path: str
    open_when: str
    claim: Claim
    evidence: dict[str, str] = {}
    """What a second reading needs, by name."""


class RefusedClaim(BaseModel):
    reason: str
    """It starts with the field at fault."""
    given: str = ""
    """The note and the claim, as JSON."""


class Claims(BaseModel):
    """A source's plan after the checks."""

    accepted: list[Placed] = []
    refused: list[RefusedClaim] = []
    judged: bool = False
    """Whether its meaning has been checked."""
