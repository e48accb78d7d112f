import errno
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from nightclerk.brain.base.locks import file_lock
from nightclerk.brain.vault import Vault, health
from nightclerk.brain.vault.captures import inbox
from nightclerk.brain.vault.changes import blobs, log
from nightclerk.brain.vault.changes.commit import commit
from nightclerk.brain.vault.changes.draft import Draft
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import BadInput, NotHome, Unavailable


def sweep(mode):
    program = Path(__file__).with_name("crash_sweep.py")
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as folder:
        return subprocess.run([sys.executable, program, folder, mode], capture_output=True, text=True)


@pytest.mark.parametrize("mode", ["with-exchange", "without-exchange"])
def test_a_crash_at_any_step_with_any_hand_edit_loses_nothing(mode):
    done = sweep(mode)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 300


def test_the_sweep_notices_a_store_that_checks_and_then_renames():
    assert "a hand edit was lost" in sweep("check-then-rename").stderr


def test_a_stale_change_writes_nothing(vault, folder):
    (folder / "b.md").write_text("one\n")
    draft = Draft(vault)
    draft.write("a.md", "new\n")
    draft.write("b.md", draft.text("b.md") + "two\n")
    (folder / "b.md").write_text("by hand\n")

    outcome = draft.commit(author="night", reason="File")

    assert (outcome.status, outcome.conflict) == ("stale", "b.md")
    assert not (folder / "a.md").exists()
    assert log.length(vault) == 0


def test_a_change_stopped_by_a_full_disk_is_finished_by_the_next(vault, folder, brain, monkeypatch):
    draft = Draft(vault)
    draft.write("a.md", "first\n")
    draft.write("b.md", "second\n")
    real_link = os.link

    def link(source, target):
        if target.endswith("b.md"):
            raise OSError(errno.ENOSPC, "No space left on device")
        real_link(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "link", link)
        with pytest.raises(Unavailable, match="the disk is full"):
            draft.commit(author="night", reason="File")

    brain.write("c.md", "third")
    assert [(folder / name).read_text() for name in ("a.md", "b.md", "c.md")] == [
        "first\n",
        "second\n",
        "third\n",
    ]


def test_waiting_for_a_lock_ends_and_names_its_holder(tmp_path):
    refused = pytest.raises(Unavailable, match=f"Process {os.getpid()} is committing abc")
    with file_lock(tmp_path / "lock", "committing abc"), refused, file_lock(tmp_path / "lock", "x", wait=0):
        pass


def test_only_the_home_commits_and_the_old_home_stops(folder, brain, tmp_path, monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("NIGHTCLERK_STATE", str(tmp_path / "second-laptop"))
        second = Brain(folder)
        assert not second.init().home
        assert second.write("Notes/Plan.md", "Ship on Friday.").outcome == "captured"
        assert not (folder / "Notes/Plan.md").exists()
        assert "Ship on Friday." in next((folder / "Inbox").iterdir()).read_text()
        assert second.home(take=True).home
        assert second.write("Notes/Plan.md", "Ship on Friday.").outcome == "created"

    draft = Draft(Vault.open(str(folder)))
    draft.write("late.md", "From the old home.")
    with pytest.raises(NotHome, match="home --take"):
        draft.commit(author="night", reason="Late")
    assert not (folder / "late.md").exists()


def test_a_taken_log_slot_stops_a_second_home(vault, folder, brain, monkeypatch):
    brain.write("a.md", "one")
    monkeypatch.setattr(log, "length", lambda vault: 0)
    draft = Draft(vault)
    draft.write("b.md", "two")
    with pytest.raises(NotHome, match="two homes"):
        commit(vault, draft.change(author="night", reason="File"), draft.contents)
    assert not (folder / "b.md").exists()


def test_history_grows_with_what_was_written_and_not_with_the_page(vault, folder, brain):
    dice = random.Random(1)
    brain.write("big.md", "\n".join(f"- {dice.randbytes(40).hex()}" for _ in range(5000)))

    def stored():
        return sum(path.stat().st_size for path in (folder / ".nightclerk").rglob("*") if path.is_file())

    before = stored()
    for number in range(10):
        draft = Draft(vault)
        draft.write("big.md", draft.text("big.md") + f"- line {number}\n")
        draft.commit(author="night", reason="Add")

    assert stored() - before < 10_000
    assert blobs.load(vault.store, draft.steps[0].after) == (folder / "big.md").read_bytes()


def test_a_folder_that_may_not_be_written_stops_one_change_and_no_other(brain, folder, monkeypatch):
    real_link = os.link

    def link(source, target):
        if "/Locked/" in target:
            raise OSError(errno.EACCES, "Permission denied")
        real_link(source, target)

    monkeypatch.setattr(os, "link", link)
    with pytest.raises(BadInput, match=r"could not be written.*permission is denied"):
        brain.write("Locked/a.md", "Words.")
    assert brain.write("Notes/b.md", "Words.").outcome == "created"
    assert len(brain.history().changes) == 2


def test_a_generated_page_that_may_not_be_written_holds_up_no_other(vault, folder, monkeypatch):
    real_link = os.link

    def link(source, target):
        if target.endswith("/Maps/a.md"):
            raise OSError(errno.EILSEQ, "Illegal byte sequence")
        real_link(source, target)

    monkeypatch.setattr(os, "link", link)
    draft = Draft(vault)
    draft.write("Maps/a.md", "One.\n")
    draft.write("Maps/b.md", "Two.\n")
    assert draft.commit(author="night", reason="Map").paths == ("Maps/b.md",)
    assert "Maps/a.md was not written" in health.overdue(vault)[0]


def test_filing_a_link_in_the_inbox_leaves_the_note_that_it_leads_to(vault, folder):
    (folder / "Notes/Real.md").write_text("Mine.\n")
    (folder / "Inbox/link.md").symlink_to("../Notes/Real.md")
    draft = Draft(vault)
    draft.file(*inbox.waiting(vault))
    assert draft.commit(author="night", reason="File").status == "done"
    assert (folder / "Notes/Real.md").read_text() == "Mine.\n"
    assert not any((folder / "Inbox").iterdir())
