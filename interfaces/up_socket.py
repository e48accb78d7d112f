"""While `up` runs, the command line asks that warm process, and so skips seconds of imports.

One line of JSON goes each way over a Unix socket that only its user can open.
"""

import json
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

from ..brain.base import telemetry
from ..schemas import errors
from ..workers.client import up_address

if TYPE_CHECKING:
    from ..brain.vault import Vault
    from .brain import Brain

_VERBS = ("search", "read", "recall")
"""These change nothing in the vault, so asking again here after a broken connection is safe."""
_GREETING_SECONDS = 3
_ANSWER_SECONDS = 900


def call(brain: "Brain", verb: str, arguments: dict[str, Any]) -> Any:
    """The verb's result as JSON values."""
    vault = brain._readable_vault
    if verb in _VERBS and up_address.addresses(vault):
        with suppress(OSError, ValueError, TypeError):  # A callback cannot be sent, and `up` may be stopping.
            return ask_up(vault, verb, brain.agent, arguments, _ANSWER_SECONDS)
    return _perform(brain, verb, arguments)


@asynccontextmanager
async def serving(vault: "Vault") -> AsyncIterator[None]:
    import asyncio

    from .brain import Brain

    def answer(line: bytes) -> dict[str, Any]:
        request = json.loads(line)
        try:
            if request["verb"] not in _VERBS:
                raise errors.BadInput(f"`up` does not answer {request['verb']}.")
            brain = Brain(vault)
            brain.agent = request["agent"]
            with telemetry.continuing(request.get("trace")):
                return {"result": _perform(brain, request["verb"], request["arguments"])}
        except errors.NightclerkError as error:
            return {"error": str(error), "kind": type(error).__name__}

    async def on_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            writer.write(b"\n")  # A sign of life: a suspended process still has its socket.
            writer.write(
                json.dumps(await asyncio.to_thread(answer, await reader.readline())).encode() + b"\n"
            )
            await writer.drain()
        except (ConnectionError, ValueError):  # The command gave up waiting.
            pass
        finally:
            writer.close()

    path = up_address.socket_path(vault)
    server = await asyncio.start_unix_server(on_connection, path, limit=1 << 26)
    try:
        os.chmod(path, 0o600)
        yield
    finally:
        server.close()
        with suppress(FileNotFoundError):
            os.unlink(path)


def ask_up(vault: "Vault", verb: str, agent: str | None, arguments: dict[str, Any], seconds: float) -> Any:
    """The verb's result from the warm process. Raises `OSError` or `ValueError` if that gives none."""
    request = {"verb": verb, "agent": agent, "arguments": arguments, "trace": telemetry.current_trace()}
    line = json.dumps(request).encode() + b"\n"
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(min(seconds, _GREETING_SECONDS))
        connection.connect(up_address.socket_path(vault))
        connection.recv(1)
        connection.settimeout(seconds)
        connection.sendall(line)
        with connection.makefile("rb") as reply:
            answer = json.loads(reply.readline())
    if "error" in answer:
        raise getattr(errors, answer["kind"], errors.NightclerkError)(answer["error"])
    return answer["result"]


def _perform(brain: "Brain", verb: str, arguments: dict[str, Any]) -> Any:
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(getattr(brain, verb)(**arguments))
