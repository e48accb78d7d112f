import pytest

from nightclerk.brain.sleep.score import Use, score
from nightclerk.brain.vault import Vault
from nightclerk.schemas.errors import BadInput, NotFound
from tests.brain.sleep.notes import count_reads, prose, put, sleep, tick, travel
from tests.support.data import files_in


def test_the_score_halves_with_each_half_life(vault):
    today = vault.now().date()
    month_ago = today.fromordinal(today.toordinal() - 30)
    assert score(Use(month_ago, [today], [today]), today, 30) == 1
    assert score(Use(month_ago, [month_ago], [today]), today, 30) == 1.5


def test_a_dry_run_shows_the_score_and_changes_nothing(vault, brain, folder):
    put(vault, "Notes/Cold.md", days=400), put(vault, "Notes/Warm.md", days=400)
    count_reads(vault, {"Notes/Cold.md": [90], "Notes/Warm.md": [30]})
    before = files_in(folder)

    report = brain.sleep()

    assert [(note.path, note.score) for note in report.notes] == [("Notes/Cold.md", 0.125)]
    assert "last read 90 days ago" in report.notes[0].why
    assert [(note.path, note.score) for note in report.kept] == [("Notes/Warm.md", 0.5)]
    assert files_in(folder) == before


def test_the_tier_follows_the_time_unused(vault):
    for days in (89, 91, 200, 400):
        put(vault, f"Notes/Age {days}.md", days=days)
    count_reads(vault)

    notes = sorted(sleep(vault), key=lambda note: -note.tokens_after)

    assert [(note.path, note.tier) for note in notes] == [
        ("Notes/Age 91.md", "large"),
        ("Notes/Age 200.md", "base"),
        ("Notes/Age 400.md", "small"),
    ]
    assert all(note.tokens_after <= limit for note, limit in zip(notes, (400, 256, 135), strict=True))


def test_a_sleeper_steps_down_from_its_original_and_still_wakes_whole(vault, brain, folder, monkeypatch):
    original = (file := put(vault, "Notes/Pumps.md")).read_bytes()
    count_reads(vault)
    tiers = []
    for days in (0, 30, 65, 185):
        travel(monkeypatch, vault, days)
        tiers += [note.tier for note in sleep(vault)]
        assert [kept.read_bytes() for kept in (folder / "Archive").rglob("*.md")] == [original]

    brain.wake("Pumps")

    assert tiers == ["large", "base", "small"]
    assert file.read_bytes() == original


@pytest.mark.parametrize("counts", ["new", "lost", "damaged"])
def test_sleep_waits_a_full_window_for_its_counts(vault, brain, folder, counts):
    put(vault, "Notes/Cold.md")
    count_reads(vault, since=89 if counts == "new" else 400)
    for file in (folder / ".nightclerk/reads").iterdir():
        file.unlink() if counts == "lost" else file.write_text("{") if counts == "damaged" else None

    assert sleep(vault) == []
    assert "no note sleeps unasked before" in brain.sleep().notice


def test_reads_and_hand_edits_keep_a_note_whole_but_searches_do_not(vault, brain):
    files = {name: put(vault, f"Notes/{name}.md") for name in ("Read", "Edited", "Found")}
    count_reads(vault)
    read = files["Read"].read_bytes()
    brain.read("Read")
    files["Edited"].write_text(files["Edited"].read_text() + "\nA late thought.\n")
    assert "Notes/Found.md" in [hit.path for hit in brain.search("marmot").hits]
    brain.context()

    assert [note.path for note in sleep(vault)] == ["Notes/Found.md"]
    assert files["Read"].read_bytes() == read


def test_decisions_open_tasks_and_excluded_folders_are_left(vault, monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_SLEEP__EXCLUDE", '["Notes/Kept"]')
    put(vault, "Notes/Choice.md", type="decision")
    put(vault, "Notes/Work.md", prose(1) + "\n\n- [ ] Bleed the valve")
    put(vault, "Notes/Kept/Manual.md")
    put(vault, "State/Goals.md")
    put(vault, "Notes/Finished.md", prose(2) + "\n\n- [x] Bleed the valve")
    count_reads(vault)

    assert [note.path for note in sleep(Vault.open(vault.location))] == ["Notes/Finished.md"]


@pytest.mark.parametrize(("label", "sleeps"), [("Put it to sleep", True), ("Keep it whole", False)])
def test_a_persons_note_is_proposed_once_and_follows_the_answer(vault, folder, label, sleeps):
    original = (file := put(vault, "Essay.md", ours=False)).read_bytes()
    count_reads(vault)
    assert [note.action for note in sleep(vault) + sleep(vault)] == ["ask"]
    assert file.read_bytes() == original

    tick(vault, label)

    assert sleep(vault) + sleep(vault) == []
    assert (file.read_bytes() != original) == sleeps
    assert not list((folder / "Review").glob("*.md"))


def test_a_run_is_capped_and_a_second_that_day_adds_nothing(vault, monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_SLEEP__MAX_NOTES", "2")
    vault = Vault.open(vault.location)
    for number in range(3):
        put(vault, f"Notes/Pump {number}.md")
    count_reads(vault)

    assert (len(sleep(vault)), len(sleep(vault))) == (2, 0)
    travel(monkeypatch, vault, 7)
    assert len(sleep(vault)) == 1


def test_only_use_after_the_sleep_wakes_a_note(vault, brain):
    original = (file := put(vault, "Notes/Pumps.md")).read_bytes()
    count_reads(vault)
    brain.read("Pumps")
    sleep(vault, "Notes/Pumps.md")
    assert sleep(vault) == []

    brain.read("Pumps")

    assert [note.action for note in sleep(vault)] == ["wake"]
    assert file.read_bytes() == original
    assert sleep(vault) == []


def test_a_note_that_was_woken_or_whose_sleep_was_undone_stays_awake(vault, brain):
    put(vault, "Notes/One.md"), put(vault, "Notes/Two.md")
    count_reads(vault)
    first, second = sleep(vault)

    brain.wake(first.path)
    brain.undo(second.change)

    assert sleep(vault) == []


def test_bad_requests_say_what_to_do(vault, brain):
    put(vault, "Notes/Pumps.md"), put(vault, "Notes/Short.md", "One line.")
    with pytest.raises(NotFound, match="Did you mean Notes/Pumps"):
        brain.sleep("Pumpz")
    with pytest.raises(BadInput, match="only notes, memories and sources"):
        brain.sleep("State/Rules.md")
    with pytest.raises(BadInput, match="large, base, small"):
        brain.sleep("Pumps", tier="tiny")
    report = brain.sleep("Notes")
    assert [note.path for note in report.notes] == ["Notes/Pumps.md"]
    assert "too little" in report.kept[0].why
