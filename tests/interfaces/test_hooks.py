import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from nightclerk.brain.vault.captures import inbox
from nightclerk.brain.vault.captures.exchange import parse_exchange
from nightclerk.interfaces import hooks
from nightclerk.interfaces.hooks.clients import CLIENTS, parse_call
from tests.support.agents import put

pytestmark = pytest.mark.usefixtures("keywords_only")

DECISION = "We decided to keep invoices in Postgres, because finance needs joins."
FIX = "The root cause was a stale DNS cache in the worker."


def row(speaker, content, **fields):
    fields = {"type": speaker, "timestamp": "2024-03-04T09:30:00.123Z", **fields}
    return json.dumps({**fields, "message": {"role": speaker, "content": content}}) + "\n"


def texts(vault):
    return sorted(
        turn.text for item in inbox.waiting(vault) for turn in parse_exchange(item.capture.text).turns
    )


def context(vault, event, client="claude-code", **fields):
    """What a hook adds to the conversation."""
    call = parse_call(client, json.dumps({"session_id": "s", **fields}))
    reply = hooks.handle(event, call, vault.location, None)
    return reply and json.loads(reply)["hookSpecificOutput"]["additionalContext"]


@pytest.fixture
def transcript(tmp_path):
    return tmp_path / "transcript.jsonl"


@pytest.fixture
def stop(vault, transcript):
    """The stop hook without a process of its own."""
    transcript.touch()

    def run(**fields):
        payload = {"session_id": "s", "transcript_path": str(transcript), **fields}
        assert (
            hooks.handle("stop", parse_call("claude-code", json.dumps(payload)), vault.location, None) == ""
        )
        return texts(vault)

    return run


@pytest.mark.parametrize("client", CLIENTS)
def test_start_gives_the_brief_in_the_clients_shape_and_under_its_cap(client, cli, brain, folder):
    put(folder / "State/Rules.md", "- Never deploy on Fridays.\n" + '- 规则 and "more" words\n' * 9000)
    payload = json.dumps({"session_id": "s", "source": "compact"})

    reply = json.loads(cli("hook", "start", "--client", client, input=payload).stdout)

    brief = brain.context().text
    nested = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": brief}}
    assert reply == ({"additional_context": brief} if client == "cursor" else nested)
    assert "Never deploy on Fridays" in brief and len(brief) <= 8000


@pytest.mark.parametrize(
    ("client", "payload", "expected"),
    [
        ("claude-code", {"transcript_path": None, "last_assistant_message": FIX}, [FIX]),
        ("codex", {"turn_id": "1", "last_assistant_message": FIX, "stop_hook_active": True}, [FIX]),
        (
            "gemini",
            {"prompt": DECISION, "prompt_response": f"{FIX}  sta le DNS cache in the worker."},
            [FIX, DECISION],
        ),
        (
            "cursor",
            {"conversation_id": "c", "workspace_roots": [], "user_email": "a@b.c", "text": FIX},
            [FIX],
        ),
    ],
)
def test_each_clients_turn_is_captured_once_in_silence(client, payload, expected, cli, vault, folder):
    for event in ("stop", "end"):
        done = cli("hook", event, "--client", client, input=json.dumps({"session_id": "s", **payload}))
        assert done.stdout == done.stderr == ""

    assert texts(vault) == expected
    assert {item.capture.agent for item in inbox.waiting(vault)} == {client}
    assert not any("a@b.c" in path.read_text() for path in folder.glob("Inbox/*"))


@pytest.mark.parametrize(
    ("arguments", "payload"),
    [
        (["stop"], ""),
        (["stop"], "{broken"),
        (["end", "--client", "codex"], b"\xff\x00[1]"),
        (["stop"], '{"transcript_path": 3, "cwd": {}, "prompt": [], "workspace_roots": [1]}'),
        (["stop", "--client", "emacs"], "{}"),
        (["stop", "--unknown", "--json"], "{}"),
        (["stop", "--vault", "nowhere"], "{}"),
        (["prompt"], "{broken"),
        (["prompt", "--vault", "nowhere"], '{"prompt": "Why?"}'),
        (["finish"], "{}"),
        ([], ""),
    ],
)
def test_a_hook_exits_0_and_prints_nothing_whatever_it_is_given(arguments, payload, cli):
    assert cli("hook", *arguments, input=payload).stdout == ""


