"""What the `Capture` workflow takes and answers."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel


class Delivery(BaseModel):
    """One message as it arrived. It is not validated on the way in, because Temporal drops a signal that fails."""

    message: Any
    received: datetime
    answered: bool
    """Whether the sender waits for the result. If not, what cannot be stored goes to Review."""


class Stored(BaseModel):
    id: str
    path: str
    duplicate: bool


class Refusal(BaseModel):
    line: int
    error: str


class Acknowledgement(BaseModel):
    captures: list[Stored]
    rejected: list[Refusal]
