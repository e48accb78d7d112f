import asyncio
import os
import re
from pathlib import Path

import lancedb
import pytest

from nightclerk.brain.base.subprocesses import free_port
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import stream
from nightclerk.brain.vault.changes import blobs
from nightclerk.brain.vault.changes.draft import Draft
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import BadInput, Conflict, NotFound, Unavailable
from nightclerk.workers.client.connection import connect
from nightclerk.workers.local.programs import ensure_program
from nightclerk.workers.local.server import LocalTemporal
from nightclerk.workflows.policy import queue_name
from tests.support.conversations import play, talk

pytestmark = pytest.mark.usefixtures("temporal", "keywords_only")


def places_holding(vault, word):
    """Every file, file name, old version, undo image and index row in which `word` can still be read."""
    store, needle = vault.store, word.lower().encode()
    held = {entry.path: store.read(entry.path) for entry in store.walk(hidden=True)}
    held |= {f"{path}@{version}": store.read_version(path, version) for path, version in store.old_versions()}
    held |= {f"image {name}": data for name, _, data in blobs.everything(store)}
    held |= {str(path): path.read_bytes() for path in Path(vault.identity).rglob("*") if path.is_file()}
    for table in Path(vault.identity).rglob("*.lance"):
        if table.is_dir():
            held[f"rows of {table}"] = str(
                lancedb.connect(table.parent).open_table(table.stem).to_arrow().to_pylist()
            ).encode()
    return [place for place, data in held.items() if needle in os.fsencode(place).lower() + data.lower()]


@pytest.fixture(params=["folder", "s3"])
def anywhere(request):
    return request.getfixturevalue("vault" if request.param == "folder" else "s3_vault")


def test_a_filed_secret_goes_from_everywhere_and_the_rest_still_works(anywhere):
    brain = Brain(anywhere, agent="scout")
    kept = brain.capture("The staging database runs on port 6543.", project="staging")
    brain.capture("We decided to repaint the office in spring.", project="office", run="r1")
    secrets = {
        "zq7-Walrus-91x": brain.capture(
            "The staging database login is zq7-Walrus-91x for now.", project="staging"
        ),
        "marzipan": brain.capture("Marzipan is the alarm company's safe word.", project="office", run="r1"),
    }
    brain.route()
    brain.capture("The staging database is backed up at 02:00 every night.", project="staging")
    brain.route()
    brain.search("staging login")
    brain = Brain(anywhere)

    for word, secret in secrets.items():
        holding = places_holding(anywhere, word)
        shown = brain.forget(secret.id)
        assert word.lower() in shown.text.lower()
        assert {item.path.split("/")[0] for item in shown.files} >= {"Stream", "Notes"}
        assert places_holding(anywhere, word) == holding != []

        done = brain.forget(secret.id, apply=True)

        assert places_holding(anywhere, word) == []
        assert brain.search(word).hits == []
        assert any("Backups" in place for place in done.out_of_reach)

    assert brain.capture(
        "Marzipan is the alarm company's safe word.", agent="scout", run="r1", project="office"
    ).duplicate
    assert stream.find(anywhere, kept.id)
    assert "6543" in brain.search("staging database port").hits[0].text
    assert [check for check in brain.doctor(deep=True).checks if check.status == "problem"] == []
    assert brain.route().captures == []
    assert places_holding(anywhere, "marzipan") == []
    changes = brain.history().changes
    with pytest.raises(BadInput, match="cannot be undone"):
        brain.undo(next(change.id for change in changes if change.reason.startswith("Forget")))
    brain.undo(
        next(change.id for change in changes if any(path.startswith("Inbox/") for path in change.paths))
    )


def test_a_persons_own_words_are_named_and_left(brain, folder, cli):
    (folder / "Notes/Mine.md").write_text("The gate code is 88-Heron-41.\n")
    brain.capture("The gate code is 88-Heron-41.", key="Gate Code")

    assert "Nothing has changed" in cli("forget", "Gate Code").stdout
    assert brain.status().inbox == 1
    assert "Notes/Mine.md" in brain.forget("Gate Code", apply=True).out_of_reach[0]
    assert brain.status().inbox == 0
    assert "88-Heron-41" in (folder / "Notes/Mine.md").read_text()
    with pytest.raises(NotFound):
        brain.forget("never-captured")


def test_an_interrupted_forget_is_finished_by_running_it_again(brain, vault, folder, monkeypatch):
    secret = brain.capture("The vault combination is 31-Otter-77.")
    brain.route()

    def fail(*_):
        raise Unavailable("The disk is full.")

    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(blobs, "discard", fail)
        brain.forget(secret.id, apply=True)
    Brain(Vault.open(str(folder))).forget(secret.id, apply=True)

    assert places_holding(vault, "31-Otter-77") == []


