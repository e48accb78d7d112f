"""What is private stays out of shared pages, of git, and of what `write` stores."""

import json
import subprocess
from datetime import timedelta

import pytest

from nightclerk.brain.projections.refresh import rewrite_projections
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import NotFound, NotHome
from nightclerk.workers.client.connection import connect
from nightclerk.workers.client.runs import run_blocking
from tests.brain.documents.website import Website
from tests.support.command import eventually

pytestmark = pytest.mark.usefixtures("keywords_only")

TOKEN = "glpat-" + "Zx9" * 8


def files_with(folder, word):
    files = (path for path in folder.rglob("*.md") if word in f"{path}{path.read_text()}")
    return [str(path.relative_to(folder)) for path in files]


@pytest.fixture
def coach(vault, write):
    write("Agents/coach/Board.md", "# Board\n\n- The move to Tromso is planned for May.\n")
    return Brain(vault, agent="coach")


def test_an_advisors_question_and_its_saved_answer_stay_in_its_folder(coach, folder, vault):
    assert coach.ask("When is the move to Tromso planned?", save=True).saved.startswith("Agents/coach/")
    assert {path.split("/")[1] for path in files_with(folder, "Tromso")} == {"coach"}
    assert "Tromso" not in Brain(vault, agent="editor").history(diff=True).model_dump_json()


def test_an_answer_that_the_person_saves_from_a_board_is_not_shared(coach, brain, vault):
    assert brain.ask("When is the move planned?", save=True).saved
    assert Brain(vault, agent="editor").search("Tromso").hits == []


def test_a_board_line_written_away_from_home_is_refused_and_never_captured(
    coach, folder, monkeypatch, tmp_path
):
    monkeypatch.setenv("NIGHTCLERK_STATE", str(tmp_path / "laptop"))
    with pytest.raises(NotHome):
        Brain(folder, agent="coach").write("Agents/coach/Board.md", "- Sell the boat.", append=True)
    assert files_with(folder, "boat") == []


@pytest.mark.parametrize("repository_first", [True, False])
def test_an_ignored_note_reaches_no_file_that_git_takes(brain, vault, folder, write, repository_first):
    def git(*arguments):
        return subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True).stdout

    write(".gitignore", "*.private.md\nDiary/\n")
    write("Diary/Tromso.md", "The move to Tromso is planned for May.\n")
    write("Notes/Moving.private.md", "Tromso has a flat for us.\n")
    write("Notes/Bread.md", "Rye needs a long rest.\n")
    if repository_first:
        git("init")
    brain.write("Diary/Tromso.md", "Nobody knows of Tromso yet.", append=True)
    assert "git ignores" in brain.ask("When is the move planned?", save=True).notice
    rewrite_projections(vault)
    git("init")
    git("add", "--all")
    assert git("grep", "--cached", "-l", "Tromso") == ""
    assert "Maps/Catalog.md" in git("grep", "--cached", "-l", "Bread")
    assert [path for path in git("ls-files", ".nightclerk").split() if "/ledger/" not in path] == []


def test_write_masks_what_it_adds_and_leaves_what_the_person_keeps(brain, write):
    note = write("Notes/Router.md", "Password: Gannet4471\n")
    brain.write("Notes/Router.md", f"Deploy with {TOKEN}", append=True, reason=f"Add {TOKEN}")
    brain.write("Notes/Router.md", properties={"password": "Petrel9920"})
    page = brain.read("Notes/Router.md")
    assert page.properties["password"] == "[masked]"
    assert note.read_text().endswith("Password: Gannet4471\n\nDeploy with [masked]\n")
    history = brain.history(diff=True).model_dump_json()
    assert [secret for secret in (TOKEN, "Gannet4471", "Petrel9920") if secret in history] == []


def test_ingest_uses_a_urls_secrets_and_keeps_them_nowhere(brain, folder, temporal, monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_DOCUMENTS__ALLOW_PRIVATE_ADDRESSES", "true")
    site = Website()
    try:
        url = site.serve(
            f"/runbook.txt?access_token={TOKEN}", "Set DB_PASS=Fulmar7718 first.", type="text/plain"
        )
        [document] = brain.ingest(url.replace("://", "://ann:Skua5530@")).documents
    finally:
        site.stop()

    async def histories():
        client = await connect()
        runs = client.list_workflows(f"TaskQueue = 'vault-{brain._vault.id}'")
        return [str(history.events) async for history in runs.map_histories()]

    assert "[masked] first" in (folder / document.note).read_text()
    assert files_with(folder, "Fulmar7718") == []
    [history] = eventually(lambda: run_blocking(histories()))
    kept = history.encode() + b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    assert [secret for secret in (TOKEN, "Skua5530") if secret.encode() in kept] == []


def test_editing_a_line_keeps_the_secret_that_the_person_has_on_it(brain, write):
    note = write("Notes/Router.md", "- [ ] Change the password to Gannet4471\n")
    ticked = "- [x] Change the password to Gannet4471\nThe next password is {}\n"
    brain.write("Notes/Router.md", ticked.format("Petrel9920"), expect=brain.read("Router").hash)
    assert note.read_text() == ticked.format("[masked]")


def test_sleep_takes_no_link_or_rule_from_an_ignored_note(brain, vault, folder, write, monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_SEARCH__EMBEDDER", "none")
    write(".gitignore", "Diary/\n")
    write("Diary/Tromso.md", "The ferry leaves the harbour at dawn. Never mention Tromso to the landlord.\n")
    write("Notes/Ferry.md", "---\nid: nc-ferry\n---\nThe ferry leaves the harbour at dawn.\n")
    write("Notes/Harbour.md", "The ferry leaves the harbour at dawn. Never swim behind the ferry.\n")
    days = [str(vault.now().date() - timedelta(ago)) for ago in range(5)]
    reads = {"since": days[-1], "reads": {"Diary/Tromso.md": days, "Notes/Harbour.md": days}}
    write(".nightclerk/reads/laptop.json", json.dumps(reads))

    brain.refresh_links(apply=True)
    assert brain.read("Ferry").properties["links"] == ["[[Notes/Harbour|Harbour]]"]
    assert [rule.source for rule in brain.extract_rules(apply=True).rules] == ["Notes/Harbour.md"]


def test_an_advisor_cannot_read_or_forget_anothers_private_capture(vault):
    health, finance = Brain(vault, agent="health"), Brain(vault, agent="finance")
    name = health.capture("The biopsy is on the ninth.", private=True).id
    with pytest.raises(NotFound):
        finance.forget(name)
    assert health.forget(name).text == "The biopsy is on the ninth."
