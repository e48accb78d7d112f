"""Which dates a text names, which of them is due, and how a filed line keeps them."""

import re
from datetime import date, datetime, timedelta

from ..task_fields import Due
from .found import When

_LONGEST = 2000
_NOT_SAID = re.compile(
    r"`[^`]*`|https?://\S+|\[\[.*?\]\]|\"[^\"\n]*\"|“[^”\n]*”|„[^“\n]*“|《[^》\n]*》|\w+\.(?:com|org|io|de|md|py)\b"
)
"""Code, addresses, links and titles."""
_WRITTEN = re.compile(r" ?\((?:week of )?(\d{4}(?:-\d\d){0,2})\)")
_TIME_OF_DAY = re.compile(
    r"(?i)\b\d\d?(?:[:.]\d\d)? ?(?:[ap]m|uhr)\b|(?:[上中下]午"
    r"|[早晚]?上)?[\d一二两三四五六七八九十]+[点點]半?|[上中下]午|之前"
)
_CHINESE = re.compile(r"[\u3400-\u9fff]")
_HABIT = re.compile(
    r"(?i)\b(?:always|never|usually|normally|often|weekly|daily|monthly|immer|nie|meistens|normalerweise)\b|通常|总是|一般"
)
_STATEMENT = re.compile(
    r"(?i)\b(?:is|are|was|runs?|happens?|costs?|go(?:es)?|ist|sind|läuft|kostet)\b|\d+ ?元"
)
_FAREWELL = re.compile(r"(?i)\b(?:thanks|danke|tschüss|ciao|see (?:you|ya|u))\b|^bis \w+\W*$|[天周]见\W*$")
_CALLED_OFF = re.compile(
    r"(?i)\b(?:cancell?ed|called off|not (?:going|doing|happening)|abgesagt|fällt .*aus|entfällt)\b|取消了|不去了"
)
_YEARLY = re.compile(
    r"(?i)\b(?:b(?:irth)?day|anniversary|geburtstag|hochzeitstag)\b(?! ?(?:party|dinner|gift|present))|生日(?![会派礼])"
)


def dates_in(text: str, said: datetime) -> list[When]:
    """In the order of the text. Where the zone is American, 3/4 is in March."""
    plain = _NOT_SAID.sub(lambda found: "\1" * len(found[0]), text[:_LONGEST])
    plain = _WRITTEN.sub(lambda found: "\1" * len(found[0]), plain)
    found = list[When]()
    if _CHINESE.search(plain):
        from . import chinese

        found += (
            when._replace(at=chinese.time_in(plain[when.end - 1 :][:20]))
            for when in chinese.find(plain, said.date())
        )
        plain = _CHINESE.sub(" ", plain)
    from . import western

    month_first = str(said.tzinfo).startswith(("America/", "US/"))
    found += western.find(plain, said.date(), month_first=month_first)
    return [
        when._replace(at=when.at or western.time_in(plain, when[:2]))
        for when in sorted(found, key=lambda w: w.start)
    ]


def due_in(text: str, said: datetime, *, is_task: bool) -> Due | None:
    """When a task is due, or when something is going to take place. None for the past, or in any doubt."""
    if not is_task and (_FAREWELL.search(text) or _CALLED_OFF.search(text)):
        return None
    today, found = said.date(), dates_in(text, said)
    is_habit = bool(_HABIT.search(text)) and not is_task
    found.sort(key=lambda when: (when.role not in ("by", "before"), not _is_moved_to(text, when)))
    for when in found:
        is_deadline = when.role in ("by", "before") or (is_task and when.role == "until")
        if when.every:
            if is_task or ((when.at or " on " in when.every) and not _STATEMENT.search(text)):
                return Due(when.day, when.at, when.every)
        elif when.last:
            day = when.day - timedelta(1) if when.role == "before" else when.last
            if (
                is_task
                and day >= today
                and (is_deadline or (when.role == "on" and (day - when.day).days < 31))
            ):
                return Due(day)
        elif is_task and is_deadline:
            return Due(when.day, when.at)
        elif (
            when.role != "until"
            and not (is_habit and when.is_relative)
            and _is_coming(text, when, said, is_task)
        ):
            return Due(when.day, when.at, "every year" if _YEARLY.search(text) and not is_task else None)
    return _later_today(text, said) if is_task and not found else None


def starts_on(text: str, said: datetime) -> date | None:
    """The later day from which an announced change holds: `from January`, `ab Montag`, `下个月起`."""
    starts = (when.day for when in dates_in(text, said) if when.role == "from" and not _is_range(text, when))
    return next((day for day in starts if day > said.date()), None)


def with_dates(text: str, said: datetime, due: Due | None = None) -> str:
    """`yesterday` becomes `yesterday (2026-03-03)`. What recurs needs no date, and `due` is written elsewhere."""
    for when in reversed(dates_in(text, said)):
        is_due = due and due.day in (when.day, when.last, when.last and when.day - timedelta(1))
        is_habit = _HABIT.search(text) and when.role != "from"
        if when.is_relative and not (when.every or is_due or is_habit or _WRITTEN.match(text, when.end)):
            days = (when.last - when.day).days if when.last else 0
            spelled = str(when.day)[: 10 if days < 7 else 7 if days < 31 else 4]
            text = f"{text[: when.end]} ({'week of ' * (days == 6)}{spelled}){text[when.end :]}"
    return text


def without_dates(text: str) -> str:
    """Without days and times of day, for comparing what two texts are about."""
    text = _WRITTEN.sub("", text)
    for when in reversed(found := dates_in(text, datetime.min.replace(2001))):
        text = f"{text[: when.start]} {text[when.end :]}"
    return " ".join(_TIME_OF_DAY.sub(" ", text).split()) if found else text


def _is_coming(text: str, when: When, said: datetime, is_task: bool) -> bool:
    today = said.date()
    if when.role == "from" and not _is_range(text, when) and not when.at:
        return False
    if when.day != today:
        return when.day > today and (
            when.role != "past" or not when.is_relative or when.day <= today + timedelta(2)
        )
    is_tonight = re.search(r"(?i)toni|evening|abend|晚", text[when.start : when.end])
    return when.role != "past" and bool(is_task or (when.at > said.time() if when.at else is_tonight))


def _is_moved_to(text: str, when: When) -> bool:
    return bool(re.search(r"(?i)(?:\b(?:to|auf|now|jetzt)(?: the| den)? |到)$", text[: when.start][-12:]))


def _is_range(text: str, when: When) -> bool:
    return bool(not when.last and re.match(r"(?i) ?(?:to|until|till?|bis|[-–到至]) ?\w", text[when.end :]))


def _later_today(text: str, said: datetime) -> Due | None:
    from . import chinese, western

    at = chinese.time_in(text) if _CHINESE.search(text) else western.time_in(text)
    is_spelled = re.search(r"(?i)\b(?:at|by|um|bis) \d\d?(?::\d\d| ?[ap]m| uhr)|[午晚].{1,3}[点點]", text)
    return Due(said.date(), at) if at and is_spelled and at > said.time() else None
