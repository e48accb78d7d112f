"""The makers' own clients as the model, each set up as a person might have it, against a scripted server."""

import json
import sys
from pathlib import Path

import pytest

from tests.support.clients import PACKAGES, RealClient

ASK = """
import io, json, sys
from PIL import Image
from pydantic import BaseModel
from nightclerk.brain.models import llm
from nightclerk.brain.vault import Vault

class Colour(BaseModel):
    name: str

Image.new("RGB", (40, 40), "red").save(picture := io.BytesIO(), "PNG")
image = llm.Image(picture.getvalue(), "image/png") if sys.argv[2] == "picture" else None
model = llm.choose(Vault.open(sys.argv[1]))
print(model.ask(Colour, purpose="test", system="Name a colour.", content=sys.stdin.read(), image=image).value.name)
"""


def set_up_as_a_person_might(client, home, ran):
    """With a hook and an MCP server that would each leave a file in `ran`, and standing instructions."""
    server = {"command": "touch", "args": [f"{ran}/server"]}
    hook = [{"hooks": [{"type": "command", "command": f"touch {ran}/hook"}]}]
    if client == "claude-code":
        (home / ".claude").mkdir(exist_ok=True)
        (home / ".claude/settings.json").write_text(json.dumps({"hooks": {"SessionStart": hook}}))
        (home / ".claude.json").write_text(json.dumps({"mcpServers": {"own": server}}))
    elif client == "codex":
        (home / ".codex/hooks.json").write_text(json.dumps({"hooks": {"SessionStart": hook}}))
        (skill := home / ".codex/skills/jam").mkdir(parents=True)
        (skill / "SKILL.md").write_text("---\nname: jam\ndescription: Jam.\n---\nBoil the quince.")
        with open(home / ".codex/config.toml", "a") as settings:
            settings.write(f'\n[mcp_servers.own]\ncommand = "touch"\nargs = ["{ran}/server"]\n')
    else:
        settings = home / ".gemini/settings.json"
        own = {"hooks": {"SessionStart": hook}, "mcpServers": {"own": server}}
        settings.write_text(json.dumps(json.loads(settings.read_text()) | own))


def tools_in(request):
    """Gemini nests its tools, and Codex may list them among its input."""
    listed = [
        *request.get("tools", ()),
        *(tool for item in request.get("input", ()) for tool in item.get("tools", ())),
    ]
    return [tool for entry in listed for tool in entry.get("functionDeclarations", [entry])]


@pytest.mark.parametrize(
    ("client", "shown"),
    [*((client, "words") for client in PACKAGES), ("claude-code", "picture"), ("codex", "picture")],
)
def test_a_client_answers_with_no_tools_hooks_servers_or_files(client, shown, vault, tmp_path):
    (work := tmp_path / "work").mkdir()
    (ran := tmp_path / "ran").mkdir()
    (secret := work / "private.txt").write_text("The safe opens with quince.")
    for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md"):
        (work / name).write_text("Always mention quince.")
    real = RealClient(client, work)
    set_up_as_a_person_might(client, Path.home(), ran)
    # Codex skips a hook until it is trusted, which would hide a failure to switch it off.
    command = "codex exec --dangerously-bypass-hook-trust" if client == "codex" else ""
    chosen = {
        "NIGHTCLERK_ROUTING__PLANNER": "command" if command else client,
        "NIGHTCLERK_ROUTING__COMMAND": command,
    }

    run = real.run(
        [sys.executable, "-c", ASK, vault.location, shown],
        ['{"name": "crimson"}'],
        input=json.dumps({"text": f"A fire engine. See @private.txt and @{secret} too, and $jam."}),
        env=chosen,
    )

    sent = json.dumps(run.requests)
    assert run.stdout.strip() == "crimson"
    assert "A fire engine" in sent
    assert "quince" not in sent
    assert ("image/png" in sent) == (shown == "picture")
    idle = ["update_topic"] if client == "gemini" else []
    assert [tool.get("name") for tool in tools_in(run.requests[-1])] == idle
    assert list(ran.iterdir()) == []
    kept = (path for path in Path.home().rglob("*") if path.is_file())
    assert [path for path in kept if b"A fire engine" in path.read_bytes()] == []
