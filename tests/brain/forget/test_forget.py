import os
from pathlib import Path

import lancedb
import pytest

from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import stream
from nightclerk.brain.vault.changes import blobs
from nightclerk.brain.vault.changes.draft import Draft
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import BadInput, Conflict, NotFound, Unavailable

pytestmark = pytest.mark.usefixtures("temporal", "keywords_only")


def places_holding(vault, word):
    """Every file, file name, old version, undo image and index row in which `word` can still be read."""
    store, needle = vault.store, word.lower().encode()
    held = {entry.path: store.read(entry.path) for entry in store.walk(hidden=True)}
    held |= {f"{path}@{version}": store.read_version(path, version) for path, version in store.old_versions()}
    held |= {f"image {name}": data for name, _, data in blobs.everything(store)}
    held |= {str(path): path.read_bytes() for path in Path(vault.state).rglob("*") if path.is_file()}
    for table in Path(vault.state).rglob("*.lance"):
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

        assert places_holding(anywhere, word) == [] and brain.search(word).hits == []
        assert any("Temporal" in place for place in done.out_of_reach)

    assert brain.capture("Marzipan is the alarm company's safe word.", agent="scout", run="r1").duplicate
    assert stream.find(anywhere, kept.id) and "6543" in brain.search("staging database port").hits[0].text
    assert [check for check in brain.doctor(deep=True).checks if check.status == "problem"] == []
    assert brain.route().captures == [] and places_holding(anywhere, "marzipan") == []
    changes = brain.history().changes
    with pytest.raises(BadInput, match="cannot be undone"):
        brain.undo(next(change.id for change in changes if change.reason.startswith("Forget")))
    brain.undo(
        next(change.id for change in changes if any(path.startswith("Inbox/") for path in change.paths))
    )


def test_a_persons_own_words_are_named_and_left(brain, folder, cli):
    (folder / "Notes/Mine.md").write_text("The gate code is 88-Heron-41.\n")
    brain.capture("The gate code is 88-Heron-41.", key="Gate Code")

    assert "Nothing has changed" in cli("forget", "Gate Code").stdout and brain.status().inbox == 1
    assert "Notes/Mine.md" in brain.forget("Gate Code", apply=True).out_of_reach[0]
    assert brain.status().inbox == 0 and "88-Heron-41" in (folder / "Notes/Mine.md").read_text()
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
