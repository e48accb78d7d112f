import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from random import Random

import pytest

from nightclerk.brain.base.locks import file_lock
from nightclerk.brain.index import embedding_backlog, listing, tables
from nightclerk.brain.search import Index, open_index
from nightclerk.brain.store import FolderStore
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import inbox
from nightclerk.brain.vault.captures.capture_file import render_capture
from nightclerk.brain.vault.captures.intake import make_capture
from nightclerk.brain.vault.changes.draft import Draft
from nightclerk.brain.vault.scope import Scope
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import Unavailable
from tests.support.command import eventually
from tests.support.servers import free_port


def found(index, query):
    return [hit.path for hit in index.search(query).hits]


def index_files(vault):
    return [path for path in Path(vault.state, "index").glob("*.lance/**/*") if path.is_file()]


@pytest.mark.parametrize("warm", [False, True])
def test_search_never_returns_text_that_is_no_longer_in_the_store(vault, folder, write, keywords_only, warm):
    kept = Index(vault)
    index = (lambda: kept) if warm else (lambda: Index(vault))
    note = write("Notes/Birds/Sea.md", "Gannets dive.")
    assert found(index(), "gannets") == found(index(), "dive") == ["Notes/Birds/Sea.md"]

    times = note.stat()
    note.write_text("Puffins dive.")
    os.utime(note, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert (found(index(), "puffins"), found(index(), "gannets")) == (["Notes/Birds/Sea.md"], [])

    (folder / "Notes/Birds").rename(folder / "Notes/Fowl")
    assert found(index(), "puffins") == ["Notes/Fowl/Sea.md"]
    write("Notes/Fowl/Sea.md", "Puffins and terns.")
    write("New/Deep/Er.md", "Terns hover.")
    assert sorted(found(index(), "terns")) == ["New/Deep/Er.md", "Notes/Fowl/Sea.md"]

    (folder / "Notes/Fowl").rename(folder / ".trash")
    shutil.rmtree(folder / "New")
    assert not [card for card in index().notes() if card.kind == "note"]
    assert found(index(), "terns") == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports changes exactly")
def test_a_warm_search_does_not_list_the_folder_and_misses_no_edit(vault, write, keywords_only, monkeypatch):
    index = Index(vault)
    write("Notes/Log.md", "Start.")
    assert found(index, "start") == found(index, "start")
    monkeypatch.setattr(FolderStore, "walk", None)
    monkeypatch.setattr(tables, "_KEPT_FOR_READERS", timedelta(milliseconds=1))
    monkeypatch.setattr(tables, "_REST", 0)
    for number in range(50):
        write("Notes/Log.md", f"Entry E{number}00.")
        assert found(index, f"E{number}00") == ["Notes/Log.md"]
    assert len([path for path in index_files(vault) if path.parent.name == "data"]) < 20


def test_the_listing_equals_the_folder_after_any_moves(tmp_path):
    root, random = tmp_path / "notes", Random(1)
    (root / "a").mkdir(parents=True)
    files = listing.Listing(Vault.open(str(root), adopt=True))

    def somewhere():
        return root.joinpath(*random.choices(["a", "b", "c.md", ".d"], k=random.randint(1, 3)))

    for step in range(1500):
        path, action = somewhere(), random.random()
        with suppress(OSError):
            if action < 0.5:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text("x" * step)
            elif action < 0.85:
                path.rename(somewhere())
            else:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        if random.random() < 0.3:
            files.update()
            assert files.entries == {entry.path: entry for entry in files.vault.store.walk()}


def test_a_drive_that_reports_no_changes_still_serves_no_stale_text(vault, write, keywords_only, monkeypatch):
    monkeypatch.setattr(listing.Watcher, "changed", lambda _: set())
    index = Index(vault)
    write("Notes/A.md", "Gannets dive.")
    assert found(index, "gannets") == found(index, "gannets") == ["Notes/A.md"]
    write("Notes/A.md", "Nothing here.")
    assert found(index, "gannets") == []


def test_a_file_that_cannot_be_read_is_named_and_is_not_a_deleted_file(
    vault, write, keywords_only, monkeypatch
):
    index, read = Index(vault), FolderStore.read
    write("Notes/Cloud.md", "Gannets dive.")
    index.refresh()
    write("Notes/Cloud.md", "Gannets dive.\n")
    os.truncate(write("Notes/Dump.md", ""), 20_000_001)
    write(os.fsdecode(b"Notes/caf\xe9.md"), "Gannets.")

    def placeholder(store, path):
        if path == "Notes/Cloud.md":
            raise Unavailable("Not downloaded.")
        return read(store, path)

    monkeypatch.setattr(FolderStore, "read", placeholder)
    assert [warning.partition(":")[0] for warning in index.refresh().warnings] == [
        "Notes/Cloud.md", "Notes/Dump.md", "Notes/caf?.md",
    ]  # fmt: skip
    assert found(index, "gannets") == ["Notes/Cloud.md"]


def test_an_edit_embeds_only_what_changed(vault, write, endpoint):
    write("Notes/Birds.md", "# Birds\n## Sea\nGannets dive.\n## Land\nWrens hop.\n")
    Index(vault).refresh()
    endpoint.texts.clear()
    write("Notes/Birds.md", "# Birds\n\n## Sea\nGannets dive.\n## Land\nWrens sing.\n")

    report = Index(vault).refresh()

    assert (report.changed, report.embedded, report.without_vectors) == (1, 1, 0)
    assert endpoint.texts == ["Birds · Land\nWrens sing."]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[::-1]]
)
@pytest.mark.parametrize("part", ["data", "_versions"])
def test_a_damaged_index_rebuilds_itself(vault, write, endpoint, damage, part):
    write("Notes/A.md", "Gannets dive.")
    Index(vault).refresh()
    for path in index_files(vault):
        if path.parent.name == part:
            path.write_bytes(damage(path.read_bytes()))

    result = Index(vault).search("gannets")

    assert (result.mode, result.hits[0].path) == ("hybrid", "Notes/A.md")
    assert "rebuilt" in result.notice
    assert Index(vault).refresh().model_dump(include={"changed", "embedded"}) == {"changed": 0, "embedded": 0}