def test_a_change_drafted_before_a_forget_cannot_bring_the_words_back(brain, vault, folder):
    secret = brain.capture("The safe opens with 12-Stoat-34.")
    mine = f"I planned it myself, as [[Stream/2026/2026-03-04#^{secret.id}]] shows.\n"
    (folder / "Notes/Mine.md").write_text(mine)
    night = Draft(vault)
    night.write("Stream/2026/2026-03-04.md", "The safe opens with 12-Stoat-34.")

    brain.forget(secret.id, apply=True)

    assert night.commit(author="night", reason="Copy").status == "stale"
    assert (folder / "Notes/Mine.md").read_text() == mine


def test_undo_does_not_erase_the_only_copy_of_a_filed_capture(brain):
    brain.capture("The safe is behind the painting.")
    brain.route()
    with pytest.raises(Conflict, match="only copy"):
        brain.undo(brain.history("Stream").changes[0].id)


def test_an_exchange_goes_from_its_page_its_title_and_its_rule(brain, vault, folder, tmp_path):
    said = talk(
        "Migrate the Zanzibar ledger to Postgres. From now on, always back up Zanzibar first.",
        "The Zanzibar ledger is migrated to Postgres.",
        "Now rename the invoice columns.",
        "The invoice columns are renamed.",
    )
    play(str(folder), [said], "shop", tmp_path)
    brain.route()
    brain.context(project="shop")
    [page] = (folder / "Conversations").rglob("*.md")
    assert "Zanzibar" in page.name
    page.write_text(page.read_text() + "\nAsk Ilse about the audit.\n")

    done = brain.forget(brain.search("Zanzibar ledger migrated").hits[0].id, apply=True)

    assert places_holding(vault, "zanzibar") == []
    [page] = (folder / "Conversations").rglob("*.md")
    assert "invoice columns are renamed" in page.read_text()
    assert "Ilse" in brain.search("audit").hits[0].text
    assert any("transcript" in line for line in done.out_of_reach)
    assert [check for check in brain.doctor(deep=True).checks if check.status == "problem"] == []


@pytest.mark.parametrize(
    ("where", "typed"),
    [(r"(?<=\]\])$", " The code is also with Ilse."), (r"(?= \[\[)", " The code is also with Ilse.")],
)
def test_words_typed_into_a_filed_line_or_a_stream_entry_stay(brain, vault, folder, where, typed):
    brain.capture("The shed code is 55-Ibis-20.", key="shed")
    brain.route()
    [note], [day] = (list((folder / name).rglob("*.md")) for name in ("Notes", "Stream"))
    note.write_text(re.sub(rf"(?m){where}", typed, note.read_text()))
    day.write_text(day.read_text().replace("\n^shed", "Oil the lock.\n\n^shed"))

    brain.forget("shed", apply=True)

    [note] = (folder / "Notes").rglob("*.md")
    assert f"-{typed}\n" in note.read_text()
    assert "Oil the lock." in day.read_text()
    assert places_holding(vault, "55-Ibis-20") == []


def test_a_tag_goes_too_and_so_do_the_bin_a_moved_page_and_an_earlier_index(brain, folder, tmp_path):
    brain.capture("Ilse is being treated on Mondays.", key="ilse", tags=["dialysis"])
    brain.route()
    brain.search("treated")
    [note], [day] = (list((folder / name).rglob("*.md")) for name in ("Notes", "Stream"))
    assert "dialysis" in str(note)
    (folder / ".trash").mkdir()
    (folder / ".trash" / note.name).write_bytes(note.read_bytes())
    day.rename(folder / "That day.md")
    moved = Vault.open(str(folder.rename(tmp_path / "moved")))

    Brain(moved).forget("ilse", apply=True)

    assert places_holding(moved, "dialysis") == []
    assert places_holding(moved, "treated") == []
    assert not (tmp_path / "moved/Notes/dialysis").exists()


async def test_the_database_of_a_stopped_temporal_loses_the_words_but_no_other_message(
    brain, vault, monkeypatch
):
    monkeypatch.delenv("TEMPORAL_ADDRESS")
    database = Path(vault.state, "temporal.db")
    server = LocalTemporal(
        ensure_program("temporal"), database.with_name("log"), free_port(), database=database
    )
    child = await server.start()
    secret = {"text": "The alarm is 40-Egret-12.", "key": "alarm"}
    try:
        client = await connect(server.address)
        await client.start_workflow(
            "Capture",
            id="capture-scout",
            task_queue=queue_name("vault", vault.id),
            start_signal="capture",
            start_signal_args=[[secret, {"text": "The bins go out on Sunday."}]],
        )
        while not [run async for run in client.list_workflows()]:
            await asyncio.sleep(0.1)
    finally:
        child.stop()
    brain.capture(**secret)
    assert str(database) in places_holding(vault, "40-Egret-12")

    brain.forget("alarm", apply=True)

    assert places_holding(vault, "40-Egret-12") == []
    assert "Sunday" in brain.search("bins").hits[0].text
