"""Correcting, moving and dropping what was filed."""

import pytest

from nightclerk.brain.routing import refiling
from nightclerk.brain.routing.inputs import precedents
from nightclerk.brain.vault.captures import inbox, ledger
from nightclerk.interfaces.brain import Brain
from nightclerk.schemas.errors import BadInput, NotFound
from tests.brain.mending.conftest import BILLING
from tests.support.nights import current, run_night
from tests.support.plans import say

WRONG, RIGHT = "The billing API allows 40 requests a minute.", "The billing API allows 60 requests a minute."
FRIDAYS = "Invoices go out on Fridays."
RULES = "Projects/shop/Rules.md"


def test_a_correction_takes_the_lines_place_and_the_stream_keeps_what_was_said(brain, vault, filed):
    name = filed(WRONG)

    written = brain.correct(name, RIGHT)
    run_night(vault)

    assert current(vault, BILLING) == [RIGHT]
    assert WRONG in brain.read(name).text
    [found] = brain.whereabouts([name])
    assert (found.standing, found.correction) == ("corrected", written.capture)


def given_to_a_run(brain, prompt):
    return brain.context(project="shop").text + brain.recall(prompt, project="shop").text


def test_search_the_brief_and_recall_give_the_correction_and_not_the_old_line(brain, filed):
    name, prompt = (
        filed(WRONG, project="shop", run="morning"),
        "How many requests does the billing API allow?",
    )
    brain.correct(name, RIGHT)

    assert [hit.text for hit in brain.search("billing API 40 requests").hits if "allows 40" in hit.text] == []
    assert RIGHT in brain.search("billing API requests").hits[0].text
    assert "allows 60" in given_to_a_run(brain, prompt)
    assert "allows 40" not in given_to_a_run(brain, prompt)


def test_a_dropped_rule_is_not_briefed_or_recalled_and_is_still_found(brain, vault):
    say(vault, "start", "Please fix the failing release build of the shop.", "It builds now.")
    say(vault, "rule", "The build is green. From now on, always use tabs in Makefiles.", "Done.")
    run_night(vault)
    prompt = "Should I use tabs in Makefiles?"
    assert "tabs" in given_to_a_run(brain, prompt)

    brain.drop("rule")
    run_night(vault)

    assert "tabs" not in given_to_a_run(brain, prompt)
    assert "The build is green" in brain.context(project="shop").text
    assert brain.search("tabs in Makefiles").hits[0].id == "rule"


def test_the_next_like_capture_follows_a_move(brain, vault, filed):
    brain.move(filed(WRONG), "Notes/Limits.md")
    brain.capture("The billing API allows bursts of requests for a minute.")
    assert run_night(vault).captures[0].notes == ["Notes/Limits.md"]


def test_a_line_can_be_corrected_again_by_its_first_id(brain, vault, filed):
    brain.correct(name := filed(WRONG), RIGHT)
    brain.correct(name, "The billing API has no limit.")
    assert current(vault, BILLING) == ["The billing API has no limit."]


@pytest.mark.parametrize("verb, given", [("correct", [RIGHT]), ("move", ["Notes/Limits.md"]), ("drop", [])])
@pytest.mark.parametrize("place", ["filed", "inbox", "stream", "undone"])
def test_each_is_one_change_whose_undo_restores_every_byte(brain, vault, filed, pages, verb, given, place):
    name = filed(WRONG) if place in ("filed", "undone") else brain.capture(WRONG, type="stream").id
    if place == "stream":
        run_night(vault)
    if place == "undone":
        brain.undo(brain.history(BILLING).changes[0].id)
    before, known, count = pages(), ledger.everything(vault.store), len(brain.history().changes)

    written = getattr(brain, verb)(name, *given)
    after = pages()

    assert len(brain.history().changes) == count + 1
    assert brain.review().questions == []
    undone = brain.undo(written.change)
    assert pages() == before
    assert ledger.everything(vault.store) == known
    brain.undo(undone.id)
    assert pages() == after


def test_a_capture_dropped_from_the_inbox_is_neither_filed_nor_put_back_nor_refiled(brain, vault):
    brain.drop(name := brain.capture(WRONG).id)

    assert run_night(vault).captures == []
    assert brain.whereabouts([name])[0].standing == "dropped"
    assert list(refiling.owed(vault, None, None)) == []


def test_the_night_files_the_correction_of_a_capture_that_had_no_place(brain, vault):
    brain.correct(brain.capture(WRONG).id, RIGHT)
    [result] = run_night(vault).captures
    assert current(vault, result.notes[0]) == [RIGHT]


def test_one_of_several_lines_is_named_by_its_words(brain, vault, filed):
    name = filed(WRONG, FRIDAYS)
    with pytest.raises(BadInput, match=r"Several lines.*Fridays"):
        brain.correct(name, RIGHT)
    with pytest.raises(NotFound, match="No line"):
        brain.drop(name, line="Mondays")

    brain.correct(name, RIGHT, line="40 requests")
    brain.move(name, "Invoices", line="fridays")

    assert current(vault, BILLING) == [RIGHT]
    assert current(vault, "Notes/Invoices.md") == [FRIDAYS]


def test_a_move_into_a_persons_note_only_adds_the_line_and_removes_the_emptied_note(
    brain, vault, filed, write
):
    own = write("Work/APIs.md", "What I know.\n")
    brain.move(filed(WRONG), "apis")

    assert own.read_text().startswith(f"What I know.\n\n- {WRONG} [[Stream/")
    assert vault.text(BILLING) is None