def test_search_answers_while_another_process_holds_the_index(vault, write, keywords_only):
    index, gone = Index(vault), write("Notes/B.md", "Gannets nest.")
    write("Notes/A.md", "Puffins dive.")
    index.refresh()
    write("Notes/A.md", "Gannets dive. [[C]]")
    write("Notes/C.md", "Cliffs.")
    gone.unlink()
    with file_lock(os.path.join(vault.state, "index", "lock"), "testing"):
        assert (found(index, "gannets"), found(index, "puffins")) == (["Notes/A.md"], [])
        assert [card.path for card in index.notes() if card.kind == "note"] == ["Notes/A.md", "Notes/C.md"]
        assert [link.path for link in index.links_of("Notes/C.md").backlinks] == ["Notes/A.md"]
    index.refresh()
    assert Index(vault).refresh().changed == 0
    assert found(Index(vault), "gannets") == ["Notes/A.md"]


def test_damage_that_only_a_search_meets_is_mended_too(vault, write, endpoint):
    write("Notes/A.md", "Gannets dive.")
    Index(vault).refresh()
    for path in index_files(vault):
        if path.parent.name == "data":
            path.write_bytes(path.read_bytes().replace(b'"Notes/A.md"', b'"Notes/A.md]'))

    result = Index(vault).search("gannets")

    assert (result.hits[0].path, result.notice) == (
        "Notes/A.md",
        "The index was damaged, and has been rebuilt.",
    )


def test_the_vectors_of_earlier_drafts_crowd_out_no_section(vault, write, endpoint):
    write("Notes/Sea.md", "Gannets dive off the northern cliffs in summer.")
    draft = write("Notes/Draft.md", "".join(f"## Birds\nGannets dive {'!' * n}\n" for n in range(1, 60)))
    index = Index(vault)
    index.refresh()
    draft.unlink()

    with index.query(Scope(kinds=("note",))) as reader:
        nearest = reader.by_vector(reader.embedder.embed_query("draft birds gannets dive"), 3)

    assert [item.section.path for item in nearest] == ["Notes/Sea.md"]


def test_a_reader_outlasts_the_optimising_of_an_old_table(vault, write, keywords_only, monkeypatch):
    index = Index(vault)
    for name in ("Gannets", "Puffins", "Terns"):
        write(f"Notes/{name}.md", f"{name} dive.")
        index.notes()
    monkeypatch.setattr(tables, "_KEPT_FOR_READERS", timedelta(seconds=1))
    time.sleep(1.5)

    with index.catalogue() as reader:
        Index(vault).refresh()
        assert [item.section.path for item in reader.by_keywords("puffins", 5)] == ["Notes/Puffins.md"]


