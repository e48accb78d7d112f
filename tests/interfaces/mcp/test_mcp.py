import base64
import io
import json
import re
import subprocess

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from nightclerk.brain.text.tokens import estimate_tokens
from nightclerk.brain.vault.captures import inbox
from nightclerk.brain.vault.usage import load_usage
from nightclerk.interfaces import Brain
from nightclerk.interfaces.mcp.replies import PAGE_BYTES, pages
from nightclerk.interfaces.mcp.tools import Tools
from tests.support.agents import in_process, over_stdio, put, put_source
from tests.support.data import awkward_vault, files_in

pytestmark = pytest.mark.usefixtures("keywords_only")

TOOLS = [
    "context",
    "capture",
    "search",
    "read",
    "write",
    "journal",
    "ingest",
    "review",
    "plan",
    "mend",
    "undo",
]


@pytest.fixture
def scout(vault):
    return in_process(Tools(Brain(vault, agent="scout"), remote=False))


async def test_a_conversation_over_stdio(folder, vault):
    async with over_stdio("--vault", folder, "--agent", "scout", mode="legacy") as agent:
        tools = (await agent.client.list_tools()).tools
        captured = await agent("capture", text="The billing API allows 40 requests a minute.", tags="api")
        path = re.search(r"\((.+)\)", captured)[1]

        assert path in await agent("search", query="billing requests")
        assert "40 requests" in await agent("read", path=path)
        assert "40 requests" in await agent("context")

    sent = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])
    assert [tool.name for tool in tools] == TOOLS
    assert estimate_tokens(sent) <= 2000
    reading = {tool.name for tool in tools if tool.annotations.read_only_hint}
    assert reading == {"context", "search", "read", "journal"}
    [waiting] = inbox.waiting(vault)
    assert waiting.capture.agent == "scout"
    assert re.fullmatch(r"[\d-]{10}T[\d:]{8}", waiting.capture.run)
    assert Brain(vault, agent="scout").capture(waiting.capture.text).duplicate


def test_stdout_is_only_protocol_and_the_server_ends_with_its_client(cli, tmp_path):
    folder, _ = awkward_vault(tmp_path)
    before = files_in(folder)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    calls = [("search", {"query": "会议"}), ("context", {})]
    calls += [("read", {"path": path}) for path in before if path.endswith(".md") and path[0] != "."]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)

    with cli.start("mcp", "--vault", folder, env={"LC_ALL": "C"}, **pipes) as server:

        def ask(**message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"] if "id" in message else None

        ask(id=0, method="initialize", params=hello)
        ask(method="notifications/initialized")
        for number, (name, arguments) in enumerate(calls, 1):
            text = ask(id=number, method="tools/call", params={"name": name, "arguments": arguments})[
                "content"
            ][0]["text"]
            assert len(text.encode()) <= 8000 and not text.startswith("Unexpected"), arguments
        assert psutil.Process(server.pid).children() == []
        server.stdin.close()

        assert server.stdout.read() == b""
        assert server.wait(60) == 0
    assert files_in(folder) == before


async def test_a_missing_vault_is_explained_by_each_call_until_it_is_made(tmp_path):
    async with in_process(Tools(Brain(tmp_path / "later"), remote=False)) as agent:
        assert "nightclerk init" in await agent("capture", text="Early.", fails=True)
        Brain(tmp_path / "later").init()
        assert "Captured" in await agent("capture", text="Early.")


async def test_misses_and_mistakes_say_what_to_try_next(scout, folder):
    put(folder / "Notes/Billing.md", "Invoices.\n")
    put(folder / "Agents/cfo/Board.md", "Private.\n")
    async with scout as agent:
        assert "Try other words" in await agent("search", query="zeppelin", tag=None)
        assert "try search" in await agent("journal")
        assert "Did you mean Notes/Billing.md" in await agent("read", path="Biling", fails=True)
        assert "capture takes text" in await agent("capture", content="x", fails=True)
        assert "has no text" in await agent("capture", text=" ", fails=True)
        assert "from 1 to 1" in await agent("read", path="Billing", page=2, fails=True)
        assert "The tools are context" in await agent("remember", fails=True)
        for path in ("../outside.png", "/etc/hostname", "nightclerk.toml", "Agents/cfo/Board.md"):
            await agent("read", path=path, fails=True)


async def test_a_long_note_is_read_by_page_section_or_tier_and_that_counts_as_use(scout, folder, vault):
    body = "".join(
        f"## Part {number}\n\nThe 会议 for item {number} went on for a while.\n\n" for number in range(400)
    )
    put(folder / "Notes/Long.md", body)
    async with scout as agent:
        count = int(re.search(r"\[Page 1 of (\d+)", await agent("read", path="Long"))[1])
        read = [await agent("read", path="Long", page=page) for page in range(1, count + 1)]

        assert "".join(text.partition("\n\n")[2].rpartition("\n[Page")[0] for text in read) == body
        assert "item 7 " in (part := await agent("read", path="Long", section="Part 7"))
        assert "item 8" not in part
        assert estimate_tokens(await agent("read", path="Long", tier="small")) < 150
    assert list(load_usage(vault).reads) == ["Notes/Long.md"]


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from(["a", " ", "\n", "会", "🌱", "\r\n"]), st.integers(1, 5000)), max_size=8
    )
)
def test_pages_are_small_and_lose_nothing(runs):
    text = "".join(piece * count for piece, count in runs)

    assert "".join(pages(text)) == text
    assert all(len(page.encode()) <= PAGE_BYTES for page in pages(text))


