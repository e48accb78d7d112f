"""Past conversations become the exchanges that the hooks store, in their own projects."""

import json
import os
import shutil
import time
from datetime import date, datetime
from pathlib import Path

import pytest

from nightclerk.brain.routing import backlog
from nightclerk.brain.vault import Vault, health
from nightclerk.brain.vault.captures import inbox, stream
from nightclerk.brain.vault.captures.exchange import parse_exchange
from nightclerk.brain.vault.projects import project_of
from nightclerk.interfaces import Brain
from tests.support.conversations import as_transcript, play, real_conversations, repository, talk
from tests.support.data import files_in
from tests.support.history import backfill, committed, git, held, save_json
from tests.support.nights import run_night

pytestmark = pytest.mark.usefixtures("keywords_only")

REFUNDS = talk("Why do refunds time out?", "The voucher ledger takes a table lock.", name="refunds")
EXPORT = talk(
    "When does the export run?", "At three, after the backup.", name="export", at="2025-05-06T08:00Z"
)


def streamed(vault):
    found = [entry.capture for page in stream.pages(vault) for entry in stream.read_page(vault, page)]
    return sorted(found, key=lambda capture: (capture.occurred, capture.id))


def lines(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def codex_rollout(name, cwd, remote=None):
    at = "2025-04-01T10:00:00Z"
    meta = {"id": name, "cwd": str(cwd), "git": {"repository_url": remote}}
    said = (("user_message", f"Why is {name} slow?"), ("agent_message", "It has no index."))
    return lines(
        Path.home() / f".codex/sessions/2025/04/01/rollout-{name}.jsonl",
        {"timestamp": at, "type": "session_meta", "payload": meta},
        *({"timestamp": at, "type": "event_msg", "payload": {"type": t, "message": m}} for t, m in said),
    )


def test_real_conversations_give_exactly_what_the_hooks_store(vault, tmp_path):
    Brain(hooked := tmp_path / "hooked").init()
    (tmp_path / "talks").mkdir()
    play(hooked, real_conversations("ytdlpSpout")[:6], "spout", tmp_path / "talks")

    backfill(vault, tmp_path / "talks")

    by_hooks = {item.capture._replace(captured=None) for item in inbox.waiting(Vault.open(str(hooked)))}
    assert by_hooks
    assert {capture._replace(captured=None) for capture in streamed(vault)} == by_hooks


def test_it_is_searched_briefed_and_paged_at_once_under_its_own_date(vault, brain, folder, tmp_path):
    held(REFUNDS, repository(tmp_path, "shop"))

    [read] = backfill(vault, "claude-code")

    assert (read.kind, read.project, read.conversations, read.error) == ("client", "shop", 1, None)
    assert brain.search("voucher ledger").hits[0].date == date(2025, 3, 4)
    assert "table lock" in brain.context(project="shop").text
    assert len(list(folder.glob("Conversations/shop/2025-03-04 *.md"))) == 1
    assert inbox.entries(vault) == []


def test_a_later_run_takes_only_what_is_new_and_leaves_what_the_hooks_stored(vault, folder, tmp_path):
    (talks := tmp_path / "talks").mkdir()
    shop = play(folder, [EXPORT], "shop", talks)
    held(REFUNDS, shop, talks)
    [first] = backfill(vault, talks)
    before = files_in(folder)

    [second] = backfill(vault, talks)
    os.remove(Path(vault.state, "backfill.json"))
    [third] = backfill(vault, talks)

    assert [(read.conversations, read.skipped) for read in (first, second, third)] == [(1, 1), (0, 2), (0, 2)]
    assert files_in(folder) == before
    longer = talk(*(turn["text"] for turn in REFUNDS["turns"]), "And now?", "Fixed.", name="refunds")
    held(longer, shop, talks)
    assert backfill(vault, talks)[0].conversations == 1
    assert len(streamed(vault)) == 2


def test_what_was_forgotten_stays_forgotten(vault, brain, folder, tmp_path):
    path = held(REFUNDS, repository(tmp_path, "shop"))
    backfill(vault, path)
    brain.forget(streamed(vault)[0].id, apply=True)
    os.utime(path)

    backfill(vault, path)
    run_night(vault)

    assert [name for name, data in files_in(folder).items() if b"voucher" in data] == []


def test_an_undone_backfill_can_be_run_again(vault, brain, tmp_path):
    held(REFUNDS, repository(tmp_path, "shop"))
    backfill(vault, "claude-code")
    brain.undo(next(change.id for change in brain.history().changes if change.author == "backfill"))
    assert streamed(vault) == []

    assert backfill(vault, "claude-code")[0].conversations == 1


def test_ignored_projects_stay_out_even_when_their_folder_is_gone(vault, tmp_path, monkeypatch):
    (marked := repository(tmp_path, "marked")).joinpath(".nightclerk-ignore").touch()
    for cwd in (marked, repository(tmp_path, "listed"), "/gone/work/deleted/src"):
        held(REFUNDS, cwd)
    monkeypatch.setenv("NIGHTCLERK_AGENTS__IGNORE_PROJECTS", '["listed", "deleted"]')

    [read] = backfill(vault, "claude-code")

    assert (read.conversations, read.skipped) == (0, 3)


def test_a_folder_that_is_gone_keeps_its_project(vault, tmp_path):
    known = repository(tmp_path / "work", "api")
    git(known, "remote", "add", "origin", "git@example.org:work/api.git")
    project_of(vault, str(repository(tmp_path / "own", "api")), register=True)
    name = project_of(vault, str(known), register=True)
    shutil.rmtree(known)
    places = {
        known / "src": name,
        "/gone/code/shop": "shop",
        "/gone/code/shop/web": "shop",
        "/gone/code/shop/.claude/worktrees/fix": "shop",
        "/gone/other/api": "api (other)",
        r"C:\Users\me\till": "till",
    }
    for cwd, project in places.items():
        held(talk(f"In {project}", "Yes."), cwd)
    codex_rollout("checkout", "/gone/worktrees/ab12/tree", "https://example.org/work/api")

    backfill(vault, "claude-code", "codex")

    said = [(parse_exchange(item.text).turns[0].text, item.project) for item in streamed(vault)]
    expected = [(f"In {project}", project) for project in places.values()]
    assert sorted(said) == sorted([*expected, ("Why is checkout slow?", name)])


def test_a_repository_that_was_moved_is_known_by_its_files(vault, tmp_path):
    shop = repository(tmp_path, "shop")
    (shop / "src").mkdir()
    (shop / "src/basket.py").touch()
    held(EXPORT, shop)
    with open(held(REFUNDS, "/gone/code/shop"), "a") as file:
        file.write(json.dumps({"type": "progress", "file_path": "/gone/code/shop/src/basket.py"}) + "\n")

    assert backfill(vault, "claude-code")[0].project == "shop"


def test_both_of_geminis_formats(vault, tmp_path):
    own = Path.home() / ".gemini/tmp/shop"
    head = {"projectHash": "0", "startTime": "2025-04-01T10:00:00Z"}

    def said(name):
        at = {"timestamp": head["startTime"]}
        return [
            {"id": f"{name}1", "type": "user", "content": [{"text": f"Is {name} fine?"}], **at},
            {"id": f"{name}2", "type": "gemini", "content": "It is.", **at},
        ]

    lines(own / "chats/session-new.jsonl", {"sessionId": "new", **head}, *said("new"))
    save_json(own / "chats/session-old.json", {"sessionId": "old", **head, "messages": said("old")})
    (own / ".project_root").write_text(str(repository(tmp_path, "shop")))

    [read] = backfill(vault, "gemini")

    assert (read.conversations, read.project, read.error) == (2, "shop", None)


def test_project_and_since_choose_among_a_clients_history(vault, tmp_path):
    for conversation, name in ((REFUNDS, "shop"), (EXPORT, "shop"), (EXPORT, "till")):
        held(conversation, repository(tmp_path, name))

    backfill(vault, "claude-code", project="shop", since=date(2025, 4, 1))

    assert [(item.project, item.occurred.month) for item in streamed(vault)] == [("shop", 5)]
    assert backfill(vault, "claude-code")[0].conversations == 2


def test_a_damaged_file_is_named_and_secrets_are_masked(vault, folder, tmp_path):
    key = "ghp_" + "a1B2" * 9
    good = held(talk(f"Use {key} for the mirror.", "Done."), "/gone/code/shop")
    (good.parent / "broken.jsonl").write_bytes(b"\xff\x00 not rows\n")
    lines(good.parent / "titles.jsonl", {"type": "summary", "summary": "Nothing was said"})

    read, missing = backfill(vault, "claude-code", tmp_path / "nowhere")

    assert read.conversations == 1
    assert [line.partition(": ")[0] for line in read.error.splitlines()] == [
        str(good.parent / "broken.jsonl")
    ]
    assert "There is no" in missing.error
    assert not any(key.encode() in data for data in files_in(folder).values())


def test_a_dry_run_counts_and_stores_nothing(brain, folder, tmp_path):
    held(REFUNDS, repository(tmp_path, "shop"))
    before = files_in(folder)

    [read] = brain.backfill("claude-code", dry_run=True).sources

    assert (read.conversations, read.project) == (1, "shop")
    assert read.tokens > 10
    assert files_in(folder) == before


def test_the_night_lifts_rules_and_sums_the_rest_up(vault, brain, tmp_path):
    shop = repository(tmp_path, "shop")
    held(talk("From now on, use pnpm for installs.", "Noted.", name="rule"), shop)
    for number in range(20):
        held(talk(f"Is shelf {number} full?", "It is.", name=f"shelf {number}"), shop)
    backfill(vault, "claude-code")

    routed = run_night(vault)

    report = vault.text(routed.report)
    assert len(routed.captures) == 1
    assert "use pnpm" in brain.context(project="shop").text.partition("## Left off")[0]
    assert "- shop: 21 conversations, on 2025-03-04." in report
    assert "## Conversations" not in report
    assert run_night(vault).captures == []
    assert len(streamed(vault)) == 21


def test_a_model_gets_today_first_and_then_a_share_of_the_newest(vault, brain, tmp_path, monkeypatch):
    from nightclerk.brain.night.backfill_steps import take_up

    for day in range(1, 21):
        held(
            talk(f"Is shelf {day} full?", "It is. " * 150, name=f"{day}", at=f"2025-03-{day:02}T09:00Z"),
            "/a/b/shop",
        )
    backfill(vault, "claude-code")
    today = brain.capture("The till closes at six.", project="shop")
    monkeypatch.setenv("NIGHTCLERK_CLAUDE__TOKEN_BUDGET", "6000")

    take_up(vault := Vault.open(vault.location), "claude")

    drawn = [item.capture.occurred.day for item in inbox.waiting(vault) if item.capture.conversation]
    assert drawn == [17, 18, 19, 20]
    assert backlog.newest_day(vault) == date(2025, 3, 16)
    assert brain.route_brief().captures == [today.id]


def test_your_own_agent_is_handed_the_backlog_and_waiting_is_not_overdue(vault, brain, tmp_path, monkeypatch):
    held(REFUNDS, "/a/b/shop")
    backfill(vault, "claude-code")
    later = time.time() + 5 * 86400
    monkeypatch.setattr(vault, "now", lambda: datetime.fromtimestamp(later, vault.zone))
    assert health.overdue(vault) == []

    brief = brain.route_brief()
    for entry in inbox.entries(vault):
        os.utime(Path(vault.location, entry.path), (later, later))

    assert "table lock" in brief.text
    assert health.overdue(vault) == []
    run_night(vault, plan={"packet": brief.id, "changes": []})
    assert brain.route_brief().captures == []


def test_away_from_the_home_it_waits_in_the_inbox(vault, folder, tmp_path, monkeypatch):
    commit = {
        "at": "2025-01-02T10:00Z",
        "message": "Batch refunds to avoid the ledger lock",
        "files": ["a.py"],
    }
    shop = committed(tmp_path, "shop", [commit])
    (path := tmp_path / "talk.jsonl").write_text(as_transcript(REFUNDS, shop))
    with monkeypatch.context() as laptop:
        laptop.setenv("NIGHTCLERK_STATE", str(tmp_path / "laptop"))
        assert "not the vault's home" in Brain(folder).backfill(shop, path).notice
        assert "Batch refunds" not in Brain(folder).context(project="shop").text

    routed = run_night(vault)

    assert len(routed.captures) == 1
    assert [capture.type for capture in streamed(vault)] == ["commit", "exchange"]
    assert inbox.entries(vault) == []


def test_a_damaged_line_is_counted_and_the_rest_is_read(vault):
    path = held(REFUNDS, "/gone/code/shop")
    path.write_text(path.read_text().replace("\n", '\n{"type": "assis\n', 1))

    [read] = backfill(vault, "claude-code")

    assert read.conversations == 1
    assert read.error == f"{path}: 1 damaged line could not be read. The rest was."
