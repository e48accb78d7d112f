"""What `forget` reports."""

from typing import Literal

from pydantic import BaseModel


class Removal(BaseModel):
    path: str
    action: Literal["edit", "delete", "rename"]


class Forgotten(BaseModel):
    id: str
    applied: bool
    text: str | None
    """The capture's words, shown only while they are still there."""
    files: list[Removal]
    records: int
    """Undo images, log entries, plans and old versions."""
    out_of_reach: list[str]
