"""Packed bookkeeping reads as the loose files did, whenever the packing or a `forget` is killed."""

import os
import shutil
import tarfile
from contextlib import contextmanager, suppress
from itertools import count

import pytest

from nightclerk.brain.admin.verification import verify
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.changes import blobs, log, packs, tidying
from nightclerk.brain.vault.changes.commit import commit
from nightclerk.brain.vault.changes.draft import Draft
from nightclerk.brain.vault.changes.tidying import pack
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import NotFound
from tests.support.nights import run_night
from tests.support.saving import SAVED

pytestmark = pytest.mark.usefixtures("keywords_only")

LONG = "".join(f"- Bed {number} holds {number * 7919 % 1009} seedlings.\n" for number in range(200))


class Killed(BaseException):
    pass


@contextmanager
def killed_at(store, step):
    """No write to the store happens from the `step`th on. Gives a list that says whether it got so far."""
    writes, reached = count(1), []

    def before_a_write(**_):
        if next(writes) >= step:
            reached.append(True)
            raise Killed

    def guarded(real):
        def call(path, *others, **options):
            if str(path).startswith(store.location):
                before_a_write()
            return real(path, *others, **options)

        return call

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        if store.root:
            for name in ("link", "rename", "unlink"):
                patch.setattr(os, name, guarded(getattr(os, name)))
        else:
            for name in ("put_object", "delete_object"):
                real = getattr(store.client, name)
                patch.setattr(
                    store.client, name, lambda real=real, **given: before_a_write() or real(**given)
                )
        yield reached


@pytest.fixture(params=["folder", "s3"])
def anywhere(request):
    return request.getfixturevalue("vault" if request.param == "folder" else "s3_vault")


def edit(vault, times=3):
    brain = Brain(vault)
    if not vault.store.stat("Notes/Beds.md"):
        brain.write("Notes/Beds.md", LONG)
    return [brain.write("Notes/Beds.md", f"- Row {os.urandom(4).hex()}.", append=True) for _ in range(times)]


def problems(vault):
    return {check.name: check.detail for check in verify(vault) if check.status == "problem"}


def bookkeeping(vault):
    return [entry.path for entry in vault.store.walk(".nightclerk")]


def unpacked(vault):
    """All that the bookkeeping says, whether or not a reader would still be led to it."""
    said = [vault.store.read(path) for path in bookkeeping(vault)]
    for group in (log.packs(vault), blobs.packs(vault.store)):
        said += [data for _, files in group.everything() for data in files.values()]
    return b"".join([*said, *(data or b"" for _, _, data in blobs.everything(vault.store))])


def test_history_undo_and_repeats_reach_into_packs(anywhere):
    draft = Draft(anywhere)
    draft.write("Notes/Once.md", "Once.\n")
    change = draft.change(author="night", reason="File", id="once")
    outcome = commit(anywhere, change, draft.contents)
    first = edit(anywhere)[-1]
    history = Brain(anywhere).history(diff=True)

    pack(anywhere)

    assert len(bookkeeping(anywhere)) < 10
    elsewhere = Vault.open(anywhere.location)
    assert Brain(elsewhere).history(diff=True) == history
    assert commit(elsewhere, change, draft.contents) == outcome
    Brain(elsewhere).undo(first.change)
    assert anywhere.text("Notes/Beds.md").count("Row") == 2
    assert problems(anywhere) == {}


def test_a_kill_at_any_write_of_the_packing_loses_nothing(anywhere, monkeypatch):
    monkeypatch.setattr(packs, "_PACK_FILES", 3)
    edit(anywhere, 1)
    for step in count(1, 1 if anywhere.store.root else 3):
        pack(anywhere)
        edit(anywhere, 2)
        history = Brain(anywhere).history(diff=True, limit=4)
        with killed_at(anywhere.store, step) as reached:
            pack(anywhere)
        assert Brain(anywhere.location).history(diff=True, limit=4) == history, step
        if not reached:
            break
    assert step > 10
    assert problems(anywhere) == {}


