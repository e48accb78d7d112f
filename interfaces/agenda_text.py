"""An agenda and a timeline as lines, for the command line and for MCP."""

from datetime import date
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..schemas.agenda import Agenda, Timeline


def agenda_text(agenda: "Agenda") -> str:
    sections: dict[str, list[str]] = {}
    for item in agenda.items:
        day, _, at = (item.due or "").partition("T")
        title = "Overdue" if item.overdue else f"{date.fromisoformat(day):%A} {day}" if day else "No date"
        parts = ("[ ]" * item.task, day * item.overdue, at, " ".join(item.text.split()))
        where = ", ".join(filter(None, (item.every, item.project, item.path)))
        sections.setdefault(title, []).append(f"  {' '.join(filter(None, parts))} ({where})")
    return (
        "\n".join(line for title, lines in sections.items() for line in (title, *lines)) or "Nothing is due."
    )


def timeline_text(timeline: "Timeline") -> str:
    days: dict[str, list[str]] = {}
    for entry in timeline.entries:
        where = ", ".join(filter(None, (entry.project, f"id {entry.id}")))
        lines = days.setdefault(entry.at[:10], [])
        lines.append(f"  {entry.at[11:16]} {' '.join(entry.text.split())} ({where})")
        lines += [f"        closed: {task}" for task in entry.closed]
    return (
        "\n".join(line for day, lines in days.items() for line in (day, *lines))
        or "Nothing like that was captured."
    )
