import asyncio
import subprocess
import sys

import pytest

from nightclerk.brain.vault.captures import inbox
from nightclerk.workers.client.connection import connect
from nightclerk.workers.worker import working
from tests.support.claude import ScriptedClaude
from tests.support.command import eventually
from tests.support.data import ROOT

pytestmark = pytest.mark.usefixtures("keywords_only")


def run(cli, name, *arguments, **env):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    return subprocess.check_output(command, env=cli.environment(env), text=True)


class ToolUsingClaude(ScriptedClaude):
    def _answer(self, request):
        status, reply = super()._answer(request)
        if len(request["messages"]) == 1:
            call = {"type": "tool_use", "id": "t1", "name": "capture", "input": {"text": "Tea is at four."}}
            reply |= {"content": [call], "stop_reason": "tool_use"}
        return status, reply


def test_the_plain_script(cli):
    found, _, brief = run(cli, "script.py").partition("# Brief")

    assert "40 requests a minute. (replaced)" in found
    assert "100 requests" in brief and "40 requests" not in brief


def test_the_claude_tool_loop(cli, brain, vault):
    brain.capture("The kettle is broken.")
    claude = ToolUsingClaude()
    claude.always("Noted.")
    try:
        printed = run(
            cli,
            "claude_tool_loop.py",
            "When is tea?",
            ANTHROPIC_API_KEY="dummy",
            ANTHROPIC_BASE_URL=claude.url,
        )
    finally:
        claude.stop()

    first, second = claude.requests
    assert "The kettle is broken." in first["system"] and "Noted." in printed
    [tea] = [item.capture for item in inbox.waiting(vault) if item.capture.agent == "assistant"]
    assert second["messages"][-1]["content"][0]["content"] == f"Captured {tea.id}"


async def test_another_teams_workflow(cli, vault, temporal):
    await asyncio.to_thread(run, cli, "temporal_workflow.py", vault.id)

    async with working(await connect(), vault):
        [waiting] = await asyncio.to_thread(eventually, lambda: inbox.waiting(vault))

    assert (waiting.capture.agent, waiting.capture.text) == ("deployer", "Checkout 2.4.1 is in production.")
