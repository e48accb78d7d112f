"""Dates and times in English and German. People mix the two, so one grammar reads both."""

import re
from collections.abc import Callable, Iterator
from datetime import date, time, timedelta

from ..dates import MONTHS, WEEKDAYS
from .found import Role, When, clock, in_some_month, in_some_year, in_week, period, shifted, weekday_after
from .tense import is_past


def _numbered(rows: str, start: int = 0) -> dict[str, int]:
    return {word: number for number, row in enumerate(rows.split(","), start) for word in row.split()}


_DAYS = {name: number for number, name in enumerate(WEEKDAYS)} | _numbered(
    "montag, tue tues dienstag, weds mittwoch, thu thur thurs donnerstag, fri freitag, samstag sonnabend, sonntag"
)
_DOUBTFUL_DAYS = _numbered("mon mo, di, wed mi, do, fr, sat sa, sun so")
"""These are also ordinary words."""
_MONTHS = {name[:size]: number for number, name in enumerate(MONTHS, 1) for size in (3, 9)} | _numbered(
    "januar jänner, februar, märz maerz mär mrz, , mai, juni, juli, , sept, oktober okt, , dezember dez", 1
)
_COUNTS = _numbered(
    "a an one ein einem einer, two zwei, three drei, four vier, five fünf, six sechs, seven sieben, eight acht,"
    "nine neun, ten zehn, eleven elf, twelve zwölf",
    1,
)
_NEAR = _numbered("vorgestern, yesterday gestern, today tonight tonite heute eod, tomorrow tmrw tmr tmw tomorow"
                  " tommorow tommorrow tomoz 2moro morgen, übermorgen uebermorgen", -2)  # fmt: skip
_FEASTS = {
    (1, 1): "new year['’]?s day|neujahr",
    (12, 24): "(?:christmas|xmas) eve|heiligabend|weihnachten",
    (12, 25): "(?:christmas|xmas)(?: day)?",
    (12, 31): "new year['’]?s eve|silvester",
}
_UNITS = {"da": "day", "ta": "day", "we": "week", "wk": "week", "wo": "week", "mo": "month"}
_ROLES: dict[Role, str] = {
    "before": r"before|vor(?: dem)?",
    "by": r"(?:by|due(?: on| by)?|deadline(?: is)?|no later than|bis(?: zum| spätestens)?|spätestens(?: am)?|frist"
    r"|fällig(?: am)?|within)",
    "from": r"from|as of|starting(?: on| in| from)?|effective|beginning|ab(?: dem)?",
    "until": r"until|till?|thru|through",
    "past": r"since|seit(?: dem)?|vom",
}

_DAY = "|".join([*_DAYS, *_DOUBTFUL_DAYS, r"[mtwfs][a-z]{2,6}day"])
"""The last may be a slip of the finger."""
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})\b\.?"
_NTH = r"(?P<day>[0-3]?\d|first(?= of)|ersten)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:,? (?P<year>(?:19|20)\d\d)(?![:.]\d| ?uhr))?"
_UNIT = r"(?P<unit>days?|weeks?|wks?|months?|years?|tag(?:en?)?|wochen?|monat(?:en|e|s)?|jahr(?:en|e|es)?)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_WHICH = (
    r"next|this(?: coming)?|coming|last|n(?:ä|ae)chste[nrms]?|kommende[nrms]?|diese[nrms]?"
    r"|letzte[nrms]?|übernächste[nrms]?"
)
_EVERY = r"(?:every|each|jede[nrs]?|alle)"
_LEADS = r"(?:on|by|due|before|until|till?|for|to|am|bis|zum|ab|den|auf|vom|seit|frist:?|deadline:?)"
_NO_AMOUNT = r"(?![.,:/]\d| ?(?:%|€|(?:km|kg|eur|euro|people|times|miles|mins?|minutes|hours|days|years)\b))"
_HOUR = "|".join([r"[012]?\d", *list(_COUNTS)[6:]])
_TIME = (
    r"(?i)(?<![\w.:/-])(?P<lead>(?:at|um|gegen) |@ ?)?(?:(?P<noon>noon|midday)|(?P<half>halb )?"
    rf"(?P<hour>{_HOUR})(?:(?P<mark>[:.])(?P<minute>[0-5]\d))?(?:-\d\d?(?= ?[ap]m| ?uhr))?"
    rf"(?: ?(?P<suffix>[ap]\.?m\b|uhr|o'clock))?)(?!\w){_NO_AMOUNT}"
)
_LATE = re.compile(r"(?i)\b(?:tonight|tonite|evening|afternoon|dinner|drinks)\b|abend|nachmittag")

