import io
import os
import time
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters
from PIL import Image

from nightclerk.brain.pages.source_note import figure_block
from nightclerk.interfaces.mcp.server import make_server
from tests.support.command import NIGHTCLERK


def put(path, text, days_ago=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    if days_ago:
        os.utime(path, (time.time() - days_ago * 86400,) * 2)
    return path


def put_source(folder, size=(40, 30)):
    """A source note with one figure, as ingestion leaves it."""
    caption = "Figure 1. Rainfall by month."
    block = figure_block(label="Figure 1", page=2, bbox=None, image="figures/1.png", caption=caption, text="")
    put(folder / "Paper/Paper.md", f"---\ntype: source\n---\n# Paper\n\n{block}\n")
    (folder / "Paper/figures").mkdir()
    Image.new("RGB", size, "teal").save(picture := io.BytesIO(), "PNG")
    (folder / "Paper/figures/1.png").write_bytes(picture.getvalue())


class Agent:
    """`await agent("tool", …)` gives the reply's text, and checks what every reply must keep to."""

    def __init__(self, client):
        self.client, self.images = client, []

    async def __call__(self, tool, /, fails=False, **arguments):
        first, *self.images = (reply := await self.client.call_tool(tool, arguments)).content
        assert bool(reply.is_error) == fails and "Unexpected" not in first.text, first.text
        assert len(first.text.encode()) <= 8000
        assert first.text.count("\n") < 256
        return first.text


@asynccontextmanager
async def connected(server, **options):
    async with Client(server, **options) as client:
        yield Agent(client)


def over_stdio(*arguments, env=None, **options):
    environment = {**os.environ, **(env or {})}
    server = StdioServerParameters(command=NIGHTCLERK, args=["mcp", *map(str, arguments)], env=environment)
    return connected(server, **options)


def in_process(toolbox):
    return connected(make_server(type(toolbox), lambda _: toolbox))
