"""One suite for every store."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from nightclerk.brain.base.ids import digest
from nightclerk.brain.store import open_store
from nightclerk.schemas.errors import BadInput


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    opened = open_store(
        request.getfixturevalue("s3_location") if request.param == "s3" else str(tmp_path / "store")
    )
    opened.prepare()
    return opened


def test_a_missing_file_is_none(store):
    assert store.read("a/b.md") is None
    assert store.stat("a/b.md") is None
    assert list(store.walk("a")) == []
    assert store.children("a") == []


@pytest.mark.parametrize("path", ["a.md", "Names/Q&A (draft), 50% done.md", "深/い/🌱 +x.md"])
def test_create_writes_once(store, path):
    assert store.create(path, b"first")
    assert not store.create(path, b"second")
    assert store.read(path) == b"first"
    assert [entry.path for entry in store.walk()] == [path]


def test_replace_and_remove_need_the_content_that_was_read(store):
    store.create("a.md", b"one")
    assert not store.replace("a.md", b"two", expected=digest(b"other"))
    assert not store.remove("a.md", expected=digest(b"other"))
    version = store.stat("a.md").version

    assert store.replace("a.md", b"two", expected=digest(b"one"))
    assert store.read("a.md") == b"two"
    assert store.stat("a.md").version != version
    assert store.remove("a.md", expected=digest(b"two"))
    assert store.read("a.md") is None


def test_replace_does_not_bring_a_deleted_file_back(store):
    store.create("a.md", b"one")
    store.remove("a.md", expected=digest(b"one"))
    assert not store.replace("a.md", b"two", expected=digest(b"one"))
    assert not store.remove("a.md", expected=digest(b"one"))
    assert store.read("a.md") is None
    assert store.create("a.md", b"again")


def test_one_of_several_racing_writers_wins(store):
    contents = [f"writer {number}".encode() for number in range(8)]
    store.create("old.md", b"old")
    with ThreadPoolExecutor(8) as threads:
        created = list(threads.map(lambda data: store.create("new.md", data), contents))
        replaced = list(
            threads.map(lambda data: store.replace("old.md", data, expected=digest(b"old")), contents)
        )
    assert sum(created) == sum(replaced) == 1
    assert store.read("new.md") == contents[created.index(True)]
    assert store.read("old.md") == contents[replaced.index(True)]


def test_listing_skips_dot_names_and_stays_in_its_folder(store):
    for path in ("Notes/a.md", "Notes/deep/b.md", "Notes/.trash/c.md", "Notes 2/d.md"):
        store.create(path, b"12345")
    assert {(entry.path, entry.size) for entry in store.walk("Notes")} == {
        ("Notes/a.md", 5),
        ("Notes/deep/b.md", 5),
    }
    assert len(list(store.walk("Notes", hidden=True))) == 3
    assert store.children("Notes") == [".trash", "a.md", "deep"]


def test_discard_leaves_no_version(store):
    store.put("a", b"one")
    store.put("a", b"two")
    assert store.read("a") == b"two"
    store.discard("a")
    assert store.read("a") is None
    assert list(store.old_versions()) == []


@pytest.mark.parametrize("path", ["../a.md", "/etc/a.md", "a//b.md", "a/./b.md", "", "a\0.md", "x" * 300])
def test_a_path_that_leaves_the_store_is_refused(store, path):
    with pytest.raises(BadInput):
        store.create(path, b"x")
    with pytest.raises(BadInput):
        store.read(path)
