"""What search takes and returns."""

import datetime
from typing import Literal

from pydantic import BaseModel, Field

Mode = Literal["hybrid", "keyword"]


class Filters(BaseModel):
    """A hit meets every field that is set, and any one of the values in a list. Letter case is ignored."""

    kind: list[str] = []
    type: list[str] = []
    domain: list[str] = []
    tag: list[str] = []
    by: list[str] = []
    project: list[str] = []
    folder: list[str] = []
    since: datetime.date | None = None
    until: datetime.date | None = None
    as_of: datetime.date | None = None


class Hit(BaseModel):
    path: str
    heading: str = Field(description="The headings above the passage, as `A#B`; empty where there are none.")
    lines: tuple[int, int] = Field(description="First and last, from 1.")
    text: str
    score: float = Field(description="Orders the hits of one query, and means nothing across queries.")
    why: str
    date: datetime.date | None = None
    replaced_by: str | None = Field(
        default=None, description="Where the newer fact is: `path` or `path#^id`."
    )
    title: str = ""
    kind: str = "note"
    id: str | None = Field(default=None, description="The capture that the passage is, or cites.")
    by: str | None = None
    project: str | None = Field(default=None, description="The project in which it was said or filed.")
    live_note: str | None = Field(
        default=None, description="For a hit in the archive, the note it came from."
    )
    source: str | None = Field(default=None, description="The title of the ingested document.")
    page: int | None = None
    label: str | None = None
    caption: str | None = None
    image: str | None = None


class SearchResult(BaseModel):
    query: str
    mode: Mode
    hits: list[Hit]
    notice: str | None = Field(default=None, description="Why there are no hits, or why they may be poorer.")


class IndexReport(BaseModel):
    mode: Mode
    notes: int
    sections: int
    changed: int = Field(description="Files read in this run.")
    removed: int
    embedded: int = Field(description="Vectors computed in this run.")
    without_vectors: int = Field(description="Sections that only keywords can find so far.")
    warnings: list[str]
    notice: str | None = None


class Related(BaseModel):
    path: str
    title: str
    similarity: float = Field(description="From 0 for unrelated texts to 1 for the same.")


class NoteLink(BaseModel):
    target: str = Field(description="As written in the note.")
    path: str | None = Field(description="The file that it leads to; null for a broken link.")
    line: int


class Backlink(BaseModel):
    path: str
    title: str
    line: int
    remarks: list[str] = Field(
        default=[], description="Its current filed lines that link here, with their days."
    )


class NoteLinks(BaseModel):
    links: list[NoteLink]
    backlinks: list[Backlink]
