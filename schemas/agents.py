"""Advisors, their tokens, and connections to agents' clients."""

from pydantic import BaseModel


class Advisor(BaseModel):
    name: str
    folder: str
    role: str | None
    """The first line of its role page. None until one is written."""


class Advisors(BaseModel):
    agents: list[Advisor]
    starter_roles: list[str]


class NewAdvisor(BaseModel):
    name: str
    folder: str
    created: list[str]


class Token(BaseModel):
    agent: str
    token: str | None
    """Shown this once. None when it was revoked."""


class ChangedFile(BaseModel):
    path: str
    diff: str


class Connection(BaseModel):
    client: str
    files: list[ChangedFile]
    """Empty when there was nothing to change."""
    written: bool
    notices: list[str]
