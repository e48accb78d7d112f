"""A person's week: what is due, what happened, and what they take back."""

from datetime import timedelta

import pytest

from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import BadInput, NotFound
from tests.support.data import files_in
from tests.support.nights import plan_of, run_night

WORKLIST = "State/Worklist.md"


@pytest.fixture(autouse=True)
def keywords_only(monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_SEARCH__EMBEDDER", "none")


@pytest.fixture
def day(vault):
    return lambda ahead: str(vault.now().date() + timedelta(ahead))


def due(brain, **options):
    return {item.text: item.due for item in brain.agenda(**options).items}


def part(brain, name):
    return "\n".join(next(part["lines"] for part in brain.context().parts if part["name"] == name))


def test_a_dated_capture_is_due_before_and_after_the_night(brain, vault, day):
    brain.capture("pay the window cleaner tomorrow", at=day(-3))
    brain.capture("optician in 3 days at 9.15")
    brain.capture("the sweep comes tomorrow", at=day(-3))
    wanted = {"pay the window cleaner tomorrow": day(-2), "optician in 3 days at 9.15": f"{day(3)}T09:15"}
    assert due(brain) == wanted
    assert f"Overdue since {day(-2)}" in part(brain, "agenda")
    report = vault.text(run_night(vault).report)
    assert due(brain) == wanted
    assert "optician" in part(brain, "agenda")
    assert report.partition("\n## ")[2].startswith(f"Overdue or due soon\n\n- Overdue since {day(-2)}")


def test_a_box_in_the_persons_own_note_counts_until_it_is_ticked(brain, vault, write, day):
    write(
        f"Daily/{day(-1)}.md", "- [ ] ring the vet tomorrow\n- [ ] oil the gate\n```\n- [ ] code today\n```\n"
    )
    write("House.md", f"- [ ] Bleed the radiators 📅 {day(2)}\n- [ ] paint it tomorrow\n")
    assert due(brain) == {
        "ring the vet tomorrow": day(0),
        "Bleed the radiators": day(2),
        "oil the gate": None,
    }
    run_night(vault)
    assert "oil the gate" in part(brain, "open_work")
    assert "radiators" in part(brain, "agenda")
    write("House.md", f"- [x] Bleed the radiators 📅 {day(2)}\n")
    assert "radiators" not in part(brain, "agenda")


@pytest.mark.parametrize("by_plug_in", [False, True])
def test_a_recurring_task_that_is_ticked_comes_back_once(brain, vault, write, day, by_plug_in):
    brain.capture("feed the starter every 3 days", at=day(0))
    run_night(vault)
    page = vault.text(WORKLIST)
    line = next(line for line in page.split("\n") if "starter" in line)
    ticked, following = line.replace("[ ]", "[x]"), line.replace(f"📅 {day(0)}", f"📅 {day(3)}")
    write(WORKLIST, page.replace(line, f"{following}\n{ticked} ✅ {day(0)}" if by_plug_in else ticked))
    run_night(vault)
    assert [item.due for item in brain.agenda().items] == [day(3)]
    assert [entry.closed for entry in brain.timeline(about="starter").entries] == [
        [],
        ["feed the starter every 3 days"],
    ]


def test_an_appointment_moves_and_a_project_keeps_its_own(brain, vault, day):
    brain.capture("osteopath in 2 days", at=day(-1))
    brain.capture("TODO: ship the patch by tomorrow", project="shop")
    run_night(vault)
    brain.capture(f"osteopath moved to {day(5)}")
    run_night(vault)
    assert list(due(brain, project="blog").values()) == [day(5)]
    assert list(due(brain, project="shop").values()) == [day(1), day(5)]


def test_a_fetched_page_puts_nothing_on_the_agenda(brain, vault):
    brain.capture("Send your details by tomorrow", source="https://example.org/offer")
    assert due(brain) == {}
    run_night(vault)
    assert due(brain) == {}


def test_a_models_line_gets_its_date_and_its_link(brain, vault, write, day):
    write("People/Ines.md", "A neighbour.\n")
    name = brain.capture("ines lands tomorrow 7pm").id
    change = {
        "do": "add",
        "note": "Notes/Home/Visits.md",
        "quote": "ines lands tomorrow 7pm",
        "text": "Ines is arriving.",
    }
    run_night(vault, plan_of((name, change), notes=["Notes/Home/Visits.md"]))
    assert due(brain) == {"Ines is arriving.": f"{day(1)}T19:00"}
    assert [link.remarks for link in brain.read("Ines").backlinks if link.remarks] == [
        [f"{day(0)}: Ines is arriving."]
    ]


def test_a_remark_links_to_the_persons_note_and_makes_no_twin(brain, vault, folder, write):
    write("People/Ines Baptista.md", text := "---\naliases: [Nessa]\n---\nA neighbour.\n")
    brain.capture("Ines Baptista keeps bees")
    brain.capture("nessa has the spare key")
    run_night(vault)
    assert vault.text("People/Ines Baptista.md") == text
    assert [path for path in files_in(folder) if path.startswith("Notes/")] == ["Notes/General/Remarks.md"]
    assert sum(len(link.remarks) for link in brain.read("Ines Baptista").backlinks) == 2
    brain.capture("lent Nesas the ladder")
    brain.capture("the ladder is in the shed")
    assert len(brain.timeline(about="Ines Baptista").entries) == 3


def test_search_goes_by_the_day_that_a_line_names(brain, vault, day):
    brain.capture("The sweep comes tomorrow.", at=day(-40))
    brain.capture(f"The glazier comes on {day(1)}.")
    brain.capture("The allotment fee is 40.", at=day(-9))
    brain.capture(f"The allotment fee is 55 from {day(20)}.")
    run_night(vault)
    assert "glazier" in brain.search("who comes tomorrow").hits[0].text
    assert "is 40" in brain.search("allotment fee").hits[0].text
    assert "is 55" in brain.search("allotment fee", as_of=day(21)).hits[0].text


def test_readings_are_a_series_and_a_board_has_a_line_for_each_subject(brain, vault, day):
    for back, value in enumerate((61, 58, 61)):
        brain.capture(f"resting pulse {value}", at=day(back - 3))
    for status in ("sleep is short", "shoulder rehab has begun", "sleep is back to normal"):
        brain.capture(f"Status: {status}", agent="health")
    run_night(vault)
    series = vault.text("Notes/General/Resting pulse.md")
    assert series.count(": resting pulse ") == 3
    assert "replaced" not in series
    assert vault.text("Agents/health/Board.md").count("\n- **") == 2


@pytest.mark.parametrize(("choice", "stays"), [(1, False), (2, True)])
def test_a_goal_that_seems_given_up_is_asked_about(brain, vault, day, choice, stays):
    brain.capture("Goal: learn the accordion", at=day(-5))
    brain.capture("practised the accordion for 40 minutes", at=day(-2))
    brain.capture("thanks!")
    assert "## Left unfiled\n\n- thanks!" in vault.text(run_night(vault).report)
    assert brain.review().questions == []
    brain.capture("giving up on the accordion")
    run_night(vault)
    [question] = brain.review().questions
    brain.review(question.id, choice)
    run_night(vault)
    assert ("accordion" in part(brain, "goals")) is stays
    assert brain.review().questions == []


def test_a_private_capture_reaches_only_its_advisor(brain, vault, folder):
    health, social = Brain(vault, agent="health"), Brain(vault, agent="social")
    receipt = health.capture("biopsy at the quayside clinic tomorrow", private=True)
    health.capture("walked to work")
    assert "quayside" not in health.route_brief().text
    run_night(vault)
    assert [path for path, data in files_in(folder).items() if b"quayside" in data] == [receipt.path]

    def seen_by(reader):
        shown = (reader.search("quayside biopsy").hits, reader.context(), reader.agenda(), reader.timeline())
        return [
            "biopsy at" in str(result) for result in (*shown, reader.recall("biopsy at the quayside clinic"))
        ]

    assert all(seen_by(health)[:4])
    for other in (social, brain):
        assert not any(seen_by(other))
        with pytest.raises((BadInput, NotFound)):
            other.read(receipt.path)
    brain.forget(receipt.id, apply=True)
    assert not any(b"quayside" in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_a_private_capture_needs_an_advisor(brain):
    with pytest.raises(BadInput, match="--agent"):
        brain.capture("a worry", private=True)


def test_a_timeline_takes_its_period_in_words(brain, day):
    for back in (40, 1, 0):
        brain.capture(f"pruned row {back}", at=day(-back))
    assert [entry.text for entry in brain.timeline(since="yesterday", until="yesterday").entries] == [
        "pruned row 1"
    ]
    with pytest.raises(BadInput, match="day-first or month-first"):
        brain.timeline(since="3/4/2026")