def test_a_task_stays_a_task_and_a_rule_stays_in_its_project(brain, vault):
    task = brain.capture("Renew the certificate.", type="task", project="shop").id
    say(vault, "rule", "The build is green. From now on, always use tabs in Makefiles.", "Done.")
    run_night(vault)

    brain.correct(task, "Renew the domain.")
    brain.correct("rule", "Always use spaces.")

    assert "- [ ] Renew the domain. [[" in vault.text("Projects/shop/Worklist.md")
    assert current(vault, RULES) == ["Always use spaces."]
    assert "spaces" not in brain.context(project="other").text
    with pytest.raises(BadInput, match="another project"):
        brain.move("rule", "Projects/other/Rules.md")


def test_a_move_is_a_precedent_until_it_is_undone(brain, vault, filed):
    written = brain.move(filed(WRONG), "Notes/Platform/Limits.md")
    assert [note for _, note in precedents.recent(vault)] == ["Notes/Platform/Limits.md"]
    brain.undo(written.change)
    assert precedents.recent(vault) == []


def test_a_secret_in_a_correction_is_masked(brain, filed, pages):
    brain.correct(filed(WRONG), "The key is " + (key := "ghp_" + "a1B2c3D4e5F6" * 3))
    assert not any(key.encode() in data for data in pages().values())


def test_an_agent_cannot_mend_a_line_on_anothers_board(vault):
    name = Brain(vault, agent="scout").capture("Blocked on the vendor's reply.", type="blocker").id
    run_night(vault)
    board = vault.text("Agents/scout/Board.md")

    Brain(vault, agent="other").drop(name)

    assert "vendor" in board
    assert vault.text("Agents/scout/Board.md") == board


def test_forgetting_a_capture_takes_its_words_off_the_page_of_mends(brain, filed, pages):
    brain.drop(name := filed(WRONG, FRIDAYS), line="Fridays")
    brain.forget(name, apply=True)
    assert [path for path, data in pages().items() if b"Fridays" in data] == []


def test_forgetting_follows_a_line_into_a_persons_note(brain, filed, write):
    own = write("APIs.md", "What I know.\n")
    brain.move(name := filed(WRONG), "APIs")
    brain.forget(name, apply=True)
    assert own.read_text().strip() == "What I know."


def test_a_private_capture_is_mended_where_it_is_and_by_its_advisor_alone(vault, pages):
    name = (coach := Brain(vault, agent="coach")).capture(WRONG, private=True).id

    written = coach.correct(name, RIGHT)

    assert [path for path, data in pages().items() if b"billing" in data] == [written.path]
    assert RIGHT in coach.context().text
    with pytest.raises(NotFound):
        Brain(vault, agent="other").drop(name)


def test_away_from_the_home_it_waits_for_the_next_night(vault, folder, filed, monkeypatch, tmp_path):
    name = filed(WRONG)
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("NIGHTCLERK_STATE", str(tmp_path / "laptop"))
        assert Brain(folder).correct(name, RIGHT).outcome == "captured"
    assert current(vault, BILLING) == [WRONG]

    run_night(vault)

    assert current(vault, BILLING) == [RIGHT]
    assert inbox.waiting(vault) == []


def test_a_capture_whose_line_was_replaced_is_not_said_to_be_left_in_the_stream(brain, vault):
    brain.capture(WRONG, key="old")
    run_night(vault)
    brain.capture(RIGHT, key="new", replaces="old")
    run_night(vault)

    assert [found.standing for found in brain.whereabouts(["old", "new"])] == ["replaced", "filed"]


def test_a_dropped_rule_is_not_briefed_as_the_title_of_its_conversation(brain, vault):
    say(vault, "rule", "From now on, always use tabs in Makefiles.", "Done.")
    run_night(vault)
    brain.drop("rule")
    run_night(vault)

    assert "tabs" not in brain.context(project="shop").text


@pytest.mark.parametrize("verb", ["correct", "drop"])
def test_a_mended_exchange_leaves_the_brief_and_its_neighbour_stays(brain, vault, verb):
    say(vault, "first", "Look at the slow invoices page.", "It is fine.")
    say(vault, name := "second", "Keep the jobs in Redis for now.", "The jobs are in Redis.")
    run_night(vault)
    written = brain.drop(name) if verb == "drop" else brain.correct(name, "The jobs are in Postgres.")

    brief = brain.context(project="shop").text
    assert "Redis" not in brief
    assert "slow invoices" in brief
    if verb == "correct":
        assert [hit.path for hit in brain.search("jobs").hits if "Redis" in hit.text] == []
    brain.undo(written.change)
    assert "Redis" in brain.context(project="shop").text


def test_a_line_is_corrected_though_words_were_typed_after_its_citation(brain, filed, folder):
    name, note = filed("The limit is 40 a minute."), folder / BILLING
    note.write_text(note.read_text().rstrip() + " ask Ines\n")

    assert brain.correct(name, "The limit is 60 a minute.").path == BILLING
    *_, corrected, typed = note.read_text().splitlines()
    assert (corrected.partition(" [[")[0], typed) == ("- The limit is 60 a minute.", "  - ask Ines")


def test_what_was_typed_under_a_line_moves_with_it(brain, filed, folder):
    name, note = filed("The limit is 40 a minute.", "Invoices go out on Fridays."), folder / BILLING
    note.write_text(note.read_text().replace("]]\n", "]]\n  - ask Ines\n", 1))
    brain.move(name, "Limits")

    moved = [line.partition(" [[")[0] for line in (folder / "Notes/Limits.md").read_text().splitlines()[-3:]]
    assert moved == ["- The limit is 40 a minute.", "  - ask Ines", "- Invoices go out on Fridays."]
    assert not note.exists()