def test_a_hooks_failure_shows_in_the_next_brief_and_then_no_more(cli):
    cli("hook", "stop", input="{broken")

    assert "The stop hook failed" in cli("context").stdout
    assert "The stop hook failed" in cli("hook", "start", input="{also broken").stdout
    assert "failed" not in cli("hook", "start").stdout


def test_a_vault_that_was_away_says_so_then_and_afterwards(cli, folder):
    away = folder.rename(folder.with_name("away"))
    cli("hook", "stop", input=json.dumps({"last_assistant_message": FIX}))

    assert (
        "There is no vault"
        in json.loads(cli("hook", "start").stdout)["hookSpecificOutput"]["additionalContext"]
    )
    away.rename(folder)
    assert "may not have been captured" in cli("context").stdout


def test_hooks_that_fire_together_capture_once(cli, vault, transcript):
    transcript.write_text(row("user", DECISION) + row("assistant", FIX))
    payload = json.dumps({"session_id": "s", "transcript_path": str(transcript)})

    with ThreadPoolExecutor(4) as threads:
        assert not any(threads.map(lambda _: cli("hook", "stop", input=payload).stderr, range(4)))

    assert texts(vault) == [FIX, DECISION]


def test_a_transcript_in_an_unknown_shape_is_reported(cli, transcript):
    transcript.write_text((json.dumps({"kind": "human", "words": DECISION}) + "\n") * 5)

    cli("hook", "stop", input=json.dumps({"transcript_path": str(transcript)}))

    assert "its format may have changed" in cli("context").stdout


def test_a_missing_transcript_is_a_failure_only_after_a_turn(cli, transcript):
    payload = json.dumps({"transcript_path": str(transcript)})

    assert cli("hook", "end", input=payload).stderr == ""
    assert "There is no transcript" in cli("hook", "stop", input=payload).stderr


def test_keys_are_masked_before_anything_is_written(stop, transcript, tmp_path):
    keys = ["sk-ant-api03-" + "Ab1" * 12, "ghp_" + "x9" * 18, "hunter2hunter", "nck_" + "Zz9" * 14]
    said = f"Always use {keys[0]} and {keys[1]}. The password for admin is {keys[2]}. Always {keys[3]}."
    transcript.write_text(row("user", said))

    [kept] = stop()

    assert kept.count("[masked]") == 4 and not any(key in kept for key in keys)


@pytest.mark.parametrize("way", ["file", "name", "folder", "variable"])
def test_a_project_can_opt_out(way, cli, vault, folder, tmp_path):
    put(tmp_path / "secret/.git/HEAD", "")
    if way == "file":
        put(tmp_path / "secret/.nightclerk-ignore", "")
    listed = {"name": ["secret"], "folder": [str(tmp_path / "secret")]}.get(way, [])
    with open(folder / "nightclerk.toml", "a") as file:
        file.write(f"[agents]\nignore_projects = {json.dumps(listed)}\n")
    env = {"NIGHTCLERK_NO_HOOKS": "1"} if way == "variable" else {}

    cli("hook", "stop", input=json.dumps({"cwd": str(tmp_path / "secret/src"), "prompt": DECISION}), env=env)
    cli("hook", "stop", input=json.dumps({"cwd": str(tmp_path), "last_assistant_message": FIX}))

    assert texts(vault) == [FIX]


def test_cursor_running_claude_codes_hooks_too_gets_one_brief_and_one_capture(cli, vault):
    payload = {"conversation_id": "c", "cursor_version": "2.4", "prompt": DECISION}
    submit = json.dumps({**payload, "hook_event_name": "beforeSubmitPrompt"})

    briefs = [cli("hook", "start", "--client", name, input=json.dumps(payload)) for name in CLIENTS[::3]]
    stops = [cli("hook", "stop", "--client", name, input=submit) for name in CLIENTS[::3]]

    assert list(json.loads(briefs[0].stdout)) == ["additional_context"] and briefs[1].stdout == ""
    assert [json.loads(done.stdout) for done in stops] == [{"continue": True}] * 2
    assert texts(vault) == [DECISION]


