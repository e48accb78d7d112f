"""What is due, and what happened."""

from pydantic import BaseModel, Field


class AgendaItem(BaseModel):
    text: str
    due: str | None = Field(description="A day, or a day and time. Null for a box in a recent daily note.")
    overdue: bool
    path: str
    project: str | None
    task: bool = Field(description="False for an appointment, which passes and is never overdue.")
    every: str | None = None


class Agenda(BaseModel):
    items: list[AgendaItem]


class TimelineEntry(BaseModel):
    at: str
    text: str
    id: str
    path: str
    project: str | None
    closed: list[str] = Field(default=[], description="The tasks that it closed.")


class Timeline(BaseModel):
    entries: list[TimelineEntry]
