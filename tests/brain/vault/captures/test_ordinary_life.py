"""Rollbacks, syncs, formatters and clones lose no capture and double none."""

import os
import re
import shutil
from datetime import timedelta

import pytest

from nightclerk.brain.admin.verification import verify
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import copies, inbox, ledger, private, restoring, stream
from nightclerk.brain.vault.captures.leaving import set_aside
from nightclerk.brain.vault.captures.reconcile import reconcile
from nightclerk.brain.vault.questions import open_questions
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import BadInput, NotHome, Unavailable
from tests.support.nights import run_night

pytestmark = pytest.mark.usefixtures("keywords_only")
GATE, WELL = "The orchard gate is oiled in April.", "The well is nine metres deep."


def streamed(vault):
    return sorted(
        entry.capture.text for page in stream.pages(vault) for entry in stream.read_page(vault, page)
    )


def waiting(vault):
    return sorted(item.capture.text for item in inbox.waiting(vault))


def back_up(folder, *, dot_folder=True):
    """Returns the function that restores it."""
    ignore = None if dot_folder else shutil.ignore_patterns(".*")
    shutil.copytree(folder, copy := folder.with_name("backup"), ignore=ignore)

    def restore(to=folder):
        for path in to.iterdir():
            if dot_folder or path.name[0] != ".":
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.copytree(copy, to, dirs_exist_ok=True)

    return restore


def test_a_rollback_that_leaves_the_ledger_loses_nothing(brain, vault, folder):
    brain.capture(GATE, key="gate")
    restore = back_up(folder, dot_folder=False)
    run_night(vault)
    restore()

    assert [result.id for result in run_night(vault).captures] == ["gate"]
    assert streamed(vault) == [GATE]


def test_a_backup_from_before_a_capture_gets_it_back_and_says_so(brain, vault, folder, write):
    restore = back_up(folder)
    brain.capture(GATE, key="gate")
    write("Inbox/Idea.md", WELL)
    run_night(vault)
    restore()
    run_night(vault)

    assert streamed(vault) == [GATE, WELL]
    [notice] = open_questions(vault).values()
    assert "`gate`" in notice.body
    assert "nightclerk forget" in notice.body


def test_a_key_that_a_rollback_freed_keeps_both_captures(brain, vault, folder):
    restore = back_up(folder)
    brain.capture(GATE, key="farm")
    restore()
    brain.capture(WELL, key="farm")
    reconcile(vault)
    reconcile(vault)

    assert waiting(vault) == [GATE, WELL]


def test_the_copies_follow_a_renamed_vault_and_stay_out_of_a_second_one(brain, folder):
    restore = back_up(folder)
    brain.capture(GATE)
    reconcile(second := Vault.open(str(folder.with_name("backup"))))
    restore(folder.rename(folder.with_name("renamed")))
    reconcile(renamed := Vault.open(str(folder.with_name("renamed"))))

    assert (waiting(second), waiting(renamed)) == ([], [GATE])


def test_a_laptop_puts_back_its_own_at_its_next_capture(vault, folder, tmp_path, monkeypatch):
    restore = back_up(folder)
    monkeypatch.setenv("NIGHTCLERK_STATE", str(tmp_path / "laptop"))
    Brain(folder).capture(GATE)
    restore()
    Brain(folder).capture(WELL)

    assert waiting(vault) == [GATE, WELL]


def test_a_laptop_keeps_its_copy_while_only_other_words_are_streamed_under_the_key(
    brain, vault, folder, tmp_path, monkeypatch
):
    brain.capture(GATE, key="farm")
    run_night(vault)
    shutil.rmtree(folder / ".nightclerk")
    monkeypatch.setenv("NIGHTCLERK_STATE", str(tmp_path / "laptop"))
    path = folder / Brain(folder).capture(WELL, key="farm").path
    restoring.restore(vault)
    path.unlink()
    restoring.restore(vault)

    assert waiting(vault) == [WELL]


