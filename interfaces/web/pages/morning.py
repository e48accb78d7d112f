"""This morning: what the passes of the latest day did."""

from urllib.parse import quote

from starlette.responses import Response

from ..visit import Visit
from .changes import shown_change

_PER_PAGE = 25


def show(visit: Visit) -> Response:
    views, page = visit.views, visit.number("page")
    morning = views.morning()
    nights, filings = morning.nights, morning.filings
    status = visit.brain.status()
    return visit.page(
        "morning",
        status=status,
        today=views.today(),
        night_at=views.night_at(),
        night=nights[0] if nights else None,
        started=nights[0].started.astimezone(views.zone) if nights else None,
        passes=len(nights),
        run_url=_run_url(visit, nights[0].workflow_id, nights[0].run_id) if nights else None,
        outcomes=morning.outcomes,
        tokens=morning.tokens,
        notices=morning.notices,
        reading=morning.reading[:3],
        report=morning.report,
        home=morning.home,
        changes=[shown_change(visit, entry) for entry in filings[(page - 1) * _PER_PAGE : page * _PER_PAGE]],
        routine=morning.routine,
        page=page,
        more=len(filings) > page * _PER_PAGE,
    )


def route(visit: Visit) -> Response:
    visit.brain.route()
    return visit.redirect("/")


def _run_url(visit: Visit, workflow_id: str, run_id: str) -> str | None:
    if not (ui := visit.addresses.get("temporal_ui")):
        return None
    namespace = visit.addresses.get("namespace") or "default"
    parts = ("namespaces", namespace, "workflows", workflow_id, run_id)
    return "/".join([ui.rstrip("/"), *(quote(part, safe="") for part in parts)])
