"""The MCP server's start beside importing the SDK, and its capture beside basic-memory's write.

    python -m bench.mcp_speed [PATH_TO_basic-memory]

`bench.search_peer` says how to install the peer. The contestants take turns; the figures are medians of wall time.
"""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from bench.search_peer import prepare_peer
from bench.startup import lived_in_vault
from tests.support.command import NIGHTCLERK
from tests.support.servers import isolate

STARTS, WRITES = 9, 25


async def session_with(stack, server):
    quiet = stack.enter_context(open(os.devnull, "w"))  # noqa: SIM115
    streams = await stack.enter_async_context(stdio_client(server, quiet))
    session = await stack.enter_async_context(ClientSession(*streams))
    await session.initialize()
    await session.list_tools()
    return session


async def starts(server):
    ours, sdk = [], []
    for _ in range(STARTS):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import os, mcp.server.mcpserver; os._exit(0)"], check=True)
        sdk.append(time.perf_counter() - started)
        async with AsyncExitStack() as stack:
            started = time.perf_counter()
            await session_with(stack, server)
            ours.append(time.perf_counter() - started)
    ready, imported = median(ours), median(sdk)
    print(
        f"From launch to the tool list: {ready:.2f} s, {ready / imported:.2f}x importing the SDK ({imported:.2f} s)"
    )


async def writes(ours, peer):
    times = {"capture": [], "write_note": []}
    async with AsyncExitStack() as stack:
        sessions = [await session_with(stack, server) for server in (ours, peer)]
        for number in range(1 + WRITES):
            text = f"Worker {number} drains its queue at noon."
            calls = ({"text": text}, {"title": f"Worker {number}", "content": text, "directory": "notes"})
            for session, (tool, taken), arguments in zip(sessions, times.items(), calls, strict=True):
                await asyncio.sleep(0.5)  # The peer goes on indexing after it has answered.
                started = time.perf_counter()
                reply = await session.call_tool(tool, arguments)
                taken.append(1000 * (time.perf_counter() - started))
                assert not reply.is_error, reply
    capture, write = (median(taken[1:]) for taken in times.values())
    print(
        f"capture {capture:.1f} ms, basic-memory's write_note {write:.0f} ms: {write / capture:.0f} times faster"
    )


def main():
    program = sys.argv[1] if len(sys.argv) > 1 else shutil.which("basic-memory")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        isolate(folder / "home")
        vault = lived_in_vault(folder / "vault", 10_000)
        ours = StdioServerParameters(
            command=NIGHTCLERK, args=["mcp", "--vault", str(vault)], env=dict(os.environ)
        )
        asyncio.run(starts(ours))
        if not program:
            print("The comparison is skipped: give the path of a basic-memory program.")
            return
        (folder / "empty").mkdir()  # The peer gets no notes, which can only help it.
        asyncio.run(writes(ours, prepare_peer(program, folder / "empty", folder / "peer")))


if __name__ == "__main__":
    main()