def test_git_is_committed_only_when_asked_and_dirty_and_never_pushed(
    stop, folder, tmp_path, monkeypatch, brain
):
    def git(*arguments, where=folder):
        return subprocess.run(["git", "-C", where, *arguments], capture_output=True, text=True).stdout.strip()

    git("init", "--bare", "remote", where=tmp_path)
    git("init")
    git("remote", "add", "origin", tmp_path / "remote")
    stop(prompt=DECISION)
    assert git("rev-list", "--all") == ""

    monkeypatch.setenv("NIGHTCLERK_AGENTS__GIT_COMMIT", "true")
    stop()
    stop()
    assert git("rev-list", "--all", "--count") == "1" and git("status", "--porcelain") == ""
    assert "Inbox/" in git("ls-files") and ".nightclerk/home" not in git("ls-files")
    assert git("rev-list", "--all", where=tmp_path / "remote") == ""

    put(folder / ".git/MERGE_HEAD", git("rev-parse", "HEAD"))
    stop(last_assistant_message=FIX)
    assert git("rev-list", "--all", "--count") == "1" and "a merge or rebase" in brain.context().text


def test_a_brief_in_russian_fits_codexs_cap_in_bytes(vault, folder):
    rules = (f"- Правило {n}: никогда не выкладывать сборку без проверки на стенде.\n" for n in range(200))
    put(folder / "State/Rules.md", "".join(rules))

    assert 8000 < len(context(vault, "start", "codex").encode()) < 10_000


def test_a_resumed_conversation_gets_only_the_rules_that_it_lacks(vault, folder, transcript):
    payload = {"source": "resume", "transcript_path": str(transcript)}
    rules = put(folder / "State/Rules.md", '- Quote "prices" in euros.\n')
    transcript.write_text(row("user", DECISION))
    brief = context(vault, "start", **payload)
    assert "in euros" in brief

    transcript.write_text(json.dumps({"type": "attachment", "attachment": {"content": [brief]}}) + "\n")
    assert context(vault, "start", **payload) == ""

    put(rules, rules.read_text() + "- Round half to even.\n")
    assert [line for line in context(vault, "start", **payload).split("\n") if line[0] == "-"] == [
        "- Round half to even."
    ]


def test_after_gemini_is_cleared_its_next_prompt_brings_the_brief_once(vault, folder):
    put(folder / "State/Rules.md", "- Round half to even.\n")

    assert context(vault, "start", "gemini", source="clear") == ""
    assert "half to even" in context(vault, "prompt", "gemini", prompt="hello")
    assert context(vault, "prompt", "gemini", prompt="hello") == ""


def test_a_prompt_that_a_machine_wrote_gets_no_recall(vault, brain):
    brain.capture_many({"text": text} for text in [DECISION, *(f"Shelf {n} is full." for n in range(40))])
    asked = "Why do we keep invoices in Postgres?"

    assert context(vault, "prompt", prompt=f"<task-notification>{asked}</task-notification>") == ""
    assert "finance needs joins" in context(vault, "prompt", prompt=asked)


@pytest.mark.parametrize("client", ["codex", "cursor"])
def test_a_prompt_and_a_reply_that_are_sent_apart_are_one_exchange(client, vault):
    context(vault, "prompt", client, prompt=DECISION, turn_id="1")
    context(vault, "stop", client, last_assistant_message=FIX, turn_id="1")

    first, later = (item.capture for item in inbox.waiting(vault))
    assert texts(vault) == [FIX, DECISION]
    assert later.continues == first.id


def test_a_reply_never_joins_the_exchange_before_its_own_prompt(stop, transcript):
    transcript.write_text(row("user", DECISION, promptId="first"))
    assert stop(prompt_id="second", last_assistant_message=FIX) == [DECISION]

    with open(transcript, "a") as file:
        file.write(row("user", "And the outage?", promptId="second"))
    assert stop(prompt_id="second", last_assistant_message=FIX) == ["And the outage?", FIX, DECISION]
