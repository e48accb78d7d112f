"""Reading history into a vault. These values pass through Temporal, so they hold names and counts, never words."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

Kind = Literal["client", "repository", "transcript", "folder", "export"]
STEPS_A_RUN = 100


class SourceRead(BaseModel):
    """What one source added to the vault, or in a dry run would add."""

    source: str
    kind: Kind | None = None
    project: str | None = Field(default=None, description="Set where all that was added is of one project.")
    conversations: int = 0
    commits: int = 0
    skipped: int = Field(
        default=0,
        description="Conversations and commits that were known, ignored, not asked for or without content.",
    )
    error: str | None = Field(default=None, description="A line for each file that could not be read.")
    projects: list[str | None] = []
    attachments: int = Field(default=0, description="Those that an exchange names, and that were not read.")
    tokens: int = Field(default=0, description="How much of it a model would be sent, over several nights.")


class Backfilled(BaseModel):
    sources: list[SourceRead]
    dry_run: bool = False
    notice: str | None = None


class Source(BaseModel):
    paths: list[str] = []
    """Absolute, because the worker has another working directory, and perhaps another home folder."""
    read: SourceRead


class Cursor(BaseModel):
    source: int = 0
    after: tuple[float, str] | None = None
    """The last file of that source that is finished."""
    files: tuple[int, int] = (0, 0)
    """How many of its files are finished, and how many there are."""
    version: str = ""
    item: int = 0
    """How far the next file has been read, while it is of that `version`."""


class BackfillJob(BaseModel):
    sources: list[Source]
    project: str | None = None
    since: date | None = None
    here: str = ""
    """The caller's working directory."""
    cursor: Cursor = Cursor()

    @property
    def is_read(self) -> bool:
        return self.cursor.source >= len(self.sources)

    @property
    def progress(self) -> str:
        read, (done, files) = self.sources[self.cursor.source].read, self.cursor.files
        counts = ((read.conversations, "conversations"), (read.commits, "commits"), (read.skipped, "skipped"))
        parts = [f"file {done:,} of {files:,}"] * (files > 1) + [f"{n:,} {noun}" for n, noun in counts if n]
        return f"Reading {read.source}{': ' * bool(parts)}{', '.join(parts)}"


class Embedding(BaseModel):
    waiting: int = 0
    """Passages that are found by keyword only, for now."""
