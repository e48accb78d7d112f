"""The routes. Each page runs in a thread, and a refusal becomes a page that says what to do next."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ...brain.documents.limits import MAX_BYTES, MEGABYTE
from ...brain.vault import Vault
from ...schemas.errors import BadInput, Conflict, NightclerkError, NotFound, NotHome
from ..brain import Brain
from .guard import LARGEST_FORM
from .pages import (
    brief,
    browse,
    capture,
    changes,
    dates,
    editing,
    figures,
    files,
    health,
    mending,
    morning,
    note,
    review,
    search,
)
from .rendering import problem_page
from .visit import Visit

View = Callable[[Visit], Response]

ROUTES: dict[str, View] = {
    "GET /": morning.show,
    "GET /nights": morning.show_nights,
    "GET /browse": browse.show,
    "GET /project/{path:path}": browse.show_project,
    "GET /conversations": browse.show_conversations,
    "GET /conversation/{id}": note.show_conversation,
    "GET /folder/{path:path}": browse.show_folder,
    "GET /sources": browse.show_sources,
    "GET /agenda": dates.show_agenda,
    "GET /timeline": dates.show_timeline,
    "GET /brief": brief.show,
    "GET /mend/{id}": mending.show,
    "GET /names": mending.show_names,
    "GET /edit/{path:path}": editing.show,
    "GET /review": review.show,
    "GET /search": search.show,
    "GET /figures": figures.show,
    "GET /note/{path:path}": note.show,
    "GET /file/{path:path}": files.send,
    "GET /history": changes.show_history,
    "GET /change/{id}": changes.show_change,
    "GET /health": health.show,
    "GET /capture": capture.show,
    "POST /capture": capture.capture,
    "POST /drop": capture.drop,
    "POST /retry/{path:path}": capture.retry,
    "POST /remove/{path:path}": capture.remove,
    "POST /edit/{path:path}": editing.save,
    "POST /tick/{path:path}": editing.tick,
    "POST /correct/{id}": mending.correct,
    "POST /move/{id}": mending.move,
    "POST /drop/{id}": mending.drop,
    "POST /rename/{path:path}": mending.rename,
    "POST /merge/{path:path}": mending.merge,
    "POST /seen": morning.mark_seen,
    "POST /route": morning.route,
    "POST /review/{id}": review.answer,
    "POST /undo/{id}": changes.undo,
    "POST /lint": health.lint,
    "POST /dismiss": health.dismiss,
}

_REFUSALS: dict[type[NightclerkError], tuple[int, str]] = {
    BadInput: (400, "That did not work"),
    NotFound: (404, "Not found"),
    Conflict: (409, "Nothing was changed"),
    NotHome: (409, "Nothing was changed"),
}
_ADVICE = {
    404: "There is no page at this address.",
    405: "This address does not answer that kind of request.",
}

log = logging.getLogger("nightclerk.web")


def make_app(vault: Vault, addresses: Mapping[str, str | None]) -> Starlette:
    def route(name: str, view: View) -> Route:
        method, path = name.split()
        largest = MAX_BYTES if view is capture.drop else LARGEST_FORM

        async def endpoint(request: Request) -> Response:
            _check_size(request, largest)
            try:
                async with request.form(max_part_size=LARGEST_FORM) as form:
                    visit = Visit(Brain(vault), addresses, request, form)
                    return await run_in_threadpool(_answer, name, view, visit)
            except ClientDisconnect:
                return Response(status_code=400)

        return Route(path, endpoint, methods=[method])

    static = Mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    routes = [*(route(name, view) for name, view in ROUTES.items()), static]
    return Starlette(routes=routes, exception_handlers={HTTPException: _http_problem})


def _check_size(request: Request, largest: int) -> None:
    if "transfer-encoding" in request.headers:
        raise HTTPException(411, "Send the request with a Content-Length.")
    if int(request.headers.get("content-length", 0)) > largest:
        advice = "Send less at a time, or use `nightclerk ingest`."
        raise HTTPException(413, f"That is more than {largest // MEGABYTE} MB, so nothing was kept. {advice}")


def _answer(name: str, view: View, visit: Visit) -> Response:
    typed = visit.field("text")
    try:
        return view(visit)
    except NightclerkError as error:
        known = (refusal for kind, refusal in _REFUSALS.items() if isinstance(error, kind))
        return problem_page(*next(known, (503, "Not available just now")), str(error), typed=typed)
    except Exception:
        log.exception("%s failed", name)
        return problem_page(
            500, "Something broke", "This is a fault in nightclerk. The log of `up` says where.", typed=typed
        )


def _http_problem(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    title = "Not found" if error.status_code == 404 else "That did not work"
    response = problem_page(error.status_code, title, _ADVICE.get(error.status_code, error.detail))
    response.headers.update(error.headers or {})
    return response
