"""Results of the commands that look after the vault itself."""

from datetime import datetime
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
    addresses: dict[str, str | None] | None
    last_night: datetime | None
    """When a night last ended well."""


class Check(BaseModel):
    name: str
    status: Literal["ok", "note", "problem"]
    detail: str


class Diagnosis(BaseModel):
    ok: bool
    checks: list[Check]


class Home(BaseModel):
    home: bool
    """Whether this machine is the vault's home."""


class Asked(BaseModel):
    name: str
    """A setting, or a part of the vault's git repository."""
    value: str
    meaning: str
    agreed: bool


class Trust(BaseModel):
    requests: list[Asked]


class Transferred(BaseModel):
    source: str
    destination: str
    files: int
    bytes: int
    changes: int
    """Entries in the change log, which came along."""
    left_out: list[str] = []
    """Each path that is not in the copy, or not whole, with the reason."""


class Service(BaseModel):
    files: list[str]
    commands: list[str]
    """What to run next. Nothing is started or stopped for you."""
