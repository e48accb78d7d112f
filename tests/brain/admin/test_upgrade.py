"""A vault that the first release filled with cut sentences."""

import tarfile

import pytest

from nightclerk.brain.admin.upgrade import upgrade
from nightclerk.brain.vault import Vault
from nightclerk.interfaces import Brain
from tests.support.data import files_in
from tests.support.nights import current, run_night
from tests.support.saving import SAVED

pytestmark = pytest.mark.usefixtures("keywords_only")
FRAGMENTS = ("pnpm", "weekday", "thumbnails", "90 rows", "stale lock", "invoices", "Postmark")


@pytest.fixture
def folder(tmp_path):
    with tarfile.open(SAVED / "format-1-fragments.tar.gz") as archive:
        archive.extractall(tmp_path / "vault", filter="data")
    Brain(tmp_path / "vault").home(take=True)
    return tmp_path / "vault"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_no_agent_is_given_a_fragment_before_or_after_and_all_are_still_found(brain, vault, folder):
    stream, before = files_in(folder / "Stream"), brain.context(project="shop").text

    run_night(vault)

    for text in (before, brain.context(project="shop").text):
        assert [words for words in FRAGMENTS if words in text] == []
        assert "Never deploy on a Friday." in text
        assert "renew the domain name" in text
    assert files_in(folder / "Stream") == stream
    assert [path.name for path in folder.glob("Notes/*/*")] == ["Export limit.md"]
    assert current(vault, "Notes/shop/Export limit.md") == ["The export limit is 40 rows a minute."]
    assert [words for words in FRAGMENTS if words not in brain.search(words).hits[0].text] == []
    assert brain.doctor(deep=True).ok


def test_no_line_cut_from_a_conversation_is_recalled_before_the_upgrade(brain):
    recalled = brain.recall("why is the export limit 90 rows a minute", project="shop").text

    assert "40 rows" in recalled
    assert "90 rows" not in recalled


def test_a_folder_of_the_person_is_not_taken_over(brain, vault, folder):
    assert "A page of my own" not in brain.context(project="shop").text
    brain.capture("Never indent with tabs.", project="shop")

    run_night(vault)

    assert files_in(folder / "Projects") == {"shop/Rules.md": b"- A page of my own.\n"}
    assert current(vault, "Clerk Projects/shop/Rules.md") == ["Never indent with tabs."]
    assert Vault.open(str(folder)).layout.projects == "Clerk Projects"


def test_a_line_that_a_person_touched_stays(vault, folder):
    edit(folder / "State/Rules.md", "From now on always use pnpm", "always use pnpm")
    edit(folder / "Notes/shop/Stale lock file.md", "|3 Mar]]\n", "|3 Mar]]\n  - It came back in April.\n")
    edit(folder / "Notes/shop/PDF files decision.md", "|3 Mar]]\n", "|3 Mar]]\n\nAsk the auditors again.\n")

    upgrade(vault)

    assert current(vault, "State/Rules.md") == ["Never deploy on a Friday.", "always use pnpm in this repo."]
    assert len(current(vault, "Notes/shop/Stale lock file.md")) == 1
    assert "Ask the auditors again." in vault.text("Notes/shop/PDF files decision.md")
    assert "invoices as PDF" in vault.text("Archive/Fragments/Notes/shop/PDF files decision.md")


def test_a_fact_that_a_fragment_struck_out_stands_again(vault, folder):
    note = folder / "Notes/shop/Export limit.md"
    edit(note, "- The export limit is 40 rows a minute.", "- ~~The export limit is 40 rows a minute.~~")
    edit(note, "(likely replaced", "(replaced")

    upgrade(vault)

    assert current(vault, "Notes/shop/Export limit.md") == ["The export limit is 40 rows a minute."]


def test_former_rules_are_offered_back_in_one_question(vault, folder):
    run_night(vault)
    [question] = folder.glob("Review/*.md")
    edit(question, "- [ ] From now on always", "- [x] Always")

    run_night(vault)

    assert current(vault, "Clerk Projects/shop/Rules.md") == ["Always use pnpm in this repo."]
    assert "pnpm" not in question.read_text()
    edit(question, "- [ ] No others.", "- [x] No others.")
    run_night(vault)
    assert not question.exists()


def test_undoing_it_brings_every_line_back_for_good(brain, vault, folder):
    before = files_in(folder)
    upgrade(vault)

    brain.undo(brain.history().changes[0].id)

    assert files_in(folder) == before
    run_night(vault)
    assert "Never run it on a weekday." in current(vault, "State/Rules.md")
    assert Vault.open(str(folder)).config.format == 2
