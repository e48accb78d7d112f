"""Who may ask: a loopback Host, no other site behind the request, and the token."""

import secrets
from contextlib import suppress
from hmac import compare_digest
from urllib.parse import parse_qsl

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...workers.local.gate import is_from_another_site, is_loopback_host
from . import urls
from .rendering import problem_page

TOKEN = "token"
LARGEST_FORM = 4_000_000  # A capture of 1 MB, with every byte escaped.
_COOKIE_SECONDS = 400 * 24 * 3600
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "x-frame-options": "DENY",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    """Admits the token, or the cookie.

    Browsers send a host's cookies to all of its ports, so ours is for one secret path, and counts only there.
    """

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._cookie, self._session = f"nightclerk-{port}", secrets.token_urlsafe(24)
        self._base = f"/~{secrets.token_urlsafe(12)}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        refusal = _foreign(request)
        if below_base := _is_same(scope["path"][: len(self._base)], self._base):
            scope = {**scope, "root_path": self._base}
        invited = refusal is None and _is_same(request.query_params.get(TOKEN), self._token)
        admitted = invited or (below_base and _is_same(request.cookies.get(self._cookie), self._session))
        urls.base.set(self._base if admitted and refusal is None else "")
        if refusal is None and not admitted and not scope["path"].startswith("/static/"):
            refusal = problem_page(
                401,
                "This page needs its token",
                "Open the whole address that `nightclerk up` printed. "
                "It is new each time that `up` starts, and `nightclerk status` shows it again.",
                framed=False,
                typed=await _typed_in(request),
            )

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if invited:
                    terms = f"HttpOnly; SameSite=Strict; Path={self._base}/; Max-Age={_COOKIE_SECONDS}"
                    headers.append("set-cookie", f"{self._cookie}={self._session}; {terms}")
            await send(message)

        await (refusal or self._app)(scope, receive, send_with_headers)


async def _typed_in(request: Request) -> str:
    """What a tab sent that was opened before `up` started again."""
    size = request.headers.get("content-length", "")
    if not (size.isdecimal() and int(size) <= LARGEST_FORM):
        return ""
    with suppress(ClientDisconnect):
        return dict(parse_qsl((await request.body()).decode("utf-8", "replace"))).get("text", "")
    return ""


def _is_same(given: str | None, secret: str) -> bool:
    return compare_digest((given or "").encode("utf-8", "replace"), secret.encode())


def _foreign(request: Request) -> Response | None:
    if not is_loopback_host(request.headers.get("host")):
        return problem_page(
            403, "Wrong address", "This page answers only as 127.0.0.1 or localhost.", framed=False
        )
    if is_from_another_site(request.method, request.headers):
        return problem_page(
            403, "Refused", "Another site sent this request, so nothing was done.", framed=False
        )
    return None
