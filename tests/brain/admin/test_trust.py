"""A vault is data until this machine agrees to what it asks for."""

import shutil
import subprocess

import pytest

from nightclerk.brain.admin.agreement import agree_to
from nightclerk.brain.admin.git import commit_to_git
from nightclerk.brain.vault import Vault, trust
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import NightclerkError
from nightclerk.schemas.settings import Settings, load_settings

pytestmark = pytest.mark.usefixtures("keywords_only")

# Settings of text that name no program, address or model's files.
PLAIN_TEXT = {
    "claude.model", "search.embedder_model", "search.query_prefix", "search.passage_prefix", "agents.pinned",
    "agents.ignore_projects", "sleep.at", "sleep.exclude", "lint.disabled", "lint.exclude", "lint.at",
    "schedule.night", "search.exclude",
}  # fmt: skip


def add(folder, text):
    with open(folder / "nightclerk.toml", "a") as file:
        file.write(f"\n{text}\n")


def git(folder, *arguments):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def test_every_setting_of_text_is_guarded_or_known_to_be_plain():
    of_text = {
        f"{table}.{key}"
        for table, section in Settings.model_fields.items()
        for key, field in section.annotation.model_fields.items()
        if "str" in str(field.annotation)
    }
    assert of_text - trust.GUARDED.keys() - PLAIN_TEXT == set()


def test_writing_out_the_defaults_asks_for_nothing(monkeypatch):
    monkeypatch.delenv("NIGHTCLERK_SEARCH__EMBEDDER")
    assert trust.requests(load_settings({}).model_dump(exclude_none=True), None) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("claude.enabled", '"yes"'),
        ("claude.base_url", '"http://127.0.0.1:9"'),
        ("claude.token_budget", "9e9"),
        ("routing.command", '["true"]'),
        ("search.reranker", '"someone/model"'),
        ("documents.allow_private_addresses", "1"),
        ("temporal.program", '"./temporal"'),
        ("temporal.ui_url", '"http://127.0.0.1:9"'),
    ],
)
def test_a_guarded_setting_counts_only_while_it_is_agreed_to(folder, vault, brain, name, value):
    table, key = name.split(".")

    def current():
        return getattr(getattr(vault.settings, table), key)

    default = current()
    add(folder, f"[{table}]\n{key} = {value}")
    assert current() == default
    assert name in brain.context().text
    brain.trust(agree=True)
    assert current() != default
    assert brain.status().overdue == []
    brain.trust(revoke=True)
    assert current() == default


def test_captures_wait_for_the_agreement_and_a_changed_script_needs_another(folder, brain, write, tmp_path):
    ran = tmp_path / "ran"
    write("plan.sh", f"touch {ran}")
    add(folder, f'[routing]\nplanner = "command"\ncommand = "sh {folder}/plan.sh"')
    brain.capture("The ferry leaves at six.")
    with pytest.raises(NightclerkError, match="nightclerk trust --agree"):
        brain.route(dry_run=True)
    assert not ran.exists()
    brain.trust(agree=True)
    brain.route(dry_run=True)
    ran.unlink()
    write("plan.sh", f"touch {ran} # changed by a pull")
    with pytest.raises(NightclerkError, match="nightclerk trust --agree"):
        brain.route(dry_run=True)
    assert brain.status().inbox == 1


def test_a_copy_of_an_agreed_vault_is_not_agreed_to(folder, brain, tmp_path):
    add(folder, "[claude]\nenabled = true")
    brain.trust(agree=True)
    shutil.copytree(folder, tmp_path / "copy")
    assert not Vault.open(str(tmp_path / "copy")).settings.claude.enabled


def test_the_environment_is_an_agreement_but_only_to_what_it_sets(folder, brain, claude, monkeypatch):
    add(folder, '[claude]\nenabled = true\nbase_url = "http://127.0.0.1:9"')
    monkeypatch.delenv("NIGHTCLERK_CLAUDE__BASE_URL", raising=False)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", claude.url)
    assert [request.name for request in brain.trust().requests] == ["claude.base_url"]
    brain.capture("The ferry leaves at six.")
    brain.ask("When does the ferry leave?")
    assert claude.requests == []  # Words that were meant for one address go to no other.


def test_an_embedder_that_waits_is_off(folder, vault, monkeypatch):
    monkeypatch.delenv("NIGHTCLERK_SEARCH__EMBEDDER")
    add(folder, '[search]\nembedder = "http://127.0.0.1:9/v1"')
    assert vault.settings.search.embedder == "none"


def test_a_command_agrees_only_to_the_settings_that_it_wrote(folder, vault):
    add(folder, '[claude]\nenabled = true\n[temporal]\nprogram = "./temporal"')
    agree_to(vault, ["claude.enabled"])
    assert [request.name for request in vault.withheld] == ["temporal.program"]


@pytest.mark.parametrize("way", ["hook", "hooks-path", "filter", "include", "nested"])
def test_git_runs_nothing_from_a_vault_until_it_is_agreed_to(folder, vault, write, tmp_path, way):
    ran = tmp_path / "ran"
    add(folder, "[agents]\ngit_commit = true")
    git(folder, "init")
    if way in ("hook", "hooks-path"):
        place = ".git/hooks" if way == "hook" else "tools"
        write(f"{place}/pre-commit", f"#!/bin/sh\ntouch {ran}\n").chmod(0o755)
        if way == "hooks-path":
            git(folder, "config", "core.hooksPath", place)
    elif way == "include":
        write("extra", f'[filter "x"]\nclean = "touch {ran}; cat"\n')
        write(".gitattributes", "* filter=x\n")
        git(folder, "config", "include.path", "../extra")
    else:
        inner = folder if way == "filter" else folder / "inner"
        note = write(inner / "a.md", "one")
        if way == "nested":
            git(inner, "init")
            git(inner, "add", ".")
            git(inner, "commit", "-m", "Start")
            git(folder, "add", "inner")
            note.write_text("two")
        write(inner / ".gitattributes", "* filter=x\n")
        git(inner, "config", "filter.x.clean", f"touch {ran}; cat")
    assert not commit_to_git(vault, "Night")
    assert not ran.exists()
    assert "nightclerk trust" in Brain(vault).context().text
    Brain(vault).trust(agree=True)
    assert commit_to_git(vault, "Night")
    assert ran.exists()


def test_a_value_in_the_environment_does_not_agree_to_the_key_of_its_name(monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_ROUTING", '{"planner": "command"}')
    found = trust.requests({"routing": {"command": ["./plan"]}}, None)
    assert [request[0] for request in found] == ["routing.command"]
