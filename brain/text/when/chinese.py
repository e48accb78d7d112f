"""Dates and times in Chinese."""

import re
from collections.abc import Iterator
from datetime import date, time, timedelta

from ..dates import WEEKDAYS
from .found import Role, When, clock, in_some_month, in_some_year, in_week, period, shifted, weekday_after

_N = r"(?:\d{1,2}|[一二两兩三四五六七八九十]{1,3})"
_WEEK = r"(?:[周週]|星期|[礼禮]拜)"
_WHICH = r"(?:下下|上上|[下上这這本每])"
_UNITS = {"天": "day", "日": "day", "月": "month", "年": "year"}
_NEAR = {"大前": -3, "前": -2, "昨": -1, "今": 0, "明": 1, "后": 2, "後": 2, "大后": 3, "大後": 3, "去": -1}
_OFFSETS = {"下下": 2, "下": 1, "上": -1, "上上": -2}
_DATE = re.compile(
    rf"(?:(?P<year>(?:19|20)\d\d) ?年 ?|(?P<near_year>[今明去])年)?(?<![\d第])(?P<month>{_N}) ?月"
    rf"(?: ?(?P<day>{_N})(?: ?[日号號]|(?![\d,.]*[\d元块块个次斤万千百]))|份|(?P<edge>[底初]))?"
    rf"|(?:(?P<month_of>{_WHICH})[个個]?)?月(?:(?P<month_edge>[底初末])|(?P<its_day>{_N})[日号號])"
    rf"|(?<!\d)(?P<count>{_N}|半)[个個]?(?P<unit>天|{_WEEK}|月|年)(?:[以之]?(?P<side>[后後前内]))"
    rf"|(?:(?P<week_of>{_WHICH})[个個]?)?{_WEEK}(?P<weekday>[一二三四五六日天末1-7])(?![次遍起](?![\d涨调改]))"
    rf"|(?P<period_of>{_WHICH})[个個]?(?P<period>{_WEEK}|月)|(?P<daily>每天)"
    rf"|(?<![以之然最目提])(?P<near>大?[前后後]|[昨今明])(?:天(?![性气]性?的)|(?<=[昨今明])[日早晚])|(?P<near_period>[今明去])年"
    r"|(?P<new_year>元旦)(?!快[乐樂])"
    rf"|(?<![\dA-Za-z第])(?P<nth>{_N})[号號](?![线線楼樓房门門床院馆车机位口店厅码电球文])"
)
_TIME = re.compile(
    rf"(?:(?P<part>[上中下]午|早上?|晚上?|傍晚|凌晨) ?|(?<![\d快慢多少有差好]))(?P<hour>{_N})"
    rf"(?:[点點](?![点點儿])(?:(?P<half>半)|(?P<quarter>[一三])刻|(?P<minute>{_N}))?|[:：](?P<figures>[0-5]\d))"
)
_PAST = re.compile(r"已经|已經|刚|剛|[去见看吃买做跑交来到打开聊花发寄付][了过過]|完了")
_AHEAD = re.compile(r"(?:[改推挪延移]|推迟|提前)到$|[约定订]了?在?$")


def find(text: str, today: date) -> Iterator[When]:
    for found in _DATE.finditer(text):
        before, after = (
            re.split("[，。；,;]", text[: found.start()])[-1],
            re.split("[，。；,;]", text[found.end() :])[0],
        )
        past = bool(_PAST.search(before + after)) and not _AHEAD.search(before)
        try:
            first, last = _days(found, today, past)
        except (ValueError, OverflowError):  # No such day.
            continue
        role = _role(before, _TIME.sub("", after.lstrip("\1")), past, is_period=last is not None)
        yield When(*found.span(), first, last, role, None, _recurrence(found), not found["year"])


def time_in(text: str) -> time | None:
    if not (found := _TIME.search(text)) or (
        found["hour"] == "一" and not found["part"]
    ):  # 一点 is "a little".
        return None
    hour, part = _number(found["hour"]), found["part"] or ""
    minute = 30 if found["half"] else 15 * _number(found["quarter"] or "0")
    minute = minute or _number(found["minute"] or found["figures"] or "0")
    late = "晚" in part or part == "下午" or (part == "中午" and hour < 3)
    return clock(hour, minute, late=late if part or found["hour"][0] == "0" else None)


def _days(found: re.Match[str], today: date, past: bool) -> tuple[date, date | None]:
    if found["month"]:
        month, day = _number(found["month"]), _number(found["day"] or "1")
        year = int(found["year"] or 0) or (found["near_year"] and today.year + _NEAR[found["near_year"]])
        if found["day"]:
            return date(year, month, day) if year else in_some_year(today, month, day, past=past), None
        ahead = -((today.month - date(2000, month, 1).month) % 12) if past else (month - today.month) % 12
        first, last = period(date(year, month, 1), 0, "month") if year else period(today, ahead, "month")
        return (last if found["edge"] == "底" else first, None) if found["edge"] else (first, last)
    if found["month_edge"] or found["its_day"]:
        first, last = period(today, _OFFSETS.get(found["month_of"], 0), "month")
        if found["month_edge"]:
            return first if found["month_edge"] == "初" else last, None
        day = _number(found["its_day"])
        return in_some_month(today, day) if found["month_of"] == "每" else first.replace(day=day), None
    if found["count"]:
        unit, sign = _UNITS.get(found["unit"], "week"), -1 if found["side"] == "前" else 1
        if found["count"] == "半":
            return shifted(
                today, *{"year": (6 * sign, "month"), "month": (15 * sign, "day")}.get(unit, (0, "day"))
            ), None
        return shifted(today, sign * _number(found["count"]), unit), None
    if found["weekday"]:
        weekday = _weekday(found["weekday"])
        if found["week_of"] in (None, "每"):
            return today if weekday == today.weekday() else weekday_after(today, weekday, past=past), None
        return in_week(today, _OFFSETS.get(found["week_of"], 0), weekday), None
    if found["daily"] or found["period_of"] == "每":
        return today, None
    if found["period"]:
        return period(today, _OFFSETS.get(found["period_of"], 0), _UNITS.get(found["period"], "week"))
    if found["near_period"]:
        return period(today, _NEAR[found["near_period"]], "year")
    if found["new_year"]:
        return in_some_year(today, 1, 1, past=past), None
    if found["near"]:
        return today + timedelta(_NEAR[found["near"]]), None
    return in_some_month(today, _number(found["nth"]), past=past), None


def _role(before: str, after: str, past: bool, *, is_period: bool) -> Role:
    if re.match(r"[之以]?前|截止", after) or re.search(r"截止|最[晚迟]", before):
        return "before" if is_period else "by"
    if re.match(r"起(?![飞床诉])", after) or (
        before.endswith(("从", "從", "自")) or (is_period and after[:2] == "开始")
    ):
        return "from"
    return "past" if past else "on"


def _recurrence(found: re.Match[str]) -> str | None:
    if not found[0].startswith("每"):
        return None
    if found["weekday"]:
        return f"every week on {WEEKDAYS[_weekday(found['weekday'])].title()}"
    return "every day" if found["daily"] else "every month" if "月" in found[0] else "every week"


def _weekday(letter: str) -> int:
    return {"日": 6, "天": 6, "末": 5}.get(letter) or _number(letter) - 1


def _number(spelled: str) -> int:
    if spelled.isdigit():
        return int(spelled)
    tens, ten, ones = spelled.replace("两", "二").replace("兩", "二").rpartition("十")
    return 10 * bool(ten) * ("一二三四五六七八九".find(tens) + 1) + (
        "一二三四五六七八九".find(ones) + 1
    ) * bool(ones)
