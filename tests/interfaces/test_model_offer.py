import pytest

from nightclerk.brain.models import llm
from nightclerk.brain.vault import Vault
from nightclerk.interfaces.connect.model_offer import offer_model


def chosen(vault):
    return (model := llm.choose(Vault.open(vault.location))) and model.kind


def test_with_no_terminal_nothing_is_agreed_and_the_one_step_is_printed(cli, vault):
    said = cli("connect", "codex", input="y\n").stdout
    assert "OpenAI" in said
    assert said.rstrip().endswith("nightclerk connect codex --model")
    assert chosen(vault) is None

    cli("connect", "codex", "--model", "--dry-run")
    assert chosen(vault) is None

    cli("connect", "codex", "--model")
    assert chosen(vault) == "codex"


@pytest.mark.parametrize(("answer", "expected"), [(True, "gemini"), (False, None)])
def test_the_person_is_told_where_their_words_go_and_decides(vault, answer, expected):
    shown = []
    offer_model(vault, "gemini", agreed=False, ask=lambda terms: shown.append(terms) or answer)
    assert "Google" in shown[0]
    assert chosen(vault) == expected


def test_agreeing_keeps_the_other_settings_and_agrees_to_no_other(vault, folder):
    settings = folder / "nightclerk.toml"
    theirs = '\n[routing]\n# Mine\ncommand = "sh planted.sh"\n'
    settings.write_text(settings.read_text() + theirs)

    notices = offer_model(vault, "claude-code", agreed=True, ask=None)

    assert theirs in settings.read_text()
    assert "has not agreed to the vault's routing.command" in notices[-1]
    assert chosen(vault) is None


def test_a_vault_that_has_a_model_is_offered_none(vault, claude):
    assert offer_model(vault, "codex", agreed=False, ask=None) == []


def test_a_program_that_is_missing_is_not_said_to_be_the_model(vault, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    *_, done, obstacle = offer_model(vault, "codex", agreed=True, ask=None)

    assert "cannot be used yet" in done
    assert "was not found" in obstacle
