"""MCP over streamable HTTP. The bearer token of each request fixes which agent is calling."""

import socket
from collections.abc import Callable, Sequence
from functools import cache

import anyio
import anyio.to_thread
import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from ...brain.admin.access_tokens import VARIABLE, holder_of, token_holders
from ...brain.vault import Vault
from ...schemas.errors import BadInput, Unavailable
from ..brain import Brain
from .server import Context, make_server
from .toolbox import Toolbox

PATH = "/mcp"
_AGENT = "nightclerk.agent"
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_LARGEST_REQUEST = 8 << 20  # A capture of 1 MB, with every character escaped.


def serve_http(
    vault: Vault,
    kind: type[Toolbox],
    host: str,
    port: int,
    names: Sequence[str],
    ready: Callable[[str], None],
) -> None:
    """Serve MCP over HTTP.

    `names` are further hosts by which callers may know this server. `ready` is given its address.
    """
    if not token_holders(vault):
        raise BadInput(f"No agent has a token. Run `nightclerk agent token NAME`, or set {VARIABLE}.")
    toolbox_of = cache(lambda agent: kind(Brain(vault, agent=agent), remote=True))

    def toolbox_for(context: Context) -> Toolbox:
        assert context.request is not None
        return toolbox_of(context.request.scope[_AGENT])

    # Without sessions, one agent's token can never be used to carry on another's.
    manager = StreamableHTTPSessionManager(
        make_server(kind, toolbox_for),
        stateless=True,
        json_response=True,
        max_request_body_size=_LARGEST_REQUEST,
    )
    spelled = f"[{host}]" if ":" in host else host
    everywhere = host in ("0.0.0.0", "::")
    guard = _guard([*_LOOPBACK, *([] if everywhere else [spelled]), *names])

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        if refusal := await _refusal(vault, guard, Request(scope, receive)):
            await refusal(scope, receive, send)
        else:
            await manager.handle_request(scope, receive, send)

    async def serve() -> None:
        config = uvicorn.Config(
            application, lifespan="off", ws="none", log_level="warning", timeout_graceful_shutdown=5
        )
        async with manager.run():
            ready(f"http://{_LOOPBACK[0] if everywhere else spelled}:{listener.getsockname()[1]}{PATH}")
            await uvicorn.Server(config).serve([listener])

    with _listen(host, port) as listener:
        anyio.run(serve)


async def _refusal(vault: Vault, guard: TransportSecurityMiddleware, request: Request) -> Response | None:
    if foreign := await guard.validate_request(request):
        advice = "This Host or Origin is not allowed. Start the server with --allow-host NAME."
        return JSONResponse({"error": advice}, foreign.status_code)
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    agent = await anyio.to_thread.run_sync(holder_of, vault, token.strip())
    if scheme.lower() != "bearer" or agent is None:
        advice = "Send Authorization: Bearer TOKEN. `nightclerk agent token NAME` makes one."
        return JSONResponse({"error": advice}, 401, {"WWW-Authenticate": "Bearer"})
    if request.url.path.rstrip("/") != PATH:
        return JSONResponse({"error": f"MCP is served at {PATH}."}, 404)
    request.scope[_AGENT] = agent
    return None


def _guard(names: Sequence[str]) -> TransportSecurityMiddleware:
    hosts = [spelling for name in names for spelling in (name, f"{name}:*")]
    origins = [f"{scheme}://{host}" for host in hosts for scheme in ("http", "https")]
    return TransportSecurityMiddleware(
        TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
    )


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise Unavailable(
            f"Cannot listen on {host}:{port} ({error}). Choose another --host or --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
