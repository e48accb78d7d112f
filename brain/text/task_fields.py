"""The dates at the end of a task's line, as the Obsidian Tasks plug-in writes and reads them.

Tasks knows no time of day. Ours goes first, where Tasks takes it for part of the description.
"""

import re
from datetime import date, time, timedelta
from typing import NamedTuple

_FIELD = re.compile(
    r" +(?:(?P<sign>[📅📆🗓⏳⌛🛫➕✅❌])\ufe0f? *(?P<day>\d{4}-\d\d-\d\d)|⏰ *(?P<at>\d\d:\d\d)"
    r"|🔁\ufe0f? *(?P<every>[A-Za-z0-9, !]+?)"
    r"|[🔺⏫🔼🔽⏬]\ufe0f?|[\[(](?P<key>due|scheduled|completion):: *(?P<value>\d{4}-\d\d-\d\d)[\])])(?= +#[\w/-]+| *$)"
    r"(?: +#[\w/-]+)* *$"
)
_RULE = re.compile(r"every (?:(\d{1,3}) )?(day|week|month|year|\w+day)s?\b")


class Due(NamedTuple):
    day: date
    at: time | None = None
    every: str | None = None

    def __str__(self) -> str:
        """In ISO 8601."""
        return f"{self.day}T{self.at:%H:%M}" if self.at else str(self.day)

    @property
    def fields(self) -> str:
        parts = (self.at and f"⏰ {self.at:%H:%M}", self.every and f"🔁 {self.every}", f"📅 {self.day}")
        return " ".join(filter(None, parts))

    def next_after(self, day: date) -> "Due | None":
        """None unless it recurs by a rule that is known here."""
        from .when.found import shifted

        if not (rule := _RULE.match((self.every or "").lower())) or rule[2] == "weekday":
            return None
        step, unit = int(rule[1] or 1) or 1, rule[2] if len(rule[2]) < 6 else "week"
        days = (shifted(self.day, step * count, unit) for count in range(1, 100_000))
        return self._replace(day=next(later for later in days if later > day))

    def coming(self, today: date) -> "Due | None":
        """For an appointment, which is never overdue."""
        return self if self.day >= today else self.next_after(today - timedelta(1))


def split_fields(line: str) -> tuple[str, str]:
    """The line without the fields at its end, and those fields."""
    rest = line
    while not rest.endswith("]]") and (found := _FIELD.search(rest, max(0, len(rest) - 200))):
        rest = rest[: found.start()]
    return rest, line[len(rest) :].strip()


def due_of(fields: str) -> Due | None:
    """The due date, or else the day for which it is scheduled."""
    rest, found = f" {fields}", dict[str, str]()
    while field := _FIELD.search(rest):
        rest, name = rest[: field.start()], field["sign"] or field["key"] or field.lastgroup or ""
        found[name] = field["day"] or field["value"] or field["at"] or field["every"]
    day = next((found[name] for name in (*"📅📆🗓", "due", *"⏳⌛", "scheduled") if name in found), None)
    try:
        at = time.fromisoformat(found["at"]) if "at" in found else None
        return Due(date.fromisoformat(day), at, found.get("every")) if day else None
    except ValueError:
        return None
