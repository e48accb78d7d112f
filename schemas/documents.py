"""Documents on their way in, and what became of them."""

from typing import Literal

from pydantic import BaseModel

from .change import Hash

Stage = Literal["skimmed", "read", "complete"]
"""How far a source note has come: the bare text layer; layout and page OCR; the words in its figures."""

BATCH_PAGES = 8


class Paper(BaseModel, frozen=True):
    """Where and when a paper appeared. What is not known for sure is empty."""

    year: str = ""
    venue: str = ""
    doi: str = ""

    def filled_from(self, other: "Paper") -> "Paper":
        return Paper(year=self.year or other.year, venue=self.venue or other.venue, doi=self.doi or other.doi)


class Listing(BaseModel, frozen=True):
    """What a registry says of a paper that was asked for by its id."""

    title: str = ""
    authors: list[str] = []
    paper: Paper = Paper()
    warning: str | None = None


class Submission(BaseModel, frozen=True):
    """The input of `Ingest`: a URL, or bytes that are already in the store."""

    name: str
    """The file's name, or the URL."""
    hash: Hash | None = None
    """None for a URL that has yet to be fetched."""
    origin: str = ""
    """A key for the path or URL as it was given. A later success from there clears an earlier problem."""
    url: str | None = None
    """Where the bytes came from, after any redirects."""
    listing: Listing | None = None
    drop: str | None = None
    """The file's path, if it is in the drop folder."""
    again: bool = False
    """Extract it even if it is a source already."""
    resumed: bool = False
    """Nobody asked just now: `up` found it owed. A source that has since been removed stays removed."""
    author: str = "ingest"


class Extraction(BaseModel, frozen=True):
    """One reading of one document. Everything stored along the way is filed under its hash and edition."""

    submission: Submission
    hash: Hash
    edition: str
    fresh: bool = True
    """False if there is nothing to read, because the document is a source already."""
    replaces: bool = False
    """A complete note exists, and stays until the new one is complete too."""


class Survey(BaseModel, frozen=True):
    pages: int
    """0 for a format that has none."""
    has_text: bool
    unread_figures: int


class Batch(BaseModel, frozen=True):
    first: int
    last: int


class BatchRead(BaseModel, frozen=True):
    scanned: bool = False
    unread_figures: int = 0


class Pages(BaseModel, frozen=True):
    """The input of `read_pages`."""

    extraction: Extraction
    batch: Batch


class Figures(BaseModel, frozen=True):
    """The input of `read_figures`."""

    extraction: Extraction
    batch: Batch | None = None
    """None for the figures that are on no page."""


class Publication(BaseModel, frozen=True):
    extraction: Extraction
    stage: Stage


class IngestEnding(BaseModel, frozen=True):
    extraction: Extraction
    waiting: str | None = None
    """Why some figures have no description yet."""


class Refused(BaseModel, frozen=True):
    """A document that cannot be read."""

    extraction: Extraction
    cause: str


class GivenUp(BaseModel, frozen=True):
    """A document that a fault kept from being read."""

    submission: Submission
    cause: str


class Described(BaseModel, frozen=True):
    ready: int = 0
    """Descriptions that are stored and not yet in the note."""
    waiting: str | None = None
    """Why some figures have none yet."""


class IngestOutcome(BaseModel):
    """The result of `Ingest`. The figures are in the note, so that this stays small."""

    note: str | None = None
    error: str | None = None
    duplicate: bool = False
    warnings: list[str] = []


class Figure(BaseModel):
    label: str | None
    """Such as "Figure 3"."""
    page: int | None
    bbox: tuple[float, ...] | None
    """Left, top, right and bottom, in PDF points from the top left."""
    caption: str
    image: str
    text: str
    """The words inside the picture."""
    description: str | None = None
    """Written by a model."""


class Document(BaseModel):
    source: str
    """The file or URL, as it was given."""
    note: str | None = None
    error: str | None = None
    figures: list[Figure] = []
    pictures: list[Figure] = []
    """The unnumbered pictures of a document that numbers its figures. In any other, all are `figures`."""
    title: str | None = None
    original: str | None = None
    pages: int | None = None
    duplicate: bool = False
    warnings: list[str] = []


class Ingested(BaseModel):
    documents: list[Document]


class BibEntry(BaseModel):
    path: str
    bibtex: str


class Cited(BaseModel):
    entries: list[BibEntry]


def batches_of(pages: int) -> list[Batch]:
    return [
        Batch(first=first, last=min(first + BATCH_PAGES - 1, pages))
        for first in range(1, pages + 1, BATCH_PAGES)
    ]
