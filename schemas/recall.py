"""What is recalled for a prompt."""

import datetime

from pydantic import BaseModel, Field


class Recalled(BaseModel):
    path: str
    text: str
    id: str | None = Field(default=None, description="The capture that the passage is part of, or cites.")
    date: datetime.date | None = None
    project: str | None = None


class Recall(BaseModel):
    text: str = Field(description="The block to put beside the prompt; empty when nothing bears on it.")
    passages: list[Recalled]
