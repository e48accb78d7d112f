"""The [sleep] table."""

from pydantic import Field

from .base import Section


class SleepSettings(Section, frozen=True):
    enabled: bool = True
    """Let the weekly run change the vault. The commands work either way."""
    at: str = Field(default="02:00", pattern=r"^([01]\d|2[0-3]):[0-5]\d$")
    """When it runs on Sundays, in the vault's time zone."""
    age_days: int = Field(default=90, ge=0)
    """How long a note must have gone unchanged, and reads have been counted, before it may sleep."""
    half_life_days: float = Field(default=30, gt=0)
    """A day on which a note was read or edited adds 1 to its score, which halves in this time."""
    cold_below: float = Field(default=0.25, gt=0)
    """A note with a lower score is cold."""
    max_notes: int = Field(default=50, ge=0)
    """How many notes may go to sleep unasked in one day."""
    max_questions: int = Field(default=5, ge=0)
    """How many of sleep's questions may wait in Review at a time."""
    exclude: list[str] = Field(default=[])
    """Folders, or patterns such as "Notes/*/Runbook*", that sleep leaves alone unless they are named."""
    merge_threshold: float = Field(default=0.85, ge=0.5, le=1)
    """How much of their wording two notes must share to be merged."""
    max_merges: int = Field(default=10, ge=0)
    """How many clusters one run merges."""
    rule_score: float = Field(default=2.5, ge=0)
    """The score from which a note is searched for rules. The default takes about three recent days of use."""
    max_rules: int = Field(default=5, ge=0)
    """How many rules one run lifts."""
