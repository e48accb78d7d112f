"""Questions, answers, and what happens without one."""

from datetime import timedelta

import pytest

from nightclerk.brain.vault import Vault
from nightclerk.schemas.errors import BadInput, NotFound
from tests.support.nights import current, filed_lines, outcomes, plan_of, run_night


@pytest.fixture
def two_domains(folder):
    for path, text in (
        ("Kitchen/Oven", "The oven timer takes a battery."),
        ("Garden/Hose", "The hose timer takes a battery."),
    ):
        (note := folder / "Notes" / f"{path}.md").parent.mkdir(parents=True)
        note.write_text(text + "\n")


def ask(brain, vault, text="Each timer drains a battery within 3 weeks."):
    brain.capture(text, key="timer")
    [result] = run_night(vault).captures
    assert result.outcome == "review" and result.domain in ("Kitchen", "Garden")
    return result


def test_a_ticked_box_is_applied_and_like_cases_follow(brain, vault, folder, two_domains):
    result = ask(brain, vault)
    other = ({"Kitchen", "Garden"} - {result.domain}).pop()
    question = folder / result.notes[0]
    question.write_text(
        question.read_text().replace(f"[ ] File it under {other}", f"[x] File it under {other}")
    )
    brain.capture("A timer drains its battery within weeks of frost.", key="alike")

    routed = run_night(vault)

    assert [(item.outcome, item.domain) for item in routed.captures] == [("filed", other)] * 2
    assert not question.exists()


def test_a_persons_note_is_edited_only_when_they_say_so(brain, vault, two_domains):
    ask(brain, vault, "The timer takes a battery.")
    [question] = brain.review().questions
    choice = next(number for number, label in enumerate(question.choices, 1) if "your note" in label)
    with pytest.raises(BadInput):
        brain.review(question.id, 99)
    with pytest.raises(NotFound):
        brain.review("absent", 1)
    assert brain.review(question.id, choice).questions[0].answer == choice

    [note] = run_night(vault).captures[0].notes

    assert note in ("Notes/Kitchen/Oven.md", "Notes/Garden/Hose.md")
    assert current(vault, note) == ["The timer takes a battery."] and "updated" not in vault.text(note)


def test_an_unanswered_question_lapses_to_a_provisional_line(brain, vault, two_domains, monkeypatch):
    asked = ask(brain, vault)
    assert not run_night(vault).captures
    later = vault.now() + timedelta(days=7)
    monkeypatch.setattr(Vault, "now", lambda _: later)

    [result] = run_night(vault).captures

    assert (result.outcome, result.domain) == ("provisional", asked.domain) and not brain.review().questions
    assert filed_lines(vault, result.notes[0])[0].fact.marks == ("provisional",)


def test_ten_questions_a_night_and_a_doubt_overwrites_nothing(brain, vault):
    note = "Notes/shop/Parts.md"
    brain.capture("Part zero weighs 5 kg.", key="old")
    run_night(
        vault, plan_of(("old", {"do": "add", "note": note, "quote": "Part zero weighs 5 kg."}), notes=[note])
    )
    entries = []
    for number in range(10):
        brain.capture(text := f"Part {number} is blue.", key=f"p{number}")
        entries.append(
            (f"p{number}", {"do": "add", "note": note, "quote": text, "text": f"Part {number}: blue."})
        )
    brain.capture("Part zero weighs 6 kg.", key="new")
    plan = plan_of(
        *entries, ("new", {"do": "supersede", "note": note, "line": "old", "quote": "Part zero weighs 6 kg."})
    )
    for entry in plan["captures"]:
        entry["confidence"] = 0.6 if entry["id"] == "new" else 0.3

    assert list(outcomes(run_night(vault, plan)).values()) == ["review"] * 10 + ["provisional"]
    assert not any(line.is_struck for line in filed_lines(vault, note))

    brain.review("p3", 1)
    brain.review("p4", len(brain.review().questions[0].choices))
    run_night(vault)
    assert (
        current(vault, note) == ["Part zero weighs 6 kg.", "Part 3: blue."]
        and len(brain.review().questions) == 8
    )


def test_an_undone_filing_stays_undone_until_a_person_asks_for_it_again(brain, vault):
    brain.capture("The cache holds 9 pages.", key="cache", agent="scout")
    [note] = run_night(vault).captures[0].notes
    brain.undo(brain.history(note).changes[0].id)
    run_night(vault)
    assert vault.text(note) is None and "Cache" not in vault.text("Maps/Catalog.md")

    brain.review("cache", 2)
    run_night(vault)

    assert current(vault, note) == ["The cache holds 9 pages."]


def test_a_withdrawal_in_other_words_is_asked_about_and_named_in_the_report(brain, vault, embedder):
    for text in ("Goal: cycle across the Alps", "Goal: learn Portuguese", "TODO: repaint the shed"):
        brain.capture(text, at=vault.now() - timedelta(3))
    run_night(vault)
    for text in ("no more mountain bike tours for me", "the shed is 3 m wide", "we have no milk"):
        brain.capture(text)
    report = vault.text(run_night(vault).report)
    [question] = brain.review().questions
    assert "Alps" in question.body
    assert "|Does this goal still stand?]] Goal: cycle across the Alps [[Stream/" in report
