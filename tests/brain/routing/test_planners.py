"""Claude behind the real SDK, and a command of the user's."""

import json
import re
import sys

import psutil
import pytest

from nightclerk.brain.vault import health
from nightclerk.brain.vault.captures import inbox
from nightclerk.schemas.errors import BadInput
from tests.support.claude import Fail, Say, text_of
from tests.support.command import eventually
from tests.support.nights import current, outcomes, plan_of, run_night

NOTE = "Notes/shop/Facts.md"


def shown(request):
    return [json.loads(line) for line in text_of(request).splitlines() if line.startswith('{"id": ')]


def file_everything(request):
    entries = ((item["id"], {"do": "add", "note": NOTE, "quote": item["text"]}) for item in shown(request))
    return plan_of(*entries, notes=[NOTE])


def test_a_key_in_the_environment_does_not_turn_claude_on(brain, vault, claude, monkeypatch):
    monkeypatch.delenv("NIGHTCLERK_CLAUDE__ENABLED")
    brain.capture("The cache holds 9 pages.")
    with pytest.raises(BadInput, match="enabled = true"):
        brain.route(planner="claude")
    assert run_night(vault).captures[0].outcome == "filed" and not claude.requests


def test_claude_repairs_what_was_refused_and_the_report_gives_the_tokens(brain, vault, claude):
    brain.capture("The cache holds 9 pages.", key="a")
    brain.capture("The queue holds 7 jobs.", key="b")
    wrong = {
        "do": "add",
        "note": NOTE,
        "quote": "The queue holds 7 jobs.",
        "text": "The queue holds 70 jobs.",
    }
    right = {"do": "add", "note": NOTE, "quote": "The cache holds 9 pages."}
    claude.will(plan_of(("a", right), ("b", wrong), notes=[NOTE]), plan_of(("b", wrong | {"text": ""})))

    routed = run_night(vault)

    assert current(vault, NOTE) == ["The cache holds 9 pages.", "The queue holds 7 jobs."]
    assert "captures[1].changes[0].text: What it cites never mentions 70" in text_of(claude.requests[1])
    assert all("cache_control" in block for block in claude.requests[0]["system"])
    assert routed.tokens == 240 and "240 tokens" in vault.text(routed.report)


@pytest.mark.parametrize("trouble", [Fail(529), Fail(401), Say("not JSON")], ids=["down", "key", "nonsense"])
def test_when_claude_fails_the_captures_wait_and_everyone_is_told(brain, vault, claude, trouble):
    brain.capture("The cache holds 9 pages.", key="a")
    claude.always(trouble)

    routed = run_night(vault)

    assert outcomes(routed) == {"a": "waiting"} and len(inbox.waiting(vault)) == 1
    assert routed.failure in vault.text(routed.report) and routed.failure in health.overdue(vault)[0]
    claude.always(file_everything)
    assert outcomes(run_night(vault)) == {"a": "filed"} and not health.overdue(vault)


def test_a_large_day_is_split_by_project_and_the_budget_leaves_the_rest_waiting(
    brain, vault, claude, monkeypatch
):
    monkeypatch.setenv("NIGHTCLERK_CLAUDE__TOKEN_BUDGET", "50000")
    for number in range(70):
        brain.capture(f"Part {number} is here.", project=("shop", "site")[number % 2])
    claude.always(lambda r: Say(plan_of(*((item["id"],) for item in shown(r))), input_tokens=49_000))

    routed = run_night(vault)

    assert [{item["project"] for item in shown(request)} for request in claude.requests] == [{"shop"}]
    assert (
        len(inbox.waiting(vault)) == 35 and not routed.failure and "token_budget" in vault.text(routed.report)
    )


def use_command(monkeypatch, tmp_path, script):
    (path := tmp_path / "planner.py").write_text(script)
    monkeypatch.setenv("NIGHTCLERK_ROUTING__PLANNER", "command")
    monkeypatch.setenv("NIGHTCLERK_ROUTING__COMMAND", f"{sys.executable} {path}")


def test_a_command_reads_the_packet_with_its_hooks_switched_off(brain, vault, monkeypatch, tmp_path):
    brain.capture("The cache holds 9 pages.", key="a")
    plan = plan_of(("a", {"do": "add", "note": NOTE, "quote": "The cache holds 9 pages."}), notes=[NOTE])
    script = f"""import os, sys
assert os.environ["NIGHTCLERK_NO_HOOKS"] == "1" and "The cache holds 9 pages." in sys.stdin.read()
print({json.dumps({"result": "Here it is: " + json.dumps(plan)})!r})"""
    use_command(monkeypatch, tmp_path, script)
    assert outcomes(run_night(vault)) == {"a": "filed"}


def test_a_command_that_hangs_is_ended_with_its_children(brain, vault, monkeypatch, tmp_path):
    brain.capture("The cache holds 9 pages.", key="a")
    (path := tmp_path / "planner.sh").write_text(f"sleep 600 &\necho $! > {tmp_path}/pid\nwait\n")
    monkeypatch.setenv("NIGHTCLERK_ROUTING__COMMAND", f"sh {path}")
    monkeypatch.setenv("NIGHTCLERK_ROUTING__COMMAND_TIMEOUT_SECONDS", "2")

    routed = run_night(vault, planner="command")

    assert outcomes(routed) == {"a": "waiting"} and re.search("no answer in 2 seconds", routed.failure)
    child = int((tmp_path / "pid").read_text())
    eventually(
        lambda: child not in [p.pid for p in psutil.process_iter(["status"]) if p.info["status"] != "zombie"]
    )
