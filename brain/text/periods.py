"""Dates named in running text: in a query, a title or a heading."""

import calendar
import re
from datetime import date, timedelta
from typing import NamedTuple

from .dates import MONTHS, WEEKDAYS

_NUMBERS: dict[str, int] = {name[:3]: number for number, name in enumerate(MONTHS, 1)}
_MONTH = rf"(?P<name>{'|'.join(MONTHS)}|{'|'.join(name[:3] for name in MONTHS)}|sept)\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SPELLINGS = [
    rf"(?ia)(?<![A-Za-z0-9]){pattern}(?!\d)"  # Compiled on first use, since the brief loads this file.
    for pattern in (
        rf"{_YEAR}(?:[-/._]|年)(?P<month>\d\d?)(?:[-/._]|月)(?P<day>\d\d?)日?",
        rf"{_YEAR}(?P<month>[01]\d)(?P<day>[0-3]\d)(?:\d{{4}}|\d{{6}})?(?![A-Za-z])",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
        rf"(?P<either>\d\d?)[-/](?P<other>\d\d?)[-/]{_YEAR}",
        rf"{_DAY}\.?[ -]?(?:of )?{_MONTH}(?:,? ?|-){_YEAR}",
        rf"{_MONTH} ?{_DAY}(?:, ?| ){_YEAR}",
        rf"{_MONTH},? ?(?:of )?{_YEAR}",
        rf"{_YEAR}(?:-|年)(?P<month>[01]\d|\d(?=月))月?(?!-)",
        rf"{_DAY} (?:of )?{_MONTH}",
        rf"{_MONTH} {_DAY}\b",
        rf"(?:in|during|of|last|this|early|mid|late)[ -]{_MONTH}",
        rf"(?:in|during) {_YEAR}",
    )
]
_RELATIVE = re.compile(
    rf"\b(?:(?P<near>today|yesterday|last night|this morning)|(?P<which>this|last|past) (?P<unit>week|month|year)"
    rf"|(?P<count>\d{{1,3}}) days? ago|(?:on|last) (?P<weekday>{'|'.join(WEEKDAYS)}))\b",
    re.IGNORECASE | re.ASCII,
)
_YEARS_BACK = 30


class Period(NamedTuple):
    words: str
    spans: list[tuple[date, date]]  # several where the year is not given, or the day and month may be swapped
    certain: bool = True  # whether it means the same whenever it is read


def day_in(text: str) -> date | None:
    """The one full date that a title or a file name gives."""
    if not re.search(r"(?:19|20)\d\d", text):
        return None
    days = [period.spans[0] for period in _written(text[:300], date.min) if period.certain]
    return next((first for first, last in days if first == last), None)


def periods_in(query: str, today: date) -> list[Period]:
    found = _written(query, today)
    return found or [Period(m.group(), [_relative(m, today)], False) for m in _RELATIVE.finditer(query)]


def _written(text: str, today: date) -> list[Period]:
    periods = []
    for spelling in _SPELLINGS:
        for found in re.finditer(spelling, text):
            parts = found.groupdict()
            if spans := _spans(parts, today):
                periods.append(Period(found.group(), spans, "year" in parts and len(spans) == 1))
            text = text.replace(found.group(), "\0" * len(found.group()))
    return periods


def _spans(parts: dict[str, str], today: date) -> list[tuple[date, date]]:
    years = [int(parts["year"])] if "year" in parts else range(today.year, today.year - _YEARS_BACK, -1)
    if "either" in parts:
        readings = {(int(parts["either"]), int(parts["other"])), (int(parts["other"]), int(parts["either"]))}
    elif "name" in parts or "month" in parts:
        month = _NUMBERS[parts["name"][:3].lower()] if "name" in parts else int(parts["month"])
        readings = {(month, int(parts["day"]) if "day" in parts else None)}
    else:
        return [(date(year, 1, 1), date(year, 12, 31)) for year in years]
    spans = []
    for year in years:
        for month, day in readings:
            try:
                spans.append(_month(year, month) if day is None else (date(year, month, day),) * 2)
            except ValueError:
                continue
    return spans


def _month(year: int, month: int) -> tuple[date, date]:
    return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1])


def _relative(found: re.Match[str], today: date) -> tuple[date, date]:
    if not found["unit"]:
        if found["weekday"]:
            back = (today.weekday() - WEEKDAYS.index(found["weekday"].lower())) % 7 or 7
        else:
            back = int(found["count"] or found["near"].lower() in ("yesterday", "last night"))
        return (today - timedelta(back), today - timedelta(back))
    unit, which = found["unit"].lower(), found["which"].lower()
    if which == "past":
        return today - timedelta({"week": 7, "month": 31, "year": 365}[unit]), today

    def start_of(day: date) -> date:
        starts = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1)}
        return starts.get(unit, day.replace(month=1, day=1))

    last = today if which == "this" else start_of(today) - timedelta(1)
    return start_of(last), last
