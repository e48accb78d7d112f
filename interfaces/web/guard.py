"""Who may ask: a loopback Host, no other site behind the request, and the token."""

import re
from hmac import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .rendering import problem_page

TOKEN = "token"
_LOOPBACK = re.compile(
    r"(?i)(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?"
)  # A tunnel may change the port.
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
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._cookie = f"nightclerk-{port}"  # Every port of a host shares one cookie jar.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        refusal = _foreign(request)
        invited = refusal is None and self._is_token(request.query_params.get(TOKEN))
        admitted = invited or self._is_token(request.cookies.get(self._cookie))
        if refusal is None and not admitted and not scope["path"].startswith("/static/"):
            refusal = problem_page(
                401,
                "This page needs its token",
                "Open the whole address that `nightclerk up` printed. "
                "It is new each time that `up` starts, and `nightclerk status` shows it again.",
                framed=False,
            )

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if invited:
                    terms = f"HttpOnly; SameSite=Strict; Path=/; Max-Age={_COOKIE_SECONDS}"
                    headers.append("set-cookie", f"{self._cookie}={self._token}; {terms}")
            await send(message)

        await (refusal or self._app)(scope, receive, send_with_headers)

    def _is_token(self, given: str | None) -> bool:
        return compare_digest((given or "").encode("utf-8", "replace"), self._token.encode())


def _foreign(request: Request) -> Response | None:
    """SameSite does not tell one port from another, so the cookie alone does not prove who is asking."""
    host, origin, site = (request.headers.get(name) for name in ("host", "origin", "sec-fetch-site"))
    if not _LOOPBACK.fullmatch(host or ""):
        return problem_page(
            403, "Wrong address", "This page answers only as 127.0.0.1 or localhost.", framed=False
        )
    # Where no referrer is sent, a browser gives our own forms the origin "null".
    own_origin = origin in (None, f"http://{host}") or (origin == "null" and site == "same-origin")
    followed_link = request.method == "GET" and request.headers.get("sec-fetch-dest") == "document"
    if own_origin and (site in (None, "none", "same-origin") or followed_link):
        return None
    return problem_page(403, "Refused", "Another site sent this request, so nothing was done.", framed=False)
