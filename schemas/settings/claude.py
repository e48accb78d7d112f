"""The [claude] table. The key is never here: it comes from ANTHROPIC_API_KEY."""

from pydantic import Field

from .base import Section


class ClaudeSettings(Section, frozen=True):
    enabled: bool = False
    """Send captures, notes and figures to Claude, and spend money. A key in the environment is not enough."""
    model: str = "claude-sonnet-5-6"
    """The model for plans, answers, summaries and descriptions."""
    base_url: str | None = None
    """Another address for the API, such as a gateway. By default, the SDK's own."""
    token_budget: int = Field(default=500_000, ge=0)
    """Tokens, in and out, that one day and its night may spend. Work beyond that waits."""
    timeout_seconds: float = Field(default=600, gt=0)
    """How long one call may take."""
