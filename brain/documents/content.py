"""What reading a document gives, before it becomes a note. It is stored between activities."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from ...schemas.documents import Paper

Sides = tuple[float, float, float, float]
Images = dict[str, bytes]
"""Encoded images by `<hash>.<extension>`."""


class Passage(BaseModel):
    """Markdown, already escaped. A `margin` is dropped if it turns out to repeat from page to page.

    An `aside` (a footnote, a caption or a table) may stand in the middle of a paragraph.
    """

    kind: Literal["text", "heading", "margin", "aside"] = "text"
    text: str
    size: float = 0
    """The type size on a PDF's page. The levels of headings follow from the sizes in the whole document."""
    ends_full: bool = False
    """Its last line reaches the right margin."""


class Picture(BaseModel):
    kind: Literal["picture"] = "picture"
    label: str = ""
    is_equation: bool = False
    caption: str = ""
    bbox: Sides | None = None
    image: str = ""
    """`<hash>.png` or `<hash>.jpg`. Empty until `links` have been followed."""
    links: list[str] = []
    """Where a web page or a Markdown file says that the picture is: one link for each panel."""
    text: str = ""
    unread: bool = False
    """The image may hold words that `text` lacks."""
    read_boxes: list[Sides] = []
    """Where the words of `text` are, as shares of the image's size, so that OCR can skip them."""

    def add_words(self, read: str) -> None:
        """`read` is either the rest of the image, or a second reading of all of it."""
        if self.read_boxes:
            self.text = f"{self.text} {read}".strip()
        else:
            seen = set(read.split())
            self.text = " ".join([*read.split(), *(word for word in self.text.split() if word not in seen)])


class Page(BaseModel):
    number: int | None = None
    """None in a format that has no pages."""
    parts: list[Passage | Picture] = []
    scanned: bool = False
    has_hidden_text: bool = False
    problem: str | None = None
    """Why it could not be read, in words that continue "Page 3"."""

    @property
    def pictures(self) -> list[Picture]:
        return [part for part in self.parts if isinstance(part, Picture)]

    @property
    def has_text(self) -> bool:
        return any(part.text for part in self.parts) or any(picture.caption for picture in self.pictures)


class Attachment(NamedTuple):
    name: str
    data: bytes


class Content(BaseModel):
    title: str = ""
    authors: list[str] = []
    paper: Paper = Paper()
    pages: list[Page] = []
    warnings: list[str] = []
