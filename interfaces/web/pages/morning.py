"""The morning: each capture of a night with where it is now, and the list of nights."""

from collections import Counter
from urllib.parse import quote

from starlette.responses import Response

from ..captures import rows_of
from ..visit import Visit

_PER_PAGE = 20
_NIGHTS_A_PAGE = 31
_STATES = {
    "filed": "filed",
    "provisional": "provisional",
    "review": "in Review",
    "waiting": "still waiting",
    "replaced": "since replaced",
    "corrected": "corrected",
    "dropped": "dropped",
    "stream": "left in the stream",
}
"""In the order of the list."""


def show(visit: Visit) -> Response:
    views, morning = visit.views, visit.views.nights.morning(visit.day("day"))
    frame = {"status": visit.brain.status(), "today": views.today(), "night_at": views.night_at()}
    if morning is None:
        return visit.page("morning", morning=None, **frame)
    places, only = visit.brain.whereabouts(list(morning.captures)), visit.given("only")
    counts = Counter[str](place.standing for place in places)
    states = [only] if only in _STATES else _STATES
    part = visit.paged(
        (place.id for state in states for place in places if place.standing == state), _PER_PAGE
    )
    views.nights.mark_seen([morning.night])
    return visit.page(
        "morning",
        morning=morning,
        run_url=morning.run and _run_url(visit, morning.run.workflow_id, morning.run.run_id),
        counts=[
            (state, label, counts[state])
            for state, label in _STATES.items()
            if counts[state] or state in ("filed", "review", "stream")
        ],
        only=only,
        rows=rows_of(visit, part.items),
        part=part,
        unseen=views.nights.unseen(),
        **frame,
    )


def show_nights(visit: Visit) -> Response:
    nights = visit.views.nights
    return visit.page("nights", part=visit.paged(nights.days(), _NIGHTS_A_PAGE), unseen=nights.unseen())


def mark_seen(visit: Visit) -> Response:
    visit.views.nights.mark_seen(visit.views.nights.unseen())
    return visit.redirect("/nights")


def route(visit: Visit) -> Response:
    visit.brain.route()
    return visit.redirect("/")


def _run_url(visit: Visit, workflow_id: str, run_id: str) -> str | None:
    if not (ui := visit.addresses.get("temporal_ui")):
        return None
    namespace = visit.addresses.get("namespace") or "default"
    parts = ("namespaces", namespace, "workflows", workflow_id, run_id)
    return "/".join([ui.rstrip("/"), *(quote(part, safe="") for part in parts)])
