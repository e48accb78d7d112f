"""A date that was found in a text, and the calendar sums that every language needs."""

import calendar
from datetime import date, time, timedelta
from typing import Literal, NamedTuple

Role = Literal["on", "by", "before", "from", "until", "past"]
_RECENT = timedelta(31)


class When(NamedTuple):
    start: int
    end: int
    """Where it stands in the text."""
    day: date
    last: date | None = None
    """The last day of a week, a month or a year."""
    role: Role = "on"
    at: time | None = None
    every: str | None = None
    """How it recurs, in the words of Obsidian Tasks."""
    is_relative: bool = True
    """It would mean another day if it were said on another."""


def weekday_after(today: date, weekday: int, *, past: bool = False) -> date:
    """The next such day or, with `past`, the last. Never today."""
    if past:
        return today - timedelta((today.weekday() - weekday) % 7 or 7)
    return today + timedelta((weekday - today.weekday()) % 7 or 7)


def in_week(today: date, weeks: int, weekday: int) -> date:
    return today + timedelta(7 * weeks + weekday - today.weekday())


def shifted(day: date, count: int, unit: str) -> date:
    """`unit` is day, week, month or year. The 31st becomes the last day of a shorter month."""
    if unit in ("day", "week"):
        return day + timedelta(count * (7 if unit == "week" else 1))
    year, month = divmod(day.year * 12 + day.month - 1 + count * (12 if unit == "year" else 1), 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def period(today: date, count: int, unit: str) -> tuple[date, date]:
    """The first and last day of the week, month or year that is `count` from today's."""
    starts = {"week": in_week(today, 0, 0), "month": today.replace(day=1)}
    first = shifted(starts.get(unit, date(today.year, 1, 1)), count, unit)
    return first, shifted(first, 1, unit) - timedelta(1)


def in_some_year(today: date, month: int, day: int, *, past: bool = False) -> date:
    """A day of the last month is meant as past. Raises `ValueError` if there is no such day."""
    years = (today.year - 1, today.year, today.year + 1)
    days = [date(year, month, day) for year in years if (month, day) != (2, 29) or calendar.isleap(year)]
    return max(d for d in days if d <= today) if past else min(d for d in days if d >= today - _RECENT)


def in_some_month(today: date, day: int, *, past: bool = False) -> date:
    ends = (period(today, -count if past else count, "month")[1] for count in range(3))
    days = [end.replace(day=day) for end in ends if day <= end.day]
    return max(d for d in days if d <= today) if past else min(d for d in days if d >= today)


def clock(hour: int, minute: int, *, late: bool | None) -> time | None:
    """`late` is whether it is after noon. Unless told, nobody means 1 to 6 at night."""
    if hour < 12 and (late or (late is None and 1 <= hour <= 6)):
        hour += 12
    return time(hour, minute) if hour < 24 and minute < 60 else None
