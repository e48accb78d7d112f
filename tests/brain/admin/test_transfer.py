import os
import stat
import tracemalloc

import pytest

from nightclerk.brain.store import FolderStore
from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain

LONG_AGO = 1_600_000_000


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture
def diary(write, folder):
    note = write("Private/Diary.md", "Not for others.\n")
    for path, bits in ((note, 0o400), (note.parent, 0o750)):
        path.chmod(bits)
        os.utime(path, (LONG_AGO, LONG_AGO))
    folder.chmod(0o755)
    return note


@pytest.mark.parametrize("by_way_of", ["folder", "s3"])
def test_a_copy_keeps_dates_and_modes_and_is_closed_to_others(brain, diary, tmp_path, request, by_way_of):
    stop = request.getfixturevalue("s3_location") if by_way_of == "s3" else str(tmp_path / "stop")
    (back := tmp_path / "back").mkdir(0o755)

    assert brain.export(stop).left_out == []
    Brain(back).import_from(stop)

    assert Vault.open(stop).store.stat("Private/Diary.md").modified == LONG_AGO
    assert [(back / path).stat().st_mtime for path in ("Private", "Private/Diary.md")] == [LONG_AGO] * 2
    assert [mode(back / path) for path in ("", "Private", "Private/Diary.md")] == [0o700, 0o750, 0o400]


def test_a_note_edited_in_the_bucket_has_its_new_date(brain, diary, s3_location):
    brain.export(s3_location)
    Brain(s3_location).write("Private/Diary.md", "More.", append=True)
    assert Vault.open(s3_location).store.stat("Private/Diary.md").modified > LONG_AGO


def test_links_and_empty_folders_come_along_and_the_rest_is_named(
    brain, folder, write, tmp_path, monkeypatch
):
    write("Beds/North.md", "Leeks.\n")
    write("Closed/Kept.md", "Words.\n")
    write(".git/HEAD", "ref: refs/heads/main\n")
    (folder / "Empty").mkdir()
    (folder / "Now").symlink_to(folder / "Beds")
    (folder / "Outside").symlink_to(tmp_path / "home")
    os.mkfifo(folder / "pipe")
    real_scandir = os.scandir

    def scandir(path):
        if path == str(folder / "Closed"):
            raise PermissionError(13, "Permission denied")
        return real_scandir(path)

    monkeypatch.setattr(os, "scandir", scandir)
    left_out = brain.export(copy := tmp_path / "copy").left_out

    assert [line.partition(":")[0] for line in left_out] == [".git", "Closed", "Outside", "pipe"]
    assert (copy / "Now/North.md").resolve() == copy / "Beds/North.md"
    assert (copy / "Outside").resolve() == tmp_path / "home"
    assert (copy / "Empty").is_dir()


def test_what_a_bucket_cannot_hold_is_named(brain, folder, write, s3_location):
    write(long := "/".join(["園" * 80] * 5) + ".md", "Words.\n")
    (folder / "Now").symlink_to("Notes")
    assert [line.partition(":")[0] for line in brain.export(s3_location).left_out] == ["Now", long]


def test_a_large_file_is_never_held_whole(brain, folder, tmp_path):
    with open(folder / "Talk.mp4", "wb") as file:
        file.truncate(40_000_000)
    tracemalloc.start()
    brain.export(tmp_path / "copy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (tmp_path / "copy/Talk.mp4").stat().st_size == 40_000_000
    assert peak < 20_000_000


def test_a_copy_interrupted_at_its_last_step_is_run_again(brain, folder, diary, tmp_path, monkeypatch):
    (folder / "Now").symlink_to("Private")
    real = FolderStore.set_attributes
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(FolderStore, "set_attributes", lambda *arguments: real(*arguments) or 1 / 0)
        brain.export(tmp_path / "copy")
    brain.export(tmp_path / "copy")
    assert (tmp_path / "copy/Now/Diary.md").read_text() == "Not for others.\n"