def test_first_indexing_resumes_after_a_kill_and_keywords_work_meanwhile(
    cli, vault, write, endpoint, monkeypatch
):
    sections = 2 * embedding_backlog._SAVED_AT_ONCE
    for note in range(sections // 8):
        write(f"Notes/N{note}.md", "".join(f"## {n}\nParcel P{note}0{n} has arrived.\n" for n in range(8)))
    stuck, release = threading.Event(), threading.Event()

    def stuck_after_a_while(texts):
        if len(texts) == 32 and len(endpoint.texts) > sections * 2 // 3:
            stuck.set()
            release.wait(60)

    endpoint.answer = stuck_after_a_while
    with cli.start("index", stderr=subprocess.PIPE) as process:
        try:
            assert stuck.wait(60)
            early = Index(vault).search("P700")
        finally:
            process.kill()
            release.set()
        assert b"Embedding sections" in process.stderr.read()
    endpoint.answer = None

    assert early.hits[0].path == "Notes/N7.md"
    assert "by keyword only until" in early.notice
    report = Index(vault).refresh()
    assert (report.changed, report.without_vectors) == (0, 0)
    assert 0 < report.embedded <= sections // 2


def test_purge_leaves_no_trace_of_removed_text(vault, write, endpoint):
    index = Index(vault)
    for number in range(30):
        write(f"Notes/N{number}.md", f"Parcel {number}.")
    secret = write("Notes/Key hunter2xyzzy.md", "The password is hunter2xyzzy.")
    index.refresh()
    (vector,) = index.vectors(index.sections(paths=["Notes/Key hunter2xyzzy.md"]))

    def traces():
        stored = [path.read_bytes() for path in index_files(vault)]
        return [
            any(trace in data for data in stored)
            for trace in (b"hunter2xyzzy", vector[:8].astype("f2").tobytes())
        ]

    secret.unlink()
    index.refresh()
    assert traces() == [True, True]
    index.purge()
    assert traces() == [False, False]
    assert Index(vault).refresh().model_dump(include={"changed", "embedded"}) == {"changed": 0, "embedded": 0}


def test_the_watching_thread_embeds_new_notes_unasked(vault, write, endpoint):
    stop = threading.Event()
    thread = threading.Thread(target=Index(vault).watch, args=(stop,))
    thread.start()
    try:
        write("Notes/A.md", "Gannets dive.")
        eventually(lambda: any("Gannets dive." in text for text in endpoint.texts))
    finally:
        stop.set()
        thread.join()


def test_a_bucket_shows_commits_captures_and_its_outbox(s3_vault, keywords_only, monkeypatch):
    monkeypatch.setattr(listing, "_ONE_REQUEST", 1)  # As for a bucket too large to list each time.
    index = open_index(s3_vault)
    assert found(index, "gannets") == []
    walk = type(s3_vault.store).walk

    def only_the_inbox(store, folder=""):
        assert folder == "Inbox" or folder.startswith(".nightclerk/")
        return walk(store, folder)

    monkeypatch.setattr(type(s3_vault.store), "walk", only_the_inbox)
    draft = Draft(s3_vault)
    draft.write("Notes/Sea.md", "Gannets dive.\n")
    draft.commit(author="test", reason="A note")
    sent = Brain(s3_vault).capture("Gannets nest on cliffs.").path
    waiting = make_capture({"text": "Gannets are white.", "key": "late"}, s3_vault.now())
    inbox.outbox(s3_vault).create("late.md", render_capture(waiting))

    expected = sorted([sent, "Inbox/late.md", "Notes/Sea.md"])
    assert sorted(found(index, "gannets")) == expected
    inbox.empty_outbox(s3_vault)
    assert sorted(found(Index(Vault.open(s3_vault.location)), "gannets")) == expected
    monkeypatch.setattr(type(s3_vault.store), "walk", walk)
    s3_vault.store.discard("Notes/Sea.md")
    assert "Notes/Sea.md" not in found(index, "gannets")


def test_the_outbox_is_searched_while_the_bucket_is_down(s3_vault, keywords_only, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{free_port()}")
    receipt = Brain(s3_vault.location).capture("Gannets are white.")

    result = Brain(s3_vault.location).search("gannets")

    assert [hit.path for hit in result.hits] == [receipt.path]
    assert "outbox" in result.notice
    with pytest.raises(Unavailable):
        Brain(s3_vault.location).search("puffins")


def test_the_index_of_another_release_is_replaced(vault, write, endpoint):
    write("Notes/Sea.md", "Gannets dive.")
    old = [Path(vault.state, "index", f"{table}-earlier.lance") for table in ("sections", "vectors")]
    for table in old:
        table.mkdir(parents=True)

    assert Index(vault).refresh().without_vectors == 0
    assert [table for table in old if table.exists()] == []
