"""Where the points and labels of the token plot go, in per cent of its width and height."""

import math
from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple

from ...brain.text.dates import short_day
from ...schemas.lint import TokenCount


class Plot(NamedTuple):
    kept: str
    awake: str
    """Both are SVG points. This one is the size that the vault would have if no note slept."""
    saving: str
    """The outline of the band between the two."""
    levels: list[tuple[float, str]]
    days: list[tuple[float, str]]
    last: tuple[float, float]


def token_plot(counts: Sequence[TokenCount]) -> Plot | None:
    """Plot the vault's size over time. `counts` are oldest first. One day makes no line."""
    if not counts or (span := (counts[-1].day - counts[0].day).days) < 1:
        return None
    highest = max(1, *(count.tokens + count.saved for count in counts))
    step = _round_step(highest / 4)
    top = math.ceil(highest / step) * step

    def x(day: date) -> float:
        return round(100 * (day - counts[0].day).days / span, 2)

    def y(tokens: int) -> float:
        return round(100 - 100 * tokens / top, 2)

    def points(size: Callable[[TokenCount], int]) -> list[str]:
        return [f"{x(count.day)},{y(size(count))}" for count in counts]

    def label(day: date) -> tuple[float, str]:
        return x(day), short_day(day) + (f" {day.year}" if span > 300 else "")

    kept, awake = points(lambda count: count.tokens), points(lambda count: count.tokens + count.saved)
    days = (counts[0].day, counts[0].day + (counts[-1].day - counts[0].day) / 2, counts[-1].day)
    return Plot(
        kept=" ".join(kept),
        awake=" ".join(awake),
        saving=" ".join([*awake, *reversed(kept)]),
        levels=[(y(level), _brief_number(level)) for level in range(0, top + 1, step)],
        days=[label(day) for day in dict.fromkeys(days)],
        last=(100, y(counts[-1].tokens)),
    )


def _round_step(least: float) -> int:
    power = 10 ** max(0, math.floor(math.log10(least)))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= least)


def _brief_number(number: int) -> str:
    return f"{number / 1e6:g}M" if number >= 1e6 else f"{number / 1e3:g}k" if number >= 1e3 else str(number)