def test_a_capture_that_was_edited_or_moved_by_hand_does_not_come_back(brain, vault, folder):
    edited, moved = (folder / brain.capture(text).path for text in (GATE, WELL))
    edited.write_text(edited.read_text().replace("April", "May"))
    moved.rename(folder / "Notes/Well.md")
    reconcile(vault)

    assert waiting(vault) == [GATE.replace("April", "May")]


def test_what_was_forgotten_has_no_copy_and_its_key_takes_no_other_words(brain, vault, folder):
    receipt = brain.capture(GATE, key="farm")
    copies.forget(vault, inbox.capture_at(vault, receipt.path))
    (folder / receipt.path).unlink()
    reconcile(vault)

    assert copies.find(vault, "farm") is None
    assert brain.capture(GATE, key="farm").duplicate
    with pytest.raises(BadInput, match="another key"):
        brain.capture(WELL, key="farm")
    assert waiting(vault) == []


def test_a_lost_ledger_and_a_renamed_page_double_nothing(brain, vault, folder):
    brain.capture(GATE, key="gate", at="2026-03-04")
    run_night(vault)
    shutil.rmtree(folder / ".nightclerk")
    (folder / "Stream/2026/2026-03-04.md").rename(folder / "Stream/2026/Farm day.md")
    brain.capture(GATE, key="gate")
    run_night(vault)

    assert (streamed(vault), waiting(vault)) == ([GATE], [])
    assert stream.find(vault, "gate").path == "Stream/2026/Farm day.md"


def test_other_words_under_a_key_are_stored_once(brain, vault, folder):
    brain.capture(GATE, key="farm")
    run_night(vault)
    first, again = (brain.capture(WELL, key="farm") for _ in range(2))

    assert (first.duplicate, again.duplicate, again.id) == (False, True, first.id)
    assert not brain.capture(WELL, key="farm", project="barn").duplicate


def test_two_synced_files_with_one_key_are_both_filed(brain, vault, folder):
    (folder / brain.capture(GATE, key="farm").path).rename(folder / "Inbox/farm (conflicted copy).md")
    brain.capture(WELL, key="farm")
    run_night(vault)

    assert streamed(vault) == [GATE, WELL]


def test_other_words_under_a_key_wait_in_the_outbox_too(s3_vault):

    s3_vault.fault = Unavailable("The store is down.")
    for text in (GATE, WELL):
        inbox.capture(s3_vault, {"text": text, "key": "farm"})
    inbox.empty_outbox(s3_vault)

    assert waiting(s3_vault) == [GATE, WELL]


@pytest.mark.parametrize(
    ("first", "between", "returns"),
    [
        ("Status: all quiet.", "Status: the pump has failed.", True),
        ("We chose oak for the fence.", "We chose larch for the fence.", True),
        ("The tank holds 40 litres.", "The tank holds 55 litres.", True),
        ("TODO: oil the gate.", "Done: oil the gate.", True),
        ("Ticket 12 is open.", "Ticket 13 is open.", False),
        (GATE, WELL, False),
    ],
)
def test_words_that_return_after_being_overturned_are_new(brain, first, between, returns):
    duplicates = [brain.capture(text).duplicate for text in (first, between, first, first)]
    batches = [brain.capture_many([{"text": t} for t in (first, between, first)], run="r") for _ in range(2)]

    assert duplicates == [False, False, not returns, True]
    assert [receipt.duplicate for receipt in batches[0].captures] == [False, False, not returns]
    assert all(receipt.duplicate for receipt in batches[1].captures)


def test_a_reformatted_capture_keeps_its_id_and_fields(brain, vault, folder):
    path = folder / brain.capture("Buy:\n- *oak* posts\n- wire_mesh", key="buy", tags=["a", "b"]).path
    [before] = inbox.waiting(vault)
    text = re.sub(r'(?m): "(.*)"$', r": '\1'", path.read_text()).replace('["a", "b"]', "\n  - a\n  - b")
    path.write_text(text.replace("Buy:\n- *oak* posts\n- wire_", "\nBuy:\n\n* _oak_ posts\n* wire\\_"))
    [after] = inbox.waiting(vault)

    assert after.capture._replace(text="") == before.capture._replace(text="")


