"""The night's own bookkeeping. All of it is safe to lose: the inbox still says what is owed."""

from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel

from ...schemas.plan import Action, NewNote
from ...schemas.routing import Filed, Planner
from ..vault import Vault
from ..vault.layout import internal
from ..vault.records import load_record

AUTHOR = "night"
NIGHTS = internal("plans")


class Night(BaseModel):
    """One run of the workflow. Its changes are among the log's entries after `log_from`, up to `log_to`."""

    id: str
    workflow_id: str
    run_id: str
    started: datetime
    log_from: int
    log_to: int | None = None


class Batch(BaseModel):
    """Part of the inbox, as the hash of each file by its path."""

    planner: Planner | None
    """None where the plan was handed in."""
    files: dict[str, str] = {}
    sections: list[str] = []
    """Sources, by path, that a model is to draw key claims from."""
    answer: str | None = None
    """The key of the plan that was handed in."""


class Filing(BaseModel):
    """What has been settled for one capture."""

    result: Filed
    changes: tuple[Action, ...] = ()
    question: str | None = None
    """The text of the file that `result.notes` names."""


class Settled(BaseModel):
    """A checked plan."""

    filings: list[Filing] = []
    notes: list[NewNote] = []
    reading: list[str] = []
    tokens: int = 0
    failure: str | None = None
    notice: str | None = None
    """With either of these, the rest of the night's captures wait."""


class Done(BaseModel):
    """What one step of a night did."""

    captures: list[Filed] = []
    created: list[str] = []
    events: list[str] = []
    reading: list[str] = []
    lint: str | None = None
    tokens: int = 0
    failure: str | None = None
    notice: str | None = None


def night_path(night: str, name: str) -> str:
    return f"{NIGHTS}/{night}/{name}.json"


def nights(vault: Vault) -> Iterator[Night]:
    """The newest first."""
    names = reversed(vault.store.children(NIGHTS))
    return (night for name in names if (night := load_record(vault, night_path(name, "night"), Night)))


def steps_done(vault: Vault, night: str) -> list[Done]:
    names = (name for name in vault.store.children(f"{NIGHTS}/{night}") if name.startswith("done-"))
    return [done for name in names if (done := load_record(vault, f"{NIGHTS}/{night}/{name}", Done))]
