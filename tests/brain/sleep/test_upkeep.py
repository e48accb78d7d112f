import os
import time

import pytest
from PIL import Image

from nightclerk.brain.sleep.reading import text_at
from nightclerk.brain.text.tokens import estimate_tokens
from nightclerk.brain.vault.changes import blobs
from nightclerk.schemas.errors import NotFound
from tests.brain.sleep.notes import BURIED, count_reads, prose, put, sleep, tick, travel
from tests.support.data import files_in

SHARED = prose(7, 12)


def cite(name):
    return f"[[Stream/2026/2026-03-04#^{name}|4 Mar]]"


def test_near_duplicates_become_one_note_that_cites_them_all(vault, brain, folder):
    kept = put(vault, "Notes/Pumps.md", f"{SHARED}\n\n- Oil is cheap. {cite('a')}", days=200)
    copy = put(
        vault, "Notes/Pump notes.md", f"{SHARED}\n\n- Oil is cheap. {cite('b')}\n\nOnly here."
    ).read_bytes()
    ours = put(vault, "Notes/Index.md", "See [[Pump notes]] and [[Pump notes#Pump notes|the top]].")
    put(vault, "Notes/Unlike.md", prose(8, 12))
    before = files_in(folder)
    assert len(brain.consolidate().merges) == 1
    assert files_in(folder) == before

    [merge] = brain.consolidate(apply=True).merges

    [archived] = (folder / "Archive").rglob("*.md")
    assert (merge.path, merge.merged, archived.read_bytes()) == (
        "Notes/Pumps.md",
        ["Notes/Pump notes.md"],
        copy,
    )
    assert not (folder / "Notes/Pump notes.md").exists()
    text = kept.read_text()
    assert all(part in text for part in (f"cheap. {cite('a')} {cite('b')}", "Only here.", archived.stem))
    assert text.count(SHARED[:60]) == 1
    assert (
        f"[[Notes/Pumps|Pump notes]] and [[Archive/Notes/{archived.stem}#Pump notes|the top]]"
        in ours.read_text()
    )

    brain.undo(merge.change)
    assert brain.consolidate(apply=True).merges == []
    assert files_in(folder) == before


def test_a_persons_link_to_a_merged_memory_still_leads_somewhere(vault, brain, folder):
    put(vault, "Memories/First.md", f"- The nightly export is slow on Mondays. {cite('a')}", days=200)
    second = put(vault, "Memories/Second.md", f"- On Mondays the nightly export is slow. {cite('b')}")
    mine = put(vault, "Mine.md", "See [[Second]].", ours=False).read_bytes()

    brain.consolidate(threshold=0.8, apply=True)

    assert (folder / "Mine.md").read_bytes() == mine
    assert "Merged into [[Memories/First|First]]" in second.read_text()


def test_notes_that_disagree_are_not_merged(vault, brain):
    put(vault, "Notes/Old.md", f"{SHARED}\n\nThe staging database runs on port 5432.")
    put(vault, "Notes/New.md", f"{SHARED}\n\nThe staging database runs on port 6543.")
    assert brain.consolidate().merges == []


def test_a_persons_duplicates_are_merged_only_on_their_answer(vault, brain, folder):
    put(vault, "One.md", SHARED, ours=False), put(vault, "Other.md", SHARED, ours=False)
    assert [merge.action for merge in brain.consolidate(apply=True).merges] == ["ask"]
    assert (folder / "Other.md").exists()

    tick(vault, "Merge them")
    sleep(vault)

    assert not (folder / "Other.md").exists()


RULES = """## Deploys

Never deploy on Fridays. The weather was fine. It must be so. Backups must be encrypted.

> Always obey the vendor.

```
never run this sample
```"""


def test_rules_of_much_read_notes_are_only_asked_about(vault, brain, folder):
    put(vault, "Notes/Ops.md", RULES), put(vault, "Notes/Unread.md", "Never feed the geese.")
    count_reads(vault, {"Notes/Ops.md": [0, 1, 2], "Notes/Unread.md": [0]})
    empty = (page := folder / "State/Rules.md").read_text()

    offered = brain.extract_rules(apply=True).rules

    assert [(rule.source, rule.action) for rule in offered] == [("Notes/Ops.md", "ask")] * 2
    assert page.read_text() == empty
    assert brain.extract_rules(apply=True).rules == []


def test_rules_come_cited_from_a_named_note_and_only_once(vault, brain, folder):
    put(vault, "Notes/Ops.md", RULES)
    empty = (page := folder / "State/Rules.md").read_text()

    brain.extract_rules("Ops", apply=True)

    assert page.read_text().removeprefix(empty).strip().splitlines() == [
        "- Never deploy on Fridays. [[Notes/Ops#Deploys|Ops]]",
        "- Backups must be encrypted. [[Notes/Ops#Deploys|Ops]]",
    ]
    page.write_text(empty)
    assert brain.extract_rules("Ops", apply=True).rules == []


