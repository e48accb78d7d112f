"""How much a note is in use, and what that means for it."""

from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from ...schemas.settings.sleep import SleepSettings
from ...schemas.sleep import Tier

IDLE_PERIODS: dict[Tier, int] = {"large": 1, "base": 2, "small": 4}
"""Each tier is reached after so many times `age_days` without use."""


class Use(NamedTuple):
    changed: date
    """When the note was written, or last got new content."""
    reads: Collection[date] = ()
    edits: Collection[date] = ()


def score(use: Use, today: date, half_life: float) -> float:
    """How much the note is in use.

    A day of use adds 1, however many reads it had, and that halves with every half-life.
    """
    return round(sum(0.5 ** (max(0, (today - day).days) / half_life) for day in {*use.reads, *use.edits}), 3)


def idle_days(use: Use, today: date) -> int:
    return (today - max(use.changed, *use.reads, *use.edits, date.min)).days


def tier_for(idle: int, settings: SleepSettings) -> Tier:
    reached: list[Tier] = [
        tier for tier, periods in IDLE_PERIODS.items() if idle >= periods * max(1, settings.age_days)
    ]
    return reached[-1] if reached else "large"


def describe(use: Use, today: date) -> str:
    read = f"last read {_ago(max(use.reads), today)}" if use.reads else "never read"
    return f"changed {_ago(max([use.changed, *use.edits]), today)}, {read}"


def _ago(day: date, today: date) -> str:
    days = (today - day).days
    return "today" if days <= 0 else "yesterday" if days == 1 else f"{days} days ago"
