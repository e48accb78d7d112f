"""The [routing] table."""

from pydantic import Field

from ..routing import Planner
from .base import Section


class RoutingSettings(Section, frozen=True):
    planner: Planner | None = None
    """The model for the night and for everything else: claude (the API), local, claude-code, codex, gemini or
    command; or offline. By default Claude if it is turned on, else offline."""
    command: str | list[str] = ""
    """For the planner `command`: a program that reads a prompt and prints JSON, such as "claude --model opus"."""
    command_timeout_seconds: float = Field(default=600, gt=0, le=3000)
    """How long one call to a program may take, Claude Code, Codex and Gemini CLI included."""
    threshold: float = Field(default=0.7, ge=0, le=1)
    """Below this confidence a capture is asked about, or filed as provisional."""
    questions_per_night: int = Field(default=10, ge=0)
    """Doubtful captures beyond these are filed as provisional."""
    lapse_days: int = Field(default=7, ge=1)
    """After this many days without an answer, a question's capture is filed as provisional."""
    edit_personal_notes: bool = False
    """Let the night add lines to notes that a person wrote, without asking."""