def test_forget_reaches_every_packed_copy_however_it_is_killed(vault, folder, tmp_path, monkeypatch):
    brain = Brain(vault)
    brain.write("Notes/Beds.md", LONG)
    secret = brain.capture("The shed's padlock opens with quillfeather.").id
    run_night(vault)
    pack(vault)
    brain.capture("The gate is green.")
    run_night(vault)
    with killed_at(vault.store, 4):  # Leaves loose copies beside the packed ones.
        pack(vault)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    assert b"quillfeather" in unpacked(vault)
    for step in count(1, 5):
        copy = Vault.open(str(shutil.copytree(folder, tmp_path / str(step))))
        Brain(copy).home(take=True)
        with killed_at(copy.store, step) as reached:
            Brain(copy).forget(secret, apply=True)
        Brain(copy).forget(secret, apply=True)
        assert b"quillfeather" not in unpacked(copy).lower(), step
        assert problems(copy) == {}, step
        if not reached:
            break


def test_forget_leaves_no_old_version_of_a_pack(s3_vault):
    secret = Brain(s3_vault).capture("The shed's padlock opens with quillfeather.").id
    run_night(s3_vault)
    pack(s3_vault)
    Brain(s3_vault).forget(secret, apply=True)
    assert b"quillfeather" not in unpacked(s3_vault)
    assert [path for path, _ in s3_vault.store.old_versions() if "/packs/" in path] == []


def test_pruning_frees_packed_images_and_keeps_the_recent(vault, brain, monkeypatch):
    old = edit(vault)[0]
    pack(vault)
    later = vault.now().replace(year=vault.now().year + 2, day=1)
    monkeypatch.setattr(Vault, "now", lambda _: later)
    [recent] = edit(vault, 1)
    pack(vault)

    assert brain.prune(apply=True).images >= 3

    assert problems(vault) == {}
    brain.undo(recent.change)
    with pytest.raises(NotFound, match="pruned"):
        brain.undo(old.change)


def test_a_saved_vault_keeps_its_history_when_it_is_packed(tmp_path):
    with tarfile.open(SAVED / "format-1.tar.gz") as archive:
        archive.extractall(tmp_path / "saved", filter="data")
    (brain := Brain(tmp_path / "saved")).home(take=True)
    history = brain.history(diff=True)
    pack(brain._vault)
    assert brain.history(diff=True) == history
    brain.undo(next(change.id for change in history.changes if change.reason == "The last edit"))
    assert brain.read("Notes/Plan.md").text == "- one\n"


def test_a_lost_index_is_made_again(vault, brain, folder):
    edit(vault)
    history = brain.history(diff=True)
    pack(vault)
    (folder / ".nightclerk/log/packs/index").unlink()
    (folder / ".nightclerk/images/packs/index").write_text("junk")
    assert brain.history(diff=True) == history
    pack(vault)
    assert (folder / ".nightclerk/log/packs/index").exists()


def test_the_doctor_names_a_damaged_pack_and_writing_goes_on(vault, folder):
    edit(vault)
    pack(vault)
    edit(vault, 1)
    for path in folder.rglob("*.pack"):
        path.write_bytes(path.read_bytes()[:-9])

    assert {name for name, detail in problems(vault).items() if ".pack is damaged" in detail} == {
        "log",
        "images",
    }
    Brain(vault).undo(edit(vault, 1)[0].change)


def test_an_old_entry_put_back_from_a_backup_is_not_taken_for_the_last(vault):
    edit(vault, 1)
    known, entry = log.length(vault), vault.store.read(log.entry_path(log.length(vault)))
    edit(other := Vault.open(vault.location))
    pack(other)
    vault.store.put(log.entry_path(known), entry)
    assert log.length(vault) == known + 3


def test_the_night_packs_and_leaves_no_old_versions_of_its_own(s3_vault, monkeypatch):
    monkeypatch.setattr(tidying, "_MOST_LOOSE", 3)
    for day in range(2):
        Brain(s3_vault).capture(f"The kiln was fired {day + 2} times.")
        run_night(s3_vault)
    assert any(path.endswith(".pack") for path in bookkeeping(s3_vault))
    tidying.tidy(s3_vault)
    store = s3_vault.store
    listed = store.client.list_object_versions(Bucket=store.bucket, Prefix=store.prefix)
    assert listed.get("DeleteMarkers", []) == []
    assert list(store.old_versions()) == []
