"""A vault with vector and scalar indexes, and more sections than its sample. The limits are lowered to make one."""

import os
import threading
from pathlib import Path

import lancedb
import pytest

from nightclerk.brain.base.locks import file_lock
from nightclerk.brain.index import stored_rows, sync, tables
from nightclerk.brain.index.shared_vectors import FOLDER
from nightclerk.brain.search import Filters, Index
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.scope import Scope
from nightclerk.interfaces import Brain

QUERIES = ["P700", "parcel arrived", "9fceb02", "Allergie", "cormorrants", "ferry"]


def found(index, query, **options):
    return [hit.path for hit in index.search(query, **options).hits]


def stored_bytes(vault):
    return b"".join(path.read_bytes() for path in Path(vault.state, "index").rglob("*") if path.is_file())


@pytest.fixture
def parcels(write):
    write("Notes/Post/Log.md", "".join(f"## Day {n}\nParcel P{n}00 has arrived.\n" for n in range(300)))
    write(
        "Notes/Sea/O'Neill.md",
        "Cormorants, 9fceb02d0ae598e95dc970b74767f19372d61af8, Erdnussallergie. [[Log]]",
    )
    write(
        "Notes/Sea/Late.md", "One parcel was lost at sea, after a long and stormy night far from any harbour."
    )


def test_a_vault_that_grows_large_answers_as_before(vault, brain, parcels, endpoint, monkeypatch):
    brain.capture("The ferry leaves at nine.", project="boats")
    small = Index(vault)
    small.refresh()
    before = [found(small, query, limit=1) for query in QUERIES]
    monkeypatch.setattr(tables, "INDEXED_FROM", 100)
    monkeypatch.setattr(stored_rows, "SAMPLED", 50)
    large = Index(vault)

    assert large.refresh().model_dump(include={"embedded", "without_vectors"}) == {
        "embedded": 0,
        "without_vectors": 0,
    }
    assert [found(large, query, limit=1) for query in QUERIES] == before
    assert found(large, "parcel", filters=Filters(folder=["notes/sea"]))[0] == "Notes/Sea/Late.md"
    assert not set(before[-1]) & set(found(large, "ferry", project="trains"))
    assert [link.path for link in large.links_of("Notes/Post/Log.md").backlinks] == ["Notes/Sea/O'Neill.md"]
    with large.query(Scope()) as reader:
        assert {name: domain.sections for name, domain in reader.domains().items()} == {"Post": 300, "Sea": 2}


def test_the_vector_index_does_not_gain_a_segment_for_every_edit(
    vault, write, parcels, endpoint, monkeypatch
):
    monkeypatch.setattr(tables, "INDEXED_FROM", 100)
    index = Index(vault)
    for number in range(10):
        write("Notes/Diary.md", f"Entry E{number}00.")
        index.refresh()

    (path,) = Path(vault.state, "index").glob("vectors-*.lance")
    built = lancedb.connect(path.parent).open_table(path.stem).list_indices()
    assert [one.num_segments <= 5 for one in built if one.columns == ["vector"]] == [True]
    assert found(index, "E900") == ["Notes/Diary.md"]


def test_an_edit_is_found_at_once_by_every_process_and_purged(vault, write, parcels, endpoint, monkeypatch):
    monkeypatch.setattr(tables, "INDEXED_FROM", 100)
    first, second = Index(vault), Index(vault)
    first.refresh()
    assert found(second, "cormorants")[0] == "Notes/Sea/O'Neill.md"
    write("Notes/Sea/O'Neill.md", "Puffins.")

    assert [index.search("puffins").hits[0].text for index in (first, second)] == ["Puffins."] * 2
    assert first.refresh().model_dump(include={"changed", "embedded"}) == {"changed": 0, "embedded": 0}
    assert b"rdnussallergi" in stored_bytes(vault)
    first.purge()
    assert b"rdnussallergi" not in stored_bytes(vault)
    assert second.search("puffins").hits[0].text == "Puffins."


def test_a_search_leaves_many_files_to_whoever_is_building(vault, write, keywords_only, monkeypatch):
    monkeypatch.setattr(sync, "_RELOAD_AT", 60)
    index = Index(vault)
    index.refresh()
    for number in range(70):
        write(f"Notes/N{number}.md", f"Parcel P{number}00.")
    with file_lock(os.path.join(vault.state, "index", "building.lock"), "testing"):
        assert "20 files are not in it yet" in index.search("parcel").notice
    assert found(index, "P100") == ["Notes/N1.md"]


def test_a_search_does_not_wait_for_another_reader(vault, write, keywords_only):
    index, results = Index(vault), []
    with index.query(Scope()) as reader:
        write("Notes/A.md", "Gannets dive.")
        other = threading.Thread(target=lambda: results.extend(found(index, "gannets")))
        other.start()
        other.join(30)
        assert results == ["Notes/A.md"]
        assert reader.by_keywords("gannets", 5) == []


def test_a_new_machine_takes_its_vectors_from_the_bucket(s3_vault, endpoint, tmp_path, monkeypatch):
    s3_vault.store.put("Notes/Log.md", "".join(f"## Day {n}\nParcel P{n}00.\n" for n in range(40)).encode())
    s3_vault.store.put("Agents/scout/Private/Code.md", b"The gate code is 4471.")
    first = Brain(s3_vault)
    first.index()
    monkeypatch.setenv("NIGHTCLERK_STATE", str(tmp_path / "second machine"))
    endpoint.texts.clear()

    result = Index(Vault.open(s3_vault.location)).search("P700")

    assert (result.mode, result.notice, result.hits[0].path) == ("hybrid", None, "Notes/Log.md")
    assert [text for text in endpoint.texts if "Parcel" in text] == []
    assert [text for text in endpoint.texts if "4471" in text] != []
    assert list(s3_vault.store.walk(FOLDER))
    Index(s3_vault).purge()
    assert list(s3_vault.store.walk(FOLDER)) == []
