"""Undoing filings and answers, and what lint keeps across an undo or a night."""

import pytest

from nightclerk.brain.lint.passes import quick_pass
from nightclerk.brain.lint.records import latest_findings
from nightclerk.schemas.errors import NotFound
from tests.brain.mending.conftest import BILLING
from tests.support.conversations import play, talk
from tests.support.nights import current, plan_of, run_night

FIRST, SECOND = "Invoices go out on Fridays.", "Invoices are numbered by year."


def latest(brain, reason):
    return next(change.id for change in brain.history().changes if change.reason.startswith(reason))


@pytest.fixture
def answered(brain, vault):
    """A capture whose question was answered and applied."""
    name = brain.capture(FIRST).id
    run_night(vault, plan_of((name, {"do": "ask", "question": "Where?", "options": [BILLING]})))
    [question] = brain.review().questions
    brain.review(question.id, 1)
    run_night(vault)
    assert current(vault, BILLING) == [FIRST]
    return name, question


def test_each_capture_of_an_undone_filing_gets_a_choice_of_note(brain, vault, write):
    write("Office.md", "Mine.\n")
    names = [brain.capture(text).id for text in (FIRST, SECOND)]
    entries = zip(
        names, ({"do": "add", "note": BILLING, "quote": text} for text in (FIRST, SECOND)), strict=True
    )
    run_night(vault, plan_of(*entries, notes=[BILLING]))

    assert brain.undo(latest(brain, "File")).asks == names
    assert brain.fate(BILLING).captures[0].standing == "review"
    brain.review(names[0], brain.review().questions[0].choices.index("File it in Office") + 1)
    brain.review(names[1], 1)
    run_night(vault)

    assert current(vault, "Office.md") == [FIRST]
    assert [found.standing for found in brain.whereabouts(names)] == ["filed", "stream"]


def test_an_undone_answer_is_open_again_and_nothing_is_filed(brain, vault, answered):
    brain.undo(latest(brain, "Apply an answer"))
    run_night(vault)

    assert [question.answer for question in brain.review().questions] == [None]
    assert vault.text(BILLING) is None


def test_undoing_the_asking_says_beforehand_what_stays(brain, pages, answered):
    before = pages()
    told = brain.undo(latest(brain, "Ask about"), dry_run=True)

    assert pages() == before
    assert told.stays == {answered[0]: [BILLING]}
    assert told.asks == []
    assert brain.undo(told.undid).account == told.account


def test_an_answered_question_can_be_looked_up(brain, answered):
    question = answered[1]
    fate = brain.fate(question.id)

    assert fate.answer == question.choices[0]
    assert fate.captures[0].lines[0].path == BILLING
    with pytest.raises(NotFound, match="was settled on"):
        brain.review(question.id, 1)


@pytest.mark.parametrize("undone", [0, 1, 2])
def test_undoing_a_filing_takes_out_its_line_alone(brain, vault, filed, undone):
    said, changes = [FIRST, SECOND, "Invoices are kept for ten years."], []
    for number, text in enumerate(said):
        filed(text, tags=[f"t{number}"])
        changes.append(latest(brain, "File"))

    brain.undo(changes[undone])

    assert current(vault, BILLING) == said[:undone] + said[undone + 1 :]
    assert "# Billing\n\n## Facts\n\n- " in vault.text(BILLING)


def test_a_repair_mends_a_whole_line_and_its_finding_survives_an_undo_and_a_night(brain, vault, write):
    write("New.md", "---\naliases: [Old]\n---\nText.[^1]\n\n[^1]: Smith2020\n")
    index = write("Index.md", "[[Old]] and [[Old|alias]]\n")

    repaired = brain.lint(fix=True)
    assert index.read_text() == "[[New|Old]] and [[New|alias]]\n"
    assert repaired.errors == 0
    brain.undo(repaired.change)
    quick_pass(vault)

    broken = [item for item in latest_findings(vault).findings if item.rule == "broken-link"]
    assert [(item.path, item.fixable) for item in broken] == [("Index.md", True)]


def test_a_quick_pass_does_not_speak_for_notes_that_were_never_checked(vault, write):
    write("Index.md", "[[Nowhere]]\n")
    assert "Not yet checked: 1 more" in quick_pass(vault).headline


def test_the_question_about_an_undone_rule_is_about_its_words_and_not_the_whole_exchange(
    brain, vault, write, tmp_path
):
    write("Notes/Habits.md", "How we work.\n")
    play(
        vault.location,
        [talk("The page is slow. From now on, never deploy on a Friday.", "Noted.")],
        "shop",
        tmp_path,
    )
    run_night(vault)
    brain.undo(brain.history("Projects/shop/Rules.md").changes[0].id)
    [question] = brain.review().questions
    assert "slow" not in question.body

    brain.review(question.id, question.choices.index("File it in Notes/Habits") + 1)
    run_night(vault)
    assert "deploy on a Friday" in vault.text("Notes/Habits.md")
    assert "slow" not in vault.text("Notes/Habits.md")
