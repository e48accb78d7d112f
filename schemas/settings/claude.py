"""The [claude] table. The key is never here: it comes from ANTHROPIC_API_KEY."""

from typing import Literal

from pydantic import Field

from .base import Section


class ClaudeSettings(Section, frozen=True):
    enabled: bool = False
    """Send captures, notes and figures to Claude's API, and spend money. A key in the environment is not enough."""
    model: str = "claude-sonnet-5-6"
    """The model to ask the API or the local server for."""
    base_url: str | None = None
    """The address of a gateway or of the local server. By default Anthropic's, and for `local` Ollama's."""
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    """How hard the model thinks. By default none is sent, because not every model takes one."""
    context_tokens: int | None = Field(default=None, ge=8192)
    """What the model can hold, whichever it is. By default 32,768 for `local`, else 200,000."""
    token_budget: int = Field(default=500_000, ge=0)
    """Tokens, in and out, that one day and its night may spend on any model. Work beyond that waits."""
    timeout_seconds: float = Field(default=600, gt=0)
    """How long one call to the API or the local server may take, its retries included."""
