"""uvicorn on loopback, inside an event loop that belongs to someone else."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import uvicorn

from ...brain.base.subprocesses import free_port
from ...brain.vault import Vault
from ...schemas.errors import Unavailable
from ...workers.local.up import Addresses
from .app import make_app
from .guard import TOKEN, Guard

_HOST = "127.0.0.1"


@asynccontextmanager
async def serving(vault: Vault, addresses: Addresses) -> AsyncIterator[str]:
    """Yields the page's address, with a token that lasts as long as the server."""
    with _listen(free_port(vault.settings.web.port)) as listener:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        config = uvicorn.Config(
            Guard(make_app(vault, addresses), token, port),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # A query holds the token, or what someone searched for.
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_graceful_shutdown=1,
        )
        # `Server.serve` would take over the signals, and wake ten times a second to look for them.
        server = uvicorn.Server(config)
        config.load()
        server.lifespan = config.lifespan_class(config)
        await server.startup([listener])
        try:
            yield f"http://{_HOST}:{port}/?{TOKEN}={token}"
        finally:
            with suppress(TimeoutError):
                await asyncio.wait_for(server.shutdown(), 2)


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise Unavailable(
            f"The web page cannot listen on port {port} ({error}). Set another web.port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
