"""The night's own bookkeeping. All of it is safe to lose: the inbox still says what is owed."""

from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel

from ...schemas.concepts import Claims, SourcePart
from ...schemas.plan import Action, NewNote
from ...schemas.routing import Filed, Planner
from ..vault import Vault
from ..vault.layout import internal
from ..vault.records import load_record

AUTHOR = "night"
NIGHTS = internal("plans")
ANSWERS = internal("answers")
"""Plans that were handed in, and answers that were paid for, until they are filed."""


class Night(BaseModel):
    """One run of the workflow. Its changes are among the log's entries after `log_from`, up to `log_to`."""

    id: str
    workflow_id: str
    run_id: str
    started: datetime
    log_from: int
    log_to: int | None = None


class Batch(BaseModel):
    """The captures of one packet, or its part of a source."""

    planner: Planner | None = None
    """None where the plan was handed in."""
    files: dict[str, str] = {}
    """Part of the inbox, as the hash of each file by its path, in the packet's order."""
    refiling: bool = False
    filed: list[str] = []
    """For `refile`, the ids of captures in the stream."""
    source: SourcePart | None = None
    claims: Claims | None = None
    """For a source, those that were handed in."""


class Proposed(BaseModel):
    """One change of a plan, with its sources and confidence filled in."""

    field: str
    """Where it stands in the plan, such as `changes[3]`."""
    change: Action
    replaces: list[str] = []
    """The filed lines that it would replace, close or confirm."""

    @property
    def captures(self) -> list[str]:
        return list(dict.fromkeys(source.id for source in self.change.sources))

    @property
    def in_entry(self) -> bool:
        return self.field.startswith("captures")


class Refused(BaseModel):
    reasons: list[str]
    """Each starts with the field at fault."""
    captures: list[str] = []
    given: str = ""
    """The change, as JSON."""


class Proposal(BaseModel):
    """A plan of either shape as one list of changes, and what has been refused of it so far."""

    packet: str = ""
    notes: list[NewNote] = []
    changes: list[Proposed] = []
    stream: dict[str, float] = {}
    """The captures that need no filing, and how sure the planner is of each."""
    refused: list[Refused] = []
    judged: bool = False
    """Whether its meaning has been checked."""

    @property
    def named(self) -> set[str]:
        return {*self.stream, *(name for item in (*self.changes, *self.refused) for name in item.captures)}


class Accepted(BaseModel):
    """Changes that are made all together or not at all."""

    changes: tuple[Action, ...]
    captures: list[str]
    pages: list[str]
    provisional: bool = False


class Filing(BaseModel):
    """What has been settled for one capture."""

    result: Filed
    question: str | None = None
    """The text of the file that `result.notes` names."""
    follow_ups: dict[str, str] = {}
    """Questions about other lines that it raises, by path. It is filed all the same."""


class Settled(BaseModel):
    """A checked plan."""

    filings: list[Filing] = []
    accepted: list[Accepted] = []
    notes: list[NewNote] = []
    refused: list[Refused] = []
    reading: list[str] = []


class Done(BaseModel):
    """What one step of a night did."""

    captures: list[Filed] = []
    created: list[str] = []
    updated: list[str] = []
    """The notes that gained lines from a source."""
    events: list[str] = []
    reading: list[str] = []
    refused: list[str] = []
    lint: str | None = None
    tokens: int = 0
    failure: str | None = None
    notice: str | None = None


def night_path(night: str, name: str) -> str:
    return f"{NIGHTS}/{night}/{name}.json"


def work_path(night: str, name: str) -> str:
    """Where a record is kept that holds the words of captures, and so is cleared when the night ends."""
    return night_path(night, f"work/{name}")


def nights(vault: Vault) -> Iterator[Night]:
    """The nights on record, newest first."""
    names = reversed(vault.store.children(NIGHTS))
    return (night for name in names if (night := load_record(vault, night_path(name, "night"), Night)))


def steps_done(vault: Vault, night: str) -> list[Done]:
    names = (name for name in vault.store.children(f"{NIGHTS}/{night}") if name.startswith("done-"))
    return [done for name in names if (done := load_record(vault, f"{NIGHTS}/{night}/{name}", Done))]
