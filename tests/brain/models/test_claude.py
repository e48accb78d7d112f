import pytest
from pydantic import BaseModel, Field

from nightclerk.brain.models import llm
from tests.support.claude import Fail, Say


class Colour(BaseModel):
    name: str
    brightness: int = Field(le=10)


RED = {"name": "red", "brightness": 5}


def ask(vault):
    return llm.Claude.for_vault(vault).ask(
        Colour, purpose="test", system="Name a colour.", content="A fire engine."
    )


def test_an_answer_is_typed_cached_and_counted(vault, claude):
    claude.will(Fail(529), Say(RED, input_tokens=70, output_tokens=7))
    assert ask(vault) == llm.Reply(Colour(**RED), 77)
    assert llm.spent_today(vault) == 77
    request = claude.requests[-1]
    assert request["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert "brightness" in request["output_config"]["format"]["schema"]["properties"]


@pytest.mark.parametrize(
    ("script", "error"),
    [
        (Say('{"name": "r', "max_tokens"), llm.TooLarge),
        (Say(RED, "model_context_window_exceeded"), llm.TooLarge),
        (Say("", "refusal"), llm.Refused),
        *(
            (Say(RED, reason), llm.Malformed)
            for reason in ("schema_enforcement_failed", "stop_sequence", "tool_use", "pause_turn")
        ),
        (Say({**RED, "brightness": 11}), llm.Malformed),
        (Say("Red, I think."), llm.Malformed),
        (Fail(413), llm.TooLarge),
        (Fail(400, "prompt is too long"), llm.TooLarge),
        *((Fail(status), llm.KeyRejected) for status in (400, 401, 402, 403, 404)),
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
    with pytest.raises(llm.KeyRejected, match="ANTHROPIC_API_KEY"):
        ask(vault)
