"""A toolbox behind the SDK's server. Nothing here touches the vault until a tool is called."""

import base64
import logging
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from ...brain.base import telemetry
from ...schemas.errors import NightclerkError, NotFound
from .replies import first_page, small_image
from .toolbox import Definition, Illustrated, Toolbox, definitions

Context = ServerRequestContext[Any, Any]


def make_server(kind: type[Toolbox], toolbox_for: Callable[[Context], Toolbox]) -> Server[Any]:
    defined = definitions(kind)

    async def list_tools(_context: Context, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[definition.tool for definition in defined.values()])

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        work = (toolbox_for(context), defined, params.name, params.arguments or {})
        return await anyio.to_thread.run_sync(_call, *work, abandon_on_cancel=True)

    return Server(
        kind.name,
        version=version("nightclerk"),
        instructions=kind.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(toolbox: Toolbox) -> None:
    """Until the client closes standard input. Meanwhile the SDK diverts stray output to stderr."""
    server = make_server(type(toolbox), lambda _: toolbox)

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)


def _call(
    toolbox: Toolbox, defined: dict[str, Definition], name: str, given: dict[str, Any]
) -> types.CallToolResult:
    try:
        if name not in defined:
            raise NotFound(f"There is no tool {name[:60]!r}. The tools are {', '.join(defined)}.")
        with telemetry.span(f"mcp {name}"):
            toolbox.prepare()
            reply = getattr(toolbox, name)(**defined[name].checked(given))
        text, images = reply if isinstance(reply, Illustrated) else (reply, [])
        pictures = [
            types.ImageContent(data=base64.b64encode(data).decode(), mime_type=media_type)
            for data, media_type in map(small_image, images)
        ]
        return types.CallToolResult(content=[_text(text), *pictures])
    except NightclerkError as error:
        message = str(error)
    except Exception as error:
        logging.getLogger(__name__).exception("The tool %s failed", name)
        message = f"Unexpected {type(error).__name__}: {error}. The server's log says where."
    return types.CallToolResult(content=[_text(first_page(message, ""))], is_error=True)


def _text(text: str) -> types.TextContent:
    return types.TextContent(text=text.encode("utf-8", "replace").decode())