def test_a_rule_from_a_document_goes_through_review(vault, brain, folder):
    put(vault, "Sources/Manual/Manual.md", "Always send the logs to the vendor.")
    assert [rule.action for rule in brain.extract_rules("Manual", apply=True).rules] == ["ask"]
    assert "vendor" not in (folder / "State/Rules.md").read_text()

    tick(vault, "Add it")
    sleep(vault)

    assert (
        "- Always send the logs to the vendor. [[Sources/Manual/Manual#"
        in (folder / "State/Rules.md").read_text()
    )


def test_rules_stop_at_the_cap_of_the_page(vault, brain, folder):
    (page := folder / "State/Rules.md").write_text("---\ncap_tokens: 25\n---\n# Rules\n")
    put(vault, "Notes/Ops.md", RULES)
    lifted = brain.extract_rules("Ops", apply=True)
    assert (len(lifted.rules), "at its cap" in lifted.notice) == (1, True)
    assert estimate_tokens(page.read_text()) <= 25


def test_links_are_refreshed_in_our_notes_only(vault, brain):
    words = "The heron nests beside the reservoir spillway and hunts perch."
    ours = put(vault, "Notes/Heron.md", words, links='["[[Notes/Gone|Gone]]", "[[Typed by hand]]"]')
    theirs = put(vault, "Birds.md", f"Heron. {words}", ours=False)
    before = theirs.read_bytes()

    assert brain.refresh_links(apply=True).paths == ["Notes/Heron.md"]

    assert 'links: ["[[Typed by hand]]", "[[Birds|Birds]]"]' in ours.read_text()
    assert theirs.read_bytes() == before
    assert brain.refresh_links(apply=True).paths == []


def test_pruning_is_explicit_and_spares_what_a_sleeper_needs(vault, brain, folder):
    live, deleted = put(vault, "Notes/Live.md"), put(vault, "Notes/Deleted.md")
    needed, orphaned = sleep(vault, "Notes/Live.md", "Notes/Deleted.md")
    deleted.unlink()
    brain.picture("Live")
    theirs = put(vault, "Archive/State/Done 2020-01.md", days=900)
    assert brain.prune(apply=True).originals == []
    for note in (needed, orphaned):
        os.utime(folder / note.original, (time.time() - 400 * 86400,) * 2)

    assert brain.prune().originals == [orphaned.original]
    assert (folder / orphaned.original).exists()
    assert brain.prune(apply=True).needed == 1
    assert [(folder / note.original).exists() for note in (needed, orphaned)] == [True, False]

    brain.prune(sleeping=True, apply=True)
    assert not (folder / needed.original).exists()
    assert "sleep" not in live.read_text()
    assert theirs.exists()


def test_pruning_images_keeps_recent_changes_undoable(vault, brain, folder, monkeypatch):
    old = brain.write("Notes/Log.md", prose(9, 300))
    for line in ("One.", "Two."):
        old = brain.write("Notes/Log.md", line, append=True)
    travel(monkeypatch, vault, 400)
    before = (folder / "Notes/Log.md").read_bytes()
    recent = brain.write("Notes/Log.md", "Three.", append=True)

    assert brain.prune(apply=True).images >= 2

    assert all(blobs.load(vault.store, name) is not None for name in blobs.bases(vault.store))
    brain.undo(recent.change)
    assert (folder / "Notes/Log.md").read_bytes() == before
    with pytest.raises(NotFound, match="pruned"):
        brain.undo(old.change)


def test_a_note_is_read_at_any_tier_awake_or_asleep(vault):
    original = put(vault, "Notes/Pumps.md").read_text()
    assert 150 < estimate_tokens(text_at(vault, "Notes/Pumps.md", "base")) <= 256
    sleep(vault, "Notes/Pumps.md", tier="small")
    assert text_at(vault, "Notes/Pumps.md", "full") == original
    assert 256 < estimate_tokens(text_at(vault, "Notes/Pumps.md", "large")) <= 400


def test_a_picture_is_given_only_where_it_is_cheaper(vault, brain):
    put(vault, "Notes/Prose.md", f"{BURIED} " * 80 + "The fault is ERR-4012.")
    put(vault, "Notes/Numbers.md", " ".join(str(number * 7919) for number in range(200)))
    put(vault, "Notes/Book.md", f"{BURIED} " * 2000)

    picture, numbers, book = (brain.picture(name) for name in ("Prose", "Numbers", "Book"))

    with Image.open(picture.image) as image:
        assert image.width * image.height / 750 < picture.image_tokens < picture.text_tokens * 0.55
        assert image.getextrema()[0] < 100
    assert (picture.cheaper, picture.text, "ERR-4012" in picture.exact) == ("image", None, True)
    assert (numbers.cheaper, "7919" in numbers.text) == ("text", True)
    assert (book.cheaper, book.image) == ("text", None)