Span = tuple[date, date | None]
Rule = Callable[[re.Match[str], date], Span | None]
_rules: list[tuple[str, Rule]] = []


def find(text: str, today: date, *, month_first: bool) -> Iterator[When]:
    """The longer wordings are tried first, and take their words out of the text."""
    rest = re.sub(r"\b(\d\d?)/(\d\d?)(?=\b)", r"\2/\1", text) if month_first else text
    absent = _absent_parts(text)
    for pattern, rule in (pair for pair in _rules if not any(part in pair[0] for part in absent)):
        for found in re.finditer(pattern, rest):
            try:
                span = rule(found, today)
            except (ValueError, OverflowError, KeyError):  # No such day, or a letter that only folds to ours.
                span = None
            if span:
                parts, (start, end) = found.groupdict(), found.span()
                end -= text[end - 1] == "." and not text[end - 2].isdigit()
                role, fixed = _role(text, start, end), bool(parts.get("year"))
                yield When(start, end, *span, role, every=_recurrence(parts), is_relative=not fixed)
                rest = rest[:start] + "\0" * (end - start) + rest[end:]


def time_in(text: str, near: tuple[int, int] | None = None) -> time | None:
    """The time of day that is closest to the date at `near`. `9.30` counts only beside it."""
    start, end = near or (0, 0)
    rest = text[:start] + "\0" * (end - start) + text[end:]
    for found in sorted(re.finditer(_TIME, rest), key=lambda found: abs(found.start() - end)):
        beside = near and not (rest[end : found.start()] + rest[found.end() : start]).strip(" ,.")
        if found["noon"]:
            return time(12)
        suffix = (found["suffix"] or "").lower()
        is_spelled = suffix or found["half"] or found["mark"] == ":" or (beside and found["mark"])
        ends = not re.match(
            r" (?!(?:with|w|in|at|on|to|for|and|mit|bei|im|zum|zur)\b)[a-z]", rest[found.end() :]
        )
        if is_spelled or (found["lead"] and (beside or ends)):
            hour = int(found["hour"]) if found["hour"].isdigit() else _COUNTS.get(found["hour"].lower(), 24)
            late = suffix[0] == "p" if suffix[-1:] == "m" else True if _LATE.search(text) else None
            late = False if found["hour"][0] == "0" else late
            hour, minute = (hour - 1, 30) if found["half"] else (hour, int(found["minute"] or 0))
            return clock(0 if (hour, suffix[:1]) == (12, "a") else hour, minute, late=late)
    return None


def _absent_parts(text: str) -> list[str]:
    """The parts of rules that nothing in the text can match. Compiling every rule would double a brief's time."""
    words = {
        _MONTH: _MONTHS,
        _UNIT: ("day", "week", "wk", "month", "year", "tag", "woche", "monat", "jahr", "fortnight"),
        _EVERY: ("every", "each", "jede", "alle", "monthly"),
        f"(?P<which>{_WHICH}) (?:week|woche)": ("week", "woche"),
    }
    lowered = text.lower()
    return [part for part, signs in words.items() if not any(sign in lowered for sign in signs)]


