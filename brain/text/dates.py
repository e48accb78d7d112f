"""Dates as people spell them. An ambiguous one is refused, never guessed."""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from ...schemas.errors import BadInput

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_ADVICE = "Write it as 2026-03-04 or 2026-03-04T09:30."
_OFFSET = r"(?i)\(?(?<![a-z/])(?:UTC|GMT|UT) ?([+-]) ?(\d\d?)(?::?([0-5]\d))?\)?(?![\d.:])(?: \(.*\)$)?"


def parse_moment(text: str, zone: tzinfo, *, certain: bool = False) -> datetime:
    """A time with its offset. One written without an offset is taken to be in `zone`.

    With `certain`, a time that the clocks there skipped or showed twice is refused.
    """
    text = text.strip().replace("−", "-")
    try:
        if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}", text) and not re.fullmatch(r"20[0-4]\d{9}", text):
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), zone)
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = _spelled_out(text)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=zone)
        moment.astimezone(zone)  # Raises at the very ends of the calendar.
    except (ValueError, OverflowError, OSError) as error:
        raise BadInput(f"{text[:60]!r} is not a date. {_ADVICE}") from error
    if certain and moment.utcoffset() != moment.replace(fold=1).utcoffset() and moment.time() != time.min:
        raise BadInput(
            f"The clocks changed around {text!r}, so that time came twice or never. "
            f"Give its offset, as in {moment.isoformat(timespec='minutes')}."
        )
    return moment


def parse_day(text: str) -> date | None:
    """The day as written, or None where there is not exactly one."""
    try:
        return parse_moment(text, UTC).date()
    except BadInput:
        return None


def day_given(given: date | str | None) -> date | None:
    """A caller's day, or None if there is none. Raises `BadInput` for text that is not one."""
    day = parse_day(given) if isinstance(given, str) else given
    if given and day is None:
        raise BadInput(f"{given!r} is not a date. Give one such as 2026-03-04.")
    return day.date() if isinstance(day, datetime) else day


def short_day(day: date) -> str:
    """ "4 Mar", whatever the locale."""
    return f"{day.day} {MONTHS[day.month - 1][:3].title()}"


def _spelled_out(text: str) -> datetime:
    import warnings

    from dateutil import parser

    if len(text) > 80:
        raise ValueError("too long for a date")
    # dateutil reads UTC+2 as POSIX does, two hours behind.
    if offset := re.search(_OFFSET, text):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        if (local := _spelled_out(text.replace(offset[0], " ").strip())).tzinfo:
            raise ValueError("two offsets")
        return local.replace(tzinfo=timezone(ahead if offset[1] == "+" else -ahead))
    if re.search(r"(?i)\d:\d\d(?: ?[ap]m)? ?(?![ap]m)[a-z]{1,5}[+-]\d", text):
        raise BadInput(f"The time zone in {text!r} is ambiguous. Give only an offset, such as +02:00.")
    text = re.sub(r"(\d{4})\s*[年년]\s*(\d+)\s*[月월]\s*(\d+)\s*[日일]?", r"\1-\2-\3 ", text)
    year_first, dotted = re.match(r"\d{4}\D", text), re.match(r"\d\d?\.\d\d?\.\d{2,4}", text)
    orders = (False,) if year_first else (True,) if dotted else (False, True)
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always")
        # With two defaults, a missing year, month or day shows as a difference.
        readings = [
            [parser.parse(text, default=default, dayfirst=day_first) for day_first in orders]
            for default in (datetime.min.replace(2000, 1, 1), datetime.min.replace(2004, 3, 2))
        ]
    if any("tzname" in str(doubt.message) for doubt in doubts):
        raise BadInput(f"The time zone in {text!r} is ambiguous. Give an offset, such as +02:00.")
    if readings[0] != readings[1]:
        raise BadInput(f"{text!r} does not give a year, a month and a day. {_ADVICE}")
    if len(set(readings[0])) > 1:
        raise BadInput(f"{text!r} could be day-first or month-first. {_ADVICE}")
    return readings[0][0]
