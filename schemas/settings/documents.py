"""The [documents] table."""

from pydantic import Field

from .base import Section


class DocumentsSettings(Section, frozen=True):
    allow_private_addresses: bool = False
    """Let `ingest` fetch URLs on this machine or its own network."""
    fetch_seconds: float = Field(default=120, gt=0, le=1500)
    """How long one download may take, redirects included."""
    settle_seconds: float = Field(default=3, ge=0)
    """How long a file in the drop folder must stay unchanged before it is taken."""
    describe_figures: bool = True
    """With Claude turned on, have it describe each figure once."""
