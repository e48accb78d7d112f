"""Sleep's requests and results."""

from typing import Literal

from pydantic import BaseModel, Field

Tier = Literal["large", "base", "small"]
TIER_TOKENS: dict[Tier, int] = {"large": 400, "base": 256, "small": 100}


class SleepRequest(BaseModel, frozen=True):
    paths: tuple[str, ...] = ()
    """With none, the whole weekly pass."""
    tier: Tier | None = None
    scheduled: bool = False


class SleepNote(BaseModel):
    path: str
    action: Literal["sleep", "wake", "ask", "keep"]
    """`ask` is a question in Review. In a dry run, it is what would be done."""
    tier: Tier | Literal["full"]
    """After the action; for `ask`, if the answer is yes."""
    tokens_before: int
    tokens_after: int
    score: float = 0
    why: str = ""
    failed: bool = False
    """A wake that was asked for and not done."""
    hash: str | None = None
    """Of the file that this was decided for."""
    original: str | None = None
    """The whole note, in the archive."""
    summariser: str | None = Field(
        default=None, description="`extractive`, or the model as routing.planner names it."
    )
    change: str | None = None
    """The id to give to `undo`."""


class SleepStart(BaseModel, frozen=True):
    enabled: bool = True
    """False for a weekly run that is turned off."""
    answered: list[str] = []
    """The paths of the questions to act on."""


class NoteToSettle(BaseModel, frozen=True):
    run: str
    note: SleepNote


class SleepEnding(BaseModel, frozen=True):
    run: str
    whole_pass: bool
    summary: str
    failure: str | None = None


class Merge(BaseModel):
    path: str
    merged: list[str]
    """The notes that go into the one at `path`."""
    similarity: float
    action: Literal["merge", "ask"]
    change: str | None = None


class Rule(BaseModel):
    text: str | None = None
    """Left out of a workflow's result, which carries no note text."""
    source: str
    action: Literal["add", "ask"]
    change: str | None = None


class Consolidated(BaseModel):
    applied: bool
    merges: list[Merge] = []


class RulesLifted(BaseModel):
    applied: bool
    page: str
    rules: list[Rule] = []
    notice: str | None = None


class LinksRefreshed(BaseModel):
    applied: bool
    paths: list[str] = []
    change: str | None = None


class SleepReport(BaseModel):
    applied: bool
    notes: list[SleepNote] = []
    kept: list[SleepNote] = []
    """Old or named notes that stay as they are, each with the reason. At most 200."""
    merges: list[Merge] = []
    rules: list[Rule] = []
    relinked: list[str] = []
    answers: int = 0
    """How many answered questions were acted on."""
    asleep: int = 0
    """How many notes were asleep when the run began."""
    notice: str | None = None


class Woken(BaseModel):
    notes: list[SleepNote]


class Pruned(BaseModel):
    applied: bool
    originals: list[str]
    images: int
    """Earlier versions of files, which `undo` needs."""
    bytes: int
    needed: int
    """Old originals that stay, because a note still leads to them."""
    change: str | None = None


class Picture(BaseModel):
    path: str
    tier: Tier | Literal["full"]
    cheaper: Literal["image", "text"]
    image: str | None
    """The PNG, in this machine's state folder. None if the text is too long for one picture."""
    image_tokens: int | None
    """For the picture and `exact` together."""
    text_tokens: int
    text: str | None
    """Given only where it is the cheaper."""
    exact: list[str]
    """Numbers and identifiers, which small type cannot be trusted with."""
