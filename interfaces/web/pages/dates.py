"""The agenda and the timeline."""

from datetime import timedelta
from functools import cache
from typing import NamedTuple

from starlette.responses import Response

from ....brain.markdown import Note
from ....schemas.agenda import AgendaItem
from ..markup.plain import plain_words
from ..urls import mend_url
from ..visit import Visit

_PER_PAGE = 40
_DAYS = 14


class _Due(NamedTuple):
    item: AgendaItem
    line: int | None = None
    task: str | None = None
    """Its line as written, where that has a box to tick."""
    mend: str | None = None


def show_agenda(visit: Visit) -> Response:
    views, project, days = visit.views, visit.given("project"), visit.number("days", _DAYS)
    part, note_at = visit.paged(visit.brain.agenda(days, project=project).items, _PER_PAGE), cache(views.note)
    return visit.page(
        "agenda",
        part=part,
        items=[_due(visit, item, note_at(item.path)) for item in part.items],
        days=days,
        project=project,
        projects=views.browse.projects(),
    )


def show_timeline(visit: Visit) -> Response:
    project, about = visit.given("project"), visit.given("about").strip()
    until = visit.day("until") or visit.views.today()
    since = visit.day("since") or (None if about else until - timedelta(days=_DAYS))
    found = visit.brain.timeline(since=since, until=until, about=about or None, project=project)
    return visit.page(
        "timeline",
        part=visit.paged(reversed(found.entries), _PER_PAGE),
        since=since,
        until=until,
        earlier=since and since - timedelta(days=1),
        about=about,
        project=project,
        projects=visit.views.browse.projects(),
    )


def _due(visit: Visit, item: AgendaItem, note: Note) -> _Due:
    """With the line that it stands on, if its words tell which."""
    if visit.views.layout.kind_of(note.path) == "inbox":
        return _Due(item, mend=mend_url(said.id) if (said := visit.views.waiting_at(note.path)) else None)
    lines, filed, wanted = note.lines, visit.views.filed_lines(note), plain_words(item.text)
    tasks = {task.line for task in note.tasks if not task.done}
    numbers = tasks if item.task else {number for number, line in filed.items() if not line.is_struck}
    fitting = [number for number in numbers if wanted in plain_words(lines[number - 1])]
    if len(fitting) != 1:
        return _Due(item)
    line = filed.get(number := fitting[0])
    mend = mend_url(line.cited[0], line.handle) if line and line.cited else None
    return _Due(item, number, lines[number - 1] if number in tasks else None, mend)
