import shutil
from itertools import count

import pytest

from nightclerk.activities.sleep import SleepActivities
from nightclerk.brain.pages.archive_names import live_path
from nightclerk.brain.pages.source_note import figure_block
from nightclerk.brain.store import FolderStore
from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.changes.commit import recover
from nightclerk.interfaces import Brain
from nightclerk.schemas.sleep import NoteToSettle, SleepRequest
from tests.brain.sleep.notes import BURIED, prose, put, sleep, tick
from tests.support.data import files_in

PATH = "Notes/Pumps.md"
TEXT = f"# Café\n\n{prose(5)}"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("Plain.md", TEXT.encode()),
        ("Windows.md", b"\xef\xbb\xbf" + f"---\na: 'b' # c\n---\n{TEXT}\n".replace("\n", "\r\n").encode()),
        ("Latin.md", TEXT.encode("latin-1")),
        ("Wide.md", TEXT.encode("utf-16")),
        ("Empty block.md", f"---\n---\n{TEXT}".encode()),
        ("Broken.md", f"---\ntitle: a: b\n---\n{TEXT}".encode()),
        ("C# [draft] v2.4.markdown", TEXT.encode()),
        (
            "会议.md",
            (
                "泵的压力是四十巴，需要每天检查。" + "".join(f"第{n}号阀门在锅炉的后面。" for n in range(150))
            ).encode(),
        ),
    ],
)
def test_wake_restores_every_byte(vault, brain, folder, name, data):
    (folder / name).write_bytes(data)
    before = files_in(folder)

    [note] = sleep(vault, name)
    assert (folder / note.original).read_bytes() == data
    assert len((folder / name).read_bytes()) < len(data) / 2
    shutil.rmtree(folder / ".nightclerk/summaries")
    brain.wake(name)

    assert files_in(folder) == before


def test_sleeping_twice_is_sleeping_once_and_names_never_collide(vault, folder):
    paths = ["Attic/Plan.md", "Cellar/Plan.md"]
    originals = [put(vault, path).read_bytes() for path in paths]
    notes = sleep(vault, *paths)
    once = files_in(folder)

    assert sleep(vault, *paths) + sleep(vault) == []
    assert files_in(folder) == once
    assert [once[note.original] for note in notes] == originals


def test_a_cut_sentence_is_found_in_the_archive_and_leads_to_the_live_note(vault, brain):
    file = put(vault, PATH)
    sleep(vault, PATH)
    assert BURIED not in file.read_text()

    hit = brain.search("marmot").hits[0]

    assert live_path(vault.layout, hit.path) == hit.live_note == PATH


def test_a_sleeping_note_can_be_moved_or_copied(vault, brain, folder):
    original = (file := put(vault, PATH)).read_bytes()
    sleep(vault, PATH)
    shutil.copy(file, folder / "Copy.md")
    brain.wake("Copy.md")
    file.rename(folder / "Moved.md")
    brain.wake("Moved.md")
    assert (folder / "Copy.md").read_bytes() == (folder / "Moved.md").read_bytes() == original


def test_edits_to_a_summary_are_carried_into_the_original(vault, brain):
    original = (file := put(vault, PATH, f"- [ ] Bleed the valve\n\n{prose(6)}")).read_text()
    sleep(vault, PATH)
    edited = file.read_text().replace("[ ] Bleed", "[x] Bleed").replace("created:", "owner: ops\ncreated:")
    file.write_text(edited + "\nThe boiler was replaced.\n")

    [note] = brain.wake(PATH).notes

    expected = original.replace("[ ] Bleed", "[x] Bleed").replace("\n---\n#", "\nowner: ops\n---\n#")
    assert (note.action, file.read_text()) == ("wake", expected + "\nThe boiler was replaced.\n")


def test_a_rewritten_summary_is_asked_about_and_both_texts_survive(vault, brain):
    original = (file := put(vault, PATH)).read_text()
    sleep(vault, PATH)
    file.write_text(
        edited := file.read_text().partition("# Pumps")[0] + "# Pumps\n\nAll of it was scrapped.\n"
    )

    assert [note.action for note in brain.wake(PATH).notes] == ["ask"]
    assert file.read_text() == edited

    tick(vault, "Restore the original")
    sleep(vault)
    assert file.read_text() == original + "\n## Written while this note slept\n\nAll of it was scrapped.\n"


def test_a_missing_original_leaves_its_summary_and_stops_no_other(vault, brain, folder):
    file, _ = put(vault, PATH), put(vault, "Notes/Other.md")
    note, other = sleep(vault, PATH, "Notes/Other.md")
    (folder / note.original).unlink()
    summary = file.read_bytes()

    lost, woken = brain.wake(PATH, other.original).notes

    assert (lost.failed, "Put it back" in lost.why, file.read_bytes()) == (True, True, summary)
    assert (woken.path, woken.action) == ("Notes/Other.md", "wake")


def test_a_sleeping_source_keeps_its_figures_searchable(vault, brain, folder):
    figure = figure_block(
        label="Figure 1",
        page=2,
        bbox=None,
        image="figures/figure-1.png",
        caption="Figure 1. Cavitation.",
        text="impeller",
    )
    put(
        vault,
        source := "Sources/Manual/Manual.md",
        f"{prose(1)}\n\n<!-- page 2 -->\n\n{figure}",
        type="source",
    )
    (folder / "Sources/Manual/figures").mkdir()
    (folder / "Sources/Manual/figures/figure-1.png").write_bytes(b"png")
    assert [note.action for note in sleep(vault, source)] == ["sleep"]

    [hit] = brain.search("impeller", figures=True).hits

    assert (hit.image, hit.live_note) == ("Sources/Manual/figures/figure-1.png", source)


def test_an_edit_during_sleep_is_kept_and_a_late_repeat_changes_nothing(vault, brain, folder):
    edited, other = put(vault, PATH), put(vault, "Notes/Other.md")
    steps = SleepActivities(vault)
    first, second = steps.plan_sleep(SleepRequest(paths=(PATH, "Notes/Other.md"))).notes
    steps.summarise_note(first), steps.summarise_note(second)
    edited.write_text("Mine.\n")

    assert [steps.settle_note(NoteToSettle(run="run", note=note)).action for note in (first, second)] == [
        "keep",
        "sleep",
    ]
    brain.wake(other.name)
    before = files_in(folder)
    steps.summarise_note(second), steps.settle_note(NoteToSettle(run="run", note=second))

    assert files_in(folder) == before
    assert edited.read_text() == "Mine.\n"


class Killed(BaseException):
    pass


def test_a_kill_before_any_write_of_a_sleep_or_a_wake_loses_nothing(tmp_path, monkeypatch):
    writes_left = [-1]

    def mortal(write):
        def method(store, *arguments, **options):
            writes_left[0] -= store.location.endswith("vault")
            if writes_left[0] == 0:
                raise Killed
            return write(store, *arguments, **options)

        return method

    for name in ("create", "replace", "remove", "put", "discard"):
        monkeypatch.setattr(FolderStore, name, mortal(getattr(FolderStore, name)))
    for moment in count(1):
        Brain(folder := tmp_path / str(moment) / "vault").init()
        original = (file := put(vault := Vault.open(str(folder)), PATH)).read_bytes()
        writes_left[0] = moment
        try:
            sleep(vault, PATH), sleep(vault, PATH, tier="small"), Brain(vault).wake(PATH)
            break
        except Killed:
            assert original in files_in(folder).values()
        recover(vault)
        Brain(vault).wake(PATH)
        assert file.read_bytes() == original
    assert moment > 15