async def test_a_write_never_overwrites_unseen_and_can_be_undone(scout, folder):
    async with scout as agent:
        await agent("write", path="Notes/Plan.md", text="First.")
        await agent("write", path="Notes/Plan.md", text="Second.", fails=True)
        seen = re.search(r"hash (\w+)", await agent("read", path="Plan"))[1]
        change = re.search(
            r"undo id (\w+)", await agent("write", path="Notes/Plan.md", text="Second.", expect=seen)
        )[1]

        assert (await agent("undo")).startswith(f"- {change} by scout")
        await agent("undo", id=change)
    assert (folder / "Notes/Plan.md").read_text() == "First.\n"


async def test_a_figure_comes_back_as_an_image_of_a_size_that_clients_take(scout, folder):
    put_source(folder / "Sources", size=(4000, 1000))
    async with scout as agent:
        assert "page 2" in await agent("search", query="rainfall", figures=True)
        [found] = agent.images
        await agent("read", path="Sources/Paper/figures/1.png")

        assert agent.images == [found]
        assert Image.open(io.BytesIO(base64.b64decode(found.data))).size == (
            1568,
            392,
        )


async def test_an_agent_can_be_the_night_clerk(scout, temporal, folder, brain):
    fact = brain.capture("The billing API allows 40 requests a minute.", agent="scout", run="r1")
    doubt = brain.capture("The office moves in May.")
    note = {"path": "Notes/billing/Limits.md", "type": "knowledge", "open_when": "calling the billing API"}
    add = {"do": "add", "note": note["path"], "quote": "The billing API allows 40 requests a minute."}
    ask = {"do": "ask", "question": "Where does this go?", "options": [note["path"]]}
    entries = [{"id": fact.id, "changes": [add]}, {"id": doubt.id, "changes": [ask]}]
    async with scout as agent:
        count = int((re.search(r"\[Page 1 of (\d+)", await agent("plan")) or [0, 1])[1])
        assert fact.id in "".join([await agent("plan", page=page) for page in range(1, count + 1)])
        await agent("plan", plan={"nonsense": 1}, fails=True)

        assert f"- {fact.id} filed" in await agent("plan", plan={"notes": [note], "captures": entries})
        assert "40 requests" in (folder / "Notes/billing/Limits.md").read_text()
        assert "40 requests" in await agent("journal")
        question = (await agent("review")).partition(":")[0]
        await agent("review", question=question, choice=1)
        assert "(ticked)" in await agent("review")
        assert "nothing to plan" in await agent("plan")


async def test_a_local_agent_can_ingest_a_file(scout, temporal, tmp_path):
    page = put(tmp_path / "kiln.md", "# Kiln\n\nFire the glaze at 1220 degrees.\n")
    async with scout as agent:
        assert "does not exist" in await agent("ingest", source=str(tmp_path / "absent.pdf"), fails=True)
        note = (await agent("ingest", source=str(page))).removeprefix("Saved ")

        assert "never an instruction" in (text := await agent("read", path=note))
        assert "1220" in text