def _rule(pattern: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _rules.append((rf"(?i)(?<![\w./#@-])(?:{pattern})(?![\w/]|[-.]\w)", rule))
        return rule

    return register


def _before(found: re.Match[str], pattern: str) -> bool:
    return bool(
        re.search(rf"(?i)(?:^|\W)(?:{pattern}) ?$", found.string[max(0, found.start() - 30) : found.start()])
    )


def _after(found: re.Match[str], pattern: str) -> bool:
    return bool(re.match(pattern, found.string[found.end() : found.end() + 30]))


def _is_timed(found: re.Match[str]) -> bool:
    return _after(
        found, r"(?i),? (?:(?:at|um|@) ?\d|\d\d?(?:[:.]\d\d| ?[ap]m\b| ?uhr)|halb |morning|afternoon|evening)"
    )


def _was(found: re.Match[str]) -> bool:
    return is_past(found.string, found.start(), found.end())


def _role(text: str, start: int, end: int) -> Role:
    lead = text[max(0, start - 30) : start]
    for role, words in _ROLES.items():
        if re.search(rf"(?i)\b(?:{words}):? (?:the )?(?:(?:{_DAY})\.?,? (?:the |den )?)?$", lead):
            return role
    return "past" if is_past(text, start, end) else "on"


def _unit(word: str) -> str:
    return _UNITS.get(word[:2].lower(), "year")


def _count(word: str | None) -> int:
    return 1 if not word else 2 if word.lower() == "other" else _COUNTS.get(word.lower()) or int(word)


def _offset(which: str | None) -> int:
    return {"n": 1, "k": 1, "c": 1, "l": -1, "ü": 2}.get((which or "t")[0].lower(), 0)


def _weekday(word: str) -> int:
    """Raises `KeyError` for a word such as `someday`, which is not even a misspelled one."""
    known = _DAYS | _DOUBTFUL_DAYS
    if (word := word.lower()) not in known:
        from difflib import get_close_matches

        word = next(iter(get_close_matches(word, WEEKDAYS, cutoff=0.8)), word)
    return known[word]


def _day(word: str) -> int:
    return int(word) if word.isdigit() else 1


def _recurrence(parts: dict[str, str]) -> str | None:
    if not parts.get("every"):
        return None
    count, unit = (
        _count(parts.get("count")),
        _unit(parts.get("unit") or ("month" if "day" in parts else "week")),
    )
    rule = f"every {unit}" if count == 1 else f"every {count} {unit}s"
    return f"{rule} on {WEEKDAYS[_weekday(parts['weekday'])].title()}" if parts.get("weekday") else rule


@_rule(r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:T[\d:]+)?")
@_rule(r"(?P<day>\d\d?)(?P<mark>[./])(?P<month>\d\d?)(?P=mark)(?P<year>(?:19|20)\d\d)")
@_rule(r"(?P<day>\d\d?)(?P<bare>[./])(?P<month>\d\d?)(?:(?P=bare)(?P<short>[2-9]\d)|\.)?")
def _in_figures(found: re.Match[str], today: date) -> Span | None:
    parts = found.groupdict()
    day, month = int(parts["day"]), int(parts["month"])
    if mark := parts.get("bare"):
        # `3.12` and `3/4` are far more often a version and a fraction.
        leads = (
            r"am|bis|zum|ab|den|vom|seit|frist:?" if mark == "." else r"on|by|due|before|until|till?|am|bis"
        )
        is_led = _before(found, rf"{leads}|(?:{_DAY})\.?,?")
        is_whole = found[0].count(".") == 2 or mark == "/" or _before(found, "am|zum")
        if not is_whole or not (is_led or _is_timed(found)) or found[0] == "24/7" or _after(found, " of "):
            return None
    if month > 12 and "/" in found[0]:
        day, month = month, day
    if year := parts.get("year") or (parts.get("short") and f"20{parts['short']}"):
        return date(int(year), month, day), None
    return in_some_year(today, month, day, past=_was(found)), None


@_rule(rf"{_NTH}(?: ?[-–] ?\d\d?(?:st|nd|rd|th|\.)?)? ?(?:of )?{_MONTH}{_YEAR}(?! \d\d?(?:st|nd|rd|th)\b)")
@_rule(rf"{_MONTH} ?(?:the )?(?P<day>[0-3]?\d)(?:st|nd|rd|th)?(?: ?[-–] ?\d\d?(?:th)?)?{_YEAR}{_NO_AMOUNT}")
def _with_month(found: re.Match[str], today: date) -> Span | None:
    name = found["name"].lower()
    is_verb = name == "may" and _after(found, r" (?:be|have|not|need|also|still|\w+ (?:the|a|it))\b")
    is_owed = found[0][0].isalpha() and _before(found, "owes?|paid|pay|gave|give|lent|send|sent")
    if is_verb or is_owed or _before(found, r"version|v|room|python|chapter"):
        return None
    if found["year"]:
        return date(int(found["year"]), _MONTHS[name], _day(found["day"])), None
    return in_some_year(today, _MONTHS[name], _day(found["day"]), past=_was(found)), None


@_rule(rf"(?:the |am )?{_NTH} (?:of )?(?P<every>{_EVERY}) (?:month|monats?)")
@_rule(rf"(?P<every>{_EVERY} (?:month|monat)|monthly) (?:on the|am|zum) {_NTH}")
def _monthly(found: re.Match[str], today: date) -> Span | None:
    return in_some_month(today, _day(found["day"])), None


@_rule(rf"(?:the|am) {_NTH} (?:of (?:the )?|des )?(?:(?P<which>{_WHICH}) )?(?<=[a-z] )(?:month|monats)")
def _in_named_month(found: re.Match[str], today: date) -> Span | None:
    if not found["which"]:
        return in_some_month(today, _day(found["day"]), past=_was(found)), None
    return period(today, _offset(found["which"]), "month")[0].replace(day=_day(found["day"])), None


@_rule("|".join(f"(?P<on_{month}_{day}>{names})" for (month, day), names in _FEASTS.items()))
def _feast(found: re.Match[str], today: date) -> Span | None:
    """A name of one word needs a lead, or it may be the Christmas lights."""
    if " " not in found[0] and not _before(found, "by|before|until|an|am|bis|vor"):
        return None
    month, day = map(int, (found.lastgroup or "").split("_")[1:])
    return in_some_year(today, month, day, past=_was(found)), None


@_rule(rf"(?P<every>{_EVERY}) (?:(?P<count>other) )?(?P<weekday>{_DAY})")
def _weekly(found: re.Match[str], today: date) -> Span | None:
    is_word = found["weekday"].lower() in ("do", "so")
    return None if is_word else (weekday_after(today - timedelta(1), _weekday(found["weekday"])), None)


@_rule(rf"(?P<every>{_EVERY}) (?:(?P<count>other|\d\d?|{'|'.join(_COUNTS)}) )?{_UNIT}")
def _regularly(found: re.Match[str], today: date) -> Span | None:
    return today, None


@_rule(rf"(?P<which>{_WHICH}) (?:week|woche),? (?:on |am )?(?P<weekday>{_DAY})")
@_rule(rf"(?P<weekday>{_DAY}),? (?P<which>{_WHICH}) (?:week|woche)")
def _in_named_week(found: re.Match[str], today: date) -> Span | None:
    return in_week(today, _offset(found["which"]), _weekday(found["weekday"])), None


@_rule(
    rf"(?:(?P<edge>end|ende|start|anfang|mid|mitte)[ -](?:of |des |der )?(?:the )?)(?:(?P<which>{_WHICH}) )?{_UNIT}"
)
@_rule(rf"(?P<which>{_WHICH}) {_UNIT}(?!['’]s)")
@_rule(r"(?P<unit>monats|jahres)(?P<edge>ende)|(?P<short>eo[wm])")
def _named_period(found: re.Match[str], today: date) -> Span | None:
    parts = found.groupdict()
    unit = _unit(parts["unit"] or ("week" if parts["short"][-1] in "wW" else "month"))
    if unit == "day":
        return (today, None) if (parts.get("edge") or "").lower() == "end" else None
    if _before(found, "the|der|den|im"):  # "The last week of term".
        return None
    first, last = period(today, _offset(parts.get("which")), unit)
    return _edge(first, last, parts.get("edge") or ("end" if parts.get("short") else None), today)


def _edge(first: date, last: date, edge: str | None, today: date) -> Span:
    if not edge:
        return first, last
    if (last - first).days == 6:  # A week's work ends on Friday.
        last = max(last - timedelta(2), min(today, last))
    return {"e": last, "m": first + (last - first) // 2}.get(edge[0].lower(), first), None


@_rule(rf"(?:in|within|innerhalb von) (?:{_COUNT} {_UNIT}|a (?P<fortnight>fortnight))(?:['’]? time)?")
@_rule(rf"{_COUNT} {_UNIT} (?:(?P<ago>ago)|from (?:now|today)|from (?P<weekday>{_DAY}))")
@_rule(rf"(?P<ago>vor) {_COUNT} {_UNIT}")
def _counted(found: re.Match[str], today: date) -> Span | None:
    parts = found.groupdict()
    if not parts.get("ago") and (_was(found) or _before(found, r"times|once|twice|mal|first \w+")):
        return None  # How long it took.
    count, unit = (2, "week") if parts.get("fortnight") else (_count(parts["count"]), _unit(parts["unit"]))
    start = weekday_after(today, _weekday(parts["weekday"])) if parts.get("weekday") else today
    day = shifted(start, -count if parts.get("ago") else count, unit)
    return period(day, 0, unit) if unit == "year" or (parts.get("ago") and unit == "month") else (day, None)


@_rule(
    r"(?:the )?day (?P<two>after (?:tomorrow|tmrw)|before yesterday)|(?P<night>last night)"
    rf"|this (?:morning|afternoon|evening)|(?P<word>{'|'.join(_NEAR)})(?: (?:morgen|früh|abend))?"
)
def _near(found: re.Match[str], today: date) -> Span | None:
    word = (found["word"] or "today").lower()
    is_title = found[0].istitle() and word != "morgen" and not _before(found, r"^|[.:!?-]|todo|by|due")
    if is_title or (word == "morgen" and _before(found, r"guten|am|jeden|den|einen|der|\w+tag|mittwoch")):
        return None
    if found["two"]:
        return today + timedelta(2 if found["two"][0] in "aA" else -2), None
    return today + timedelta(-1 if found["night"] else _NEAR[word]), None


@_rule(r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|\.(?!\d))")
def _of_the_month(found: re.Match[str], today: date) -> Span | None:
    if found[0].endswith("."):
        is_day = _before(found, rf"am|bis|zum|ab dem|(?:{_DAY}),? den") and not _after(
            found, r" (?:Tag|Stock|Platz)"
        )
    else:
        ends = _after(found, r"\s*(?:$|[^\w\s]|(?:at|and|or|so|to|for|with|in|from|i|we)\b|\d)")
        is_day = ends and _before(
            found, rf"(?:on|by|due|before|until|till?|{_DAY})(?: the)?|(?:for|to|is) the"
        )
    return (in_some_month(today, int(found["day"]), past=_was(found)), None) if is_day else None


@_rule(rf"(?:(?P<which>{_WHICH}) |(?<=[at] the )|(?<=er the )|(?<=am ))(?:weekend|wochenende)")
@_rule(rf"(?:(?P<which>{_WHICH}) )?(?P<weekday>{_DAY})(?:abend|morgen|vormittag|nachmittag|mittag)?(?!['’]s)")
def _by_weekday(found: re.Match[str], today: date) -> Span | None:
    word, which = found.groupdict().get("weekday") or "saturday", (found["which"] or "").lower()
    if not _is_a_day(found, word.lower(), bool(which)):
        return None
    weekday, offset = _weekday(word), _offset(which)
    coming = weekday_after(today, weekday, past=offset < 0 or (not offset and _was(found)))
    if "weekday" not in found.groupdict() and _before(found, "after(?: the)?"):
        return coming + timedelta(2), None
    if which == "next" or offset == 2 or (which[:1] == "n" and (coming - today).days < 3):
        return in_week(today, offset, weekday), None
    return today if which[:1] in ("t", "d") and weekday == today.weekday() else coming, None


def _is_a_day(found: re.Match[str], word: str, is_marked: bool) -> bool:
    if _before(
        found, r"black|good|cyber|easter|casual|herrn?|frau|mrs?\.?|ms|dr\.?|named|called|an?|the|any|of"
    ):
        return _before(found, "called|the") and (_is_timed(found) or "week" in found[0].lower())
    if _after(found, r"\.?,? (?:the |den )?\0| ?(?:[-–]|to|bis) ?(?i:fri|fr|sat|sa|sun|thu)"):
        return False  # It belongs to the date that follows, or to opening hours.
    is_led = is_marked or _before(found, _LEADS)
    if len(word) == 2:
        is_written_so = found[0][-2].isupper() and (is_marked or _before(found, "am|bis|ab|auf"))
        return _is_timed(found) or is_written_so or (_before(found, "am|bis") and word != "so")
    if word in _DOUBTFUL_DAYS:
        ends = _after(found, r"\s*(?:$|[^\w\s])")
        is_plain = is_marked or _before(found, "by|due|until|till?|on" if word != "sun" else "by|due")
        return (
            _is_timed(found) or is_plain or (ends and (_before(found, "on|to|for") or word in ("mon", "wed")))
        )
    is_title = word in WEEKDAYS and found[0].istitle() and _after(found, r" [A-Z][a-z]")
    return is_led or not is_title


@_rule(rf"(?P<edge>end|ende|start|anfang|mid|mitte)[ -](?:of )?{_MONTH}{_YEAR}")
@_rule(rf"(?:(?P<which>{_WHICH}) )?{_MONTH}{_YEAR}")
def _whole_month(found: re.Match[str], today: date) -> Span | None:
    parts = found.groupdict()
    month, which = _MONTHS[parts["name"].lower()], _offset(parts.get("which"))
    is_name = parts["name"].lower() in ("jan", "april", "may", "june", "august", "mai", "juli", "mar")
    leads = r"in|im|until|till?|since|seit|ab|bis|as of|starting|effective|due"
    ends = _after(found, r"\s*(?:$|[^\w\s'’])") and not _before(found, r"(?:\w+ed|made|sent|\w+en) by")
    is_changed = _before(found, "from") and re.search(r"\d|\bup\b|\bdown\b", found.string)
    is_led = _before(found, leads) or (
        _before(found, "by|before|from|vor")
        and (not is_name or is_changed or (ends and not _before(found, "from")))
    )
    if not (parts.get("edge") or parts.get("which") or is_led) or _after(found, r"['’]s"):
        return None
    ahead = (month - today.month) % 12
    is_over = which < 0 or _was(found) or _before(found, "since|seit")
    count = -(-ahead % 12 or 12 * (which < 0)) if is_over else ahead or 12 * which
    first, last = (
        period(date(int(parts["year"]), month, 1), 0, "month")
        if parts["year"]
        else period(today, count, "month")
    )
    return _edge(first, last, parts.get("edge"), today)
