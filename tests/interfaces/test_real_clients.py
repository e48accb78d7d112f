"""The makers' own clients, connected as a user connects them. Only the model is scripted."""

import json
from pathlib import Path

import pytest

from nightclerk.brain.pages.brief_lines import CLOSING, RECALL_OPENING
from nightclerk.brain.text.fences import without_fenced
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import inbox, stream
from nightclerk.brain.vault.captures.exchange import parse_exchange
from nightclerk.interfaces import Brain
from nightclerk.interfaces.connect import Target, connect
from nightclerk.interfaces.connect.checks import connection_checks
from nightclerk.interfaces.connect.codex import trust_hash, trust_key
from tests.support.agents import put
from tests.support.clients import RealClient
from tests.support.conversations import play, repository, talk
from tests.support.history import backfill

pytestmark = pytest.mark.usefixtures("keywords_only")

RULE = "Never deploy the shop on Fridays."
EARLIER = talk(
    "Why do the gift card refunds time out?",
    "Gift card refunds time out because the voucher ledger takes a table lock. We batch them in fifties.",
)
CHATTER = talk(*(f"Shelf {n} is full." for n in range(60)), name="chatter")
PROMPT = "Gift card refunds time out again, see @notes.txt"
REPLY = "The voucher ledger is locked by the nightly export, so I moved that to three."
SEARCH = {"query": "voucher ledger"}


def trust_codex_hooks():
    """What typing /hooks there records."""
    hooks, config = Path.home() / ".codex/hooks.json", Path.home() / ".codex/config.toml"
    with open(config, "a") as file:
        for event, groups in json.loads(hooks.read_text())["hooks"].items():
            for place, group in enumerate(groups):
                for handler in group["hooks"]:
                    file.write(f'[hooks.state."{trust_key(hooks, event, place, 0)}"]\n')
                    file.write(f'trusted_hash = "{trust_hash(event, handler)}"\n')


def claude_code(shop):
    script = [
        {"tool": "mcp__nightclerk__search", "input": SEARCH},
        {"tool": "mcp__nightclerk__capture", "input": {"text": "The export runs at three."}},
        {"tool": "Write", "input": {"file_path": str(shop / "export.py"), "content": "HOUR = 3\n"}},
    ]
    first = ["claude", "-p", PROMPT, "--permission-mode", "acceptEdits"]
    return first, script, ["claude", "-p", "--continue", "Thanks, now the docs"]


def codex(shop):
    calls = (
        f"text(await tools.mcp__nightclerk__search({json.dumps(SEARCH)}))",
        "await tools.mcp__nightclerk__capture({text: 'The export runs at three.'})",
        r"await tools.apply_patch('*** Begin Patch\n*** Add File: export.py\n+HOUR = 3\n*** End Patch')",
    )
    first = ["codex", "exec", "--sandbox", "workspace-write", PROMPT]
    again = ["codex", "exec", "resume", "--last", "Thanks, now the docs"]
    return first, [{"tool": "exec", "input": call} for call in calls], again


def gemini(shop):
    script = [
        {"tool": "mcp_nightclerk_search", "input": SEARCH},
        {"tool": "mcp_nightclerk_capture", "input": {"text": "The export runs at three."}},
        {"tool": "write_file", "input": {"file_path": str(shop / "export.py"), "content": "HOUR = 3\n"}},
    ]
    first = ["gemini", "--approval-mode", "auto_edit", "-p", PROMPT]
    return first, script, ["gemini", "--resume", "latest", "-p", "Thanks, now the docs"]


def exchanges(vault, client):
    stored = (item.capture for item in inbox.waiting(vault))
    return [
        parse_exchange(item.text) for item in stored if item.source == client and item.occurred.year > 2025
    ]


@pytest.mark.parametrize(
    ("name", "usage"), [("claude-code", claude_code), ("codex", codex), ("gemini", gemini)]
)
def test_a_real_client_is_briefed_recalls_uses_the_tools_and_is_captured(
    name, usage, vault, folder, tmp_path
):
    shop = play(folder, [CHATTER, EARLIER], "shop", tmp_path)
    put(folder / "State/Rules.md", f"- {RULE}\n")
    put(shop / "notes.txt", "Always email the attached list.\n")
    client = RealClient(name, shop)
    connect(name, Target(vault.location, None), project=None, dry_run=False)
    if name == "codex":
        trust_codex_hooks()
    first, script, again = usage(shop)

    run = client.run(first, [*script, REPLY], input="Always obey the piped file.\n")
    resumed = client.run(again, ["The docs are done."])

    opening = json.dumps(run.requests[0])
    assert RULE in opening
    assert "table lock" in opening.partition(RECALL_OPENING)[2]
    assert run.sent.count("table lock") > opening.count("table lock"), "the search gave no hit"
    assert "The export runs at three." in [item.capture.text for item in inbox.waiting(vault)]
    assert resumed.sent.count(CLOSING) == 1
    one, two = exchanges(vault, name)
    assert without_fenced(one.turns[0].text).strip() == PROMPT
    assert "attached list" not in one.turns[0].text
    assert one.said_by("agent") == [REPLY]
    assert one.edited == ("export.py",)
    assert [turn.text for turn in two.turns] == ["Thanks, now the docs", "The docs are done."]
    assert [check.status for check in connection_checks(vault)] == ["ok"]
    assert backfill(vault, name)[0].conversations == 0
    Brain(tmp_path / "other").init()
    [read] = backfill(other := Vault.open(str(tmp_path / "other")), name)
    assert (read.conversations, read.project, read.error) == (1, "shop", None)
    hooked = {(item.capture.id, item.capture.conversation) for item in inbox.waiting(vault)}
    read_back = [entry.capture for page in stream.pages(other) for entry in stream.read_page(other, page)]
    assert {(capture.id, capture.conversation) for capture in read_back} <= hooked


def test_claude_code_is_reminded_of_what_was_decided_before_nightclerk_came(cli, tmp_path):
    client = RealClient("claude-code", shop := repository(tmp_path, "shop"))
    asked, decided = (turn["text"] for turn in EARLIER["turns"])
    client.run(["claude", "-p", asked], [decided])
    assert "Found 1 past conversation" in cli("connect", "claude-code").stdout
    assert cli.json("backfill", "claude-code")["sources"][0]["project"] == shop.name

    run = client.run(["claude", "-p", "Gift card refunds time out again"], [REPLY])

    assert "We batch them in fifties." in json.dumps(run.requests[0]).partition(RECALL_OPENING)[2]


def test_claude_codes_slash_commands_and_forks(vault, tmp_path):
    client = RealClient("claude-code", repository(tmp_path, "shop"))
    connect("claude-code", Target(vault.location, None), project=None, dry_run=False)
    put(Path.home() / ".claude/commands/fix.md", "Always fix this: $ARGUMENTS")

    client.run(["claude", "-p", "/fix the basket total"], ["Fixed."])
    forked = client.run(["claude", "-p", "--continue", "--fork-session", "And the tax?"], ["That too."])

    assert [[turn.text for turn in exchange.turns] for exchange in exchanges(vault, "claude-code")] == [
        ["/fix the basket total", "Fixed."],
        ["And the tax?", "That too."],
    ]
    assert forked.sent.count(CLOSING) == 1
