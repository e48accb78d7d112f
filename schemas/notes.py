"""Reading and writing one note."""

from typing import Any, Literal

from pydantic import BaseModel

from .search import Backlink, NoteLink


class Page(BaseModel):
    path: str
    hash: str
    """Of the whole file. Give it to `write` as `expect`."""
    title: str
    text: str
    """The whole file, or the section, block or tier that was asked for."""
    lines: tuple[int, int] | None = None
    tokens: int
    properties: dict[str, Any] = {}
    links: list[NoteLink] = []
    backlinks: list[Backlink] = []
    warnings: list[str] = []


class Edit(BaseModel, frozen=True):
    """What a caller wants done to a note."""

    path: str
    text: str | None = None
    append: bool = False
    section: str | None = None
    properties: dict[str, str | list[str]] = {}
    expect: str | None = None
    allow_similar: bool = False


class Written(BaseModel):
    path: str
    outcome: Literal["created", "edited", "unchanged", "captured"]
    """`captured`: this machine cannot reach the vault's home, so the words went to the inbox."""
    hash: str | None
    change: str | None = None
    """The id to give to `undo`."""
    capture: str | None = None
