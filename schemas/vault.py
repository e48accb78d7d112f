"""Results of the commands that look after the vault itself."""

from typing import Literal

from pydantic import BaseModel


class Initialised(BaseModel):
    vault: str
    id: str
    created: list[str]
    renamed: dict[str, str]
    """Our usual names that were in use, each with the name chosen instead."""
    home: bool


class Status(BaseModel):
    vault: str
    inbox: int
    review: int
    overdue: list[str]
    outbox: int
    home: bool
    running: bool
    """Whether `up` is running for this vault on this machine."""
    last_report: str | None


class Check(BaseModel):
    name: str
    status: Literal["ok", "note", "problem"]
    detail: str


class Diagnosis(BaseModel):
    ok: bool
    checks: list[Check]
