"""The [routing] table."""

from pydantic import Field

from ..routing import Planner
from .base import Section


class RoutingSettings(Section, frozen=True):
    planner: Planner | None = None
    """Who plans the night: offline, claude or command. By default Claude if it is turned on, else offline."""
    command: str | list[str] = ""
    """The program of the command planner, such as "claude -p". It reads the brief and prints a plan."""
    command_timeout_seconds: float = Field(default=600, gt=0, le=3000)
    """How long that program may take over one brief."""
    threshold: float = Field(default=0.7, ge=0, le=1)
    """Below this confidence a capture is asked about, or filed as provisional."""
    questions_per_night: int = Field(default=10, ge=0)
    """Doubtful captures beyond these are filed as provisional."""
    lapse_days: int = Field(default=7, ge=1)
    """After this many days without an answer, a question's capture is filed as provisional."""
    edit_personal_notes: bool = False
    """Let the night add lines to notes that a person wrote, without asking."""