def test_an_entry_survives_wrapping_and_typing_inside_it(brain, vault):
    brain.capture(GATE, key="gate", agent="the scout")
    [item] = inbox.waiting(vault)
    page = stream.with_entries(None, [item.capture])
    page = (
        page.replace("-->\n> ", "--> ").replace('"the scout', '"the\n> scout').replace("\n^", "\nMine.\n\n^")
    )

    assert [entry.capture for entry in stream.parse_page("Stream/a.md", page)] == [item.capture]


def test_a_capture_from_a_fast_clock_goes_before_later_ones(brain, vault, folder):
    ahead = vault.now() + timedelta(days=400)
    [receipt] = inbox.capture_many(vault, [(1, {"text": GATE})], {}, received=ahead).captures
    os.utime(folder / receipt.path, (ahead.timestamp(),) * 2)
    brain.capture(WELL)
    reconcile(vault)

    assert [item.capture.text for item in inbox.waiting(vault)] == [GATE, WELL]
    assert "dated in the future" in brain.context().text


def test_a_clone_without_the_dot_folder_is_not_a_second_home(folder, tmp_path, monkeypatch):
    back_up(folder, dot_folder=False)
    monkeypatch.setenv("NIGHTCLERK_STATE", str(tmp_path / "laptop"))

    with pytest.raises(NotHome):
        run_night(Vault.open(str(folder.with_name("backup"))))


def test_a_capture_that_is_set_aside_is_whole_in_review_and_in_the_stream(brain, vault):
    brain.capture(text := f"{GATE}\n- [x] not an answer", key="gate")
    set_aside(vault, inbox.waiting(vault)[0], "It has too many tasks.")

    [question] = open_questions(vault).values()
    assert question.body.startswith(f"It has too many tasks.\n\n> {GATE}\n> - [x] not an answer")
    assert (streamed(vault), waiting(vault), question.answer) == ([text], [], None)


def test_a_ledger_that_a_merge_damaged_is_mended(brain, vault, folder):
    brain.capture(GATE, key="gate")
    run_night(vault)
    [shard] = (folder / ".nightclerk/ledger").iterdir()
    shard.write_bytes(b"<<<<<<< HEAD\n\xff\n=======\ngate\t")
    reconcile(vault)

    assert ledger.everything(vault.store) == {"gate": stream.find(vault, "gate").path}


def test_a_private_capture_comes_back_after_a_rollback_unless_it_was_dropped_or_forgotten(vault, folder):
    restore, health = back_up(folder, dot_folder=False), Brain(vault, agent="health")
    kept, dropped, forgotten = (health.capture(text, private=True) for text in (GATE, WELL, "Take zinc."))
    health.drop(dropped.id)
    health.forget(forgotten.id, apply=True)
    restore()
    run_night(vault)

    assert [item.path for item in private.everyones(vault)] == [kept.path]
    assert [entry.path for entry in copies.store(vault).walk("private")] == [f"private/{kept.path}"]
    assert streamed(vault) == []


def test_init_mends_a_vault_whose_settings_a_rollback_removed(brain, vault, folder):
    brain.capture(GATE)
    for path in folder.glob("[!.]*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()

    assert Brain(folder).init().id == vault.id
    run_night(vault)
    assert streamed(vault) == [GATE]

    shutil.rmtree(folder)
    assert Brain(folder).init().id != vault.id


def test_a_log_that_a_sync_cut_short_stops_no_night_and_is_named(brain, vault, folder):
    brain.capture(GATE)
    run_night(vault)
    for path in (*folder.glob(".nightclerk/log/*/*.json"), *folder.glob(".nightclerk/outcomes/*/*.json")):
        path.write_bytes(path.read_bytes()[:20])
    brain.capture(WELL)

    assert run_night(vault).failure is None
    assert streamed(vault) == [GATE, WELL]
    assert "entry 1 cannot be read" in verify(vault)[0].detail
