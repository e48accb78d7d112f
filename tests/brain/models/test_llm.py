import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel, Field

from nightclerk.brain.models import llm
from nightclerk.brain.vault import Vault
from tests.support.claude import Fail, Say, text_of


class Colour(BaseModel):
    name: str
    brightness: int = Field(le=10)


RED = {"name": "red", "brightness": 5}


def ask(vault, content="A fire engine."):
    return llm.choose(vault).ask(Colour, purpose="test", system="Name a colour.", content=content)


def test_an_answer_is_typed_cached_and_counted(vault, claude):
    claude.will(Fail(529), Say(RED, input_tokens=70, output_tokens=7))
    assert ask(vault) == llm.Reply(Colour(**RED), 77)
    assert llm.spent_today(vault) == 77
    assert "dummy" in claude.headers[0]
    request = claude.requests[-1]
    assert request["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert "brightness" in request["output_config"]["format"]["schema"]["properties"]


@pytest.mark.parametrize(
    ("script", "error"),
    [
        (Say('{"name": "r', "max_tokens"), llm.TooLarge),
        (Say(RED, "model_context_window_exceeded"), llm.TooLarge),
        (Say("", "refusal"), llm.Refused),
        (Say(RED, "schema_enforcement_failed"), llm.SchemaFailed),
        *((Say(RED, reason), llm.Malformed) for reason in ("stop_sequence", "tool_use", "pause_turn")),
        (Fail(429, code="enforced_spend_limit_reached"), llm.Misconfigured),
        (Fail(429, code="contract_spend_limit_reached"), llm.Misconfigured),
        (Fail(400, code="media_processing_failed"), llm.Refused),
        (Say({**RED, "brightness": 11}), llm.Malformed),
        (Say("Red, I think."), llm.Malformed),
        (Fail(413), llm.TooLarge),
        (Fail(400, "prompt is too long"), llm.TooLarge),
        *((Fail(status), llm.Misconfigured) for status in (400, 401, 402, 403, 404)),
        *((Fail(status), llm.ModelUnavailable) for status in (408, 429, 500, 529)),
    ],
)
def test_every_ending_says_what_to_do_next(vault, claude, script, error):
    claude.always(script)
    with pytest.raises(error) as raised:
        ask(vault)
    assert raised.value.tokens == llm.spent_today(vault) == (120 if isinstance(script, Say) else 0)


def test_no_call_is_made_past_the_budget(vault, claude, monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_CLAUDE__TOKEN_BUDGET", "3000")
    claude.always(Say(RED, input_tokens=2500))
    ask(vault)
    with pytest.raises(llm.OverBudget):
        ask(vault)
    assert len(claude.requests) == 1 and claude.requests[0]["max_tokens"] < 3000


def test_a_server_that_is_down_is_a_passing_fault_and_a_missing_key_is_not(vault, claude, monkeypatch):
    claude.stop()
    with pytest.raises(llm.ModelUnavailable, match="could not be reached"):
        ask(vault)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(llm.Misconfigured, match="ANTHROPIC_API_KEY"):
        ask(vault)


def test_calls_side_by_side_do_not_count_on_the_same_tokens(vault, claude, monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_CLAUDE__TOKEN_BUDGET", "8000")
    arrived, go_on, long = threading.Event(), threading.Event(), "red " * 5000
    claude.always(lambda _: (arrived.set(), go_on.wait(20), RED)[-1])
    with ThreadPoolExecutor(1) as thread:
        first = thread.submit(ask, vault, long)
        arrived.wait(20)
        with pytest.raises(llm.OverBudget):
            ask(vault, long)
        go_on.set()
    assert llm.spent_today(vault) == first.result().tokens


def test_a_call_that_times_out_is_made_once_and_counted(vault, claude, monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_CLAUDE__TIMEOUT_SECONDS", "1")
    go_on = threading.Event()
    claude.always(lambda _: (go_on.wait(20), RED)[-1])
    with pytest.raises(llm.ModelUnavailable, match="timeout_seconds"):
        ask(vault)
    go_on.set()
    assert len(claude.requests) == 1
    assert llm.spent_today(vault) > 0


def test_effort_is_sent_only_when_it_is_set(vault, claude, monkeypatch):
    claude.always(RED)
    ask(vault)
    monkeypatch.setenv("NIGHTCLERK_CLAUDE__EFFORT", "low")
    ask(Vault.open(vault.location))
    assert [request["output_config"].get("effort") for request in claude.requests] == [None, "low"]


@pytest.fixture
def local(claude, monkeypatch):
    monkeypatch.delenv("NIGHTCLERK_CLAUDE__ENABLED")
    monkeypatch.setenv("NIGHTCLERK_ROUTING__PLANNER", "local")
    return claude


def test_a_local_server_is_shown_the_schema_and_never_the_key(vault, local, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy")
    local.will('Gladly!\n```json\n{"name": "red", "brightness": 5}\n```')
    assert ask(vault).value == Colour(**RED)
    assert '"brightness"' in text_of(local.requests[0])
    assert "dummy" not in local.headers[0]


@pytest.mark.parametrize(("sent", "read"), [(12_000, 5000), (5000, 4096)])
def test_an_answer_to_a_silently_cut_prompt_is_refused(vault, local, sent, read):
    local.will(Say(RED, input_tokens=read))
    with pytest.raises(llm.Misconfigured, match=f"read only {read:,}"):
        ask(vault, "red " * sent)


def test_what_cannot_fit_the_context_is_not_sent(vault, local, monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_CLAUDE__CONTEXT_TOKENS", "8192")
    assert llm.choose(vault).packet_tokens == 4096
    with pytest.raises(llm.TooLarge):
        ask(vault, "red " * 12_000)
    assert local.requests == []


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Makes this Python source the model."""

    def use(source):
        (script := tmp_path / "model.py").write_text(f"import json, sys\n{source}")
        monkeypatch.setenv("NIGHTCLERK_ROUTING__PLANNER", "command")
        monkeypatch.setenv("NIGHTCLERK_ROUTING__COMMAND", f"{sys.executable} -S {script}")

    return use


def test_a_program_is_held_to_the_budget_too(vault, program, monkeypatch):
    program(f"print(json.dumps({RED}))")
    monkeypatch.setenv("NIGHTCLERK_CLAUDE__TOKEN_BUDGET", "5000")
    assert ask(vault, "red " * 3000).tokens > 3000
    with pytest.raises(llm.OverBudget):
        ask(vault, "red " * 3000)


def test_a_program_sees_no_at_sign_and_what_it_copies_has_one_again(vault, program):
    program("""
prompt = sys.stdin.read()
assert "@" not in prompt
print('{"name": %s, "brightness": 1}' % next(line for line in prompt.splitlines() if "private" in line))
""")
    assert ask(vault, '"See @private.txt"').value.name == "See @private.txt"


def test_a_program_that_fails_costs_nothing_and_says_why(vault, program):
    program("sys.exit('Please sign in.')")
    with pytest.raises(llm.ModelUnavailable, match="Please sign in"):
        ask(vault)
    assert llm.spent_today(vault) == 0


@pytest.mark.parametrize(
    "text",
    [
        '{"a": "```json {}"}',
        'Use {braces}:\n{\r\n "a": 1}\nDone.',
        '{"type": "result", "result": "```json\\n{\\"a\\": 1}\\n```"}',
    ],
)
def test_json_is_found_in_prose_and_envelopes(text):
    assert list(llm.json_in(text)) == ["a"]


def test_a_part_of_a_cut_answer_does_not_pass_for_the_whole():
    with pytest.raises(llm.Malformed):
        llm.json_in('{\n"notes": [{"path": "A.md"}, {"pa')
