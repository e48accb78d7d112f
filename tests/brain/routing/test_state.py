"""State pages, journals, generated pages and the sweep."""

import pytest

from nightclerk.brain.markdown import parse_text
from nightclerk.brain.projections import maps
from nightclerk.brain.search import open_index
from nightclerk.brain.text.tokens import estimate_tokens
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import BadInput
from tests.support.data import files_in
from tests.support.nights import current, filed_lines, plan_of, run_night

WORKLIST, MORE = "State/Worklist.md", "State/More/Worklist.md"


def test_a_box_ticked_by_hand_closes_the_task_and_routes_its_outcome(brain, vault, folder):
    brain.capture("TODO: rotate the staging keys", key="keys")
    brain.capture("TODO: rotate the production keys")
    run_night(vault)
    first = next(line for line in vault.text(WORKLIST).splitlines() if "staging" in line)
    ticked = first.replace("[ ]", "[x]") + " the new ones expire in 90 days"
    (folder / WORKLIST).write_text(vault.text(WORKLIST).replace(first, ticked) + "- [ ] my own task\n")

    [outcome] = run_night(vault).captures

    assert current(vault, WORKLIST) == ["rotate the production keys"] and "my own task" in vault.text(
        WORKLIST
    )
    assert "expire in 90 days" in current(vault, outcome.notes[0])[0]
    assert filed_lines(vault, f"Archive/State/Done {vault.now():%Y-%m}.md")[0].cited == ["keys", outcome.id]


def test_state_stays_under_its_caps_and_loses_nothing(brain, vault, folder):
    for number in range(45):
        run = {"agent": "ops", "run": f"run-{number}", "project": f"project-{number % 30}"}
        brain.capture(f"TODO: review ticket {number} with the whole billing team", **run | {"project": None})
        brain.capture(f"Blocked on approval number {number} from the security team.", **run)
        brain.capture(f"Status: step {number} of the long migration is now under way.", **run)
    run_night(vault)

    for path, data in files_in(folder).items():
        if cap := parse_text(path, data.decode()).value("cap_tokens"):
            assert estimate_tokens(data.decode()) <= int(cap), path
    assert len(current(vault, WORKLIST)) + len(current(vault, MORE)) == 45 and current(vault, MORE)
    board = filed_lines(vault, "Agents/ops/Board.md")
    assert len({line.subject for line in board}) == len(board) and "number 44" in board[-1].fact.words
    assert len(board) + len(filed_lines(vault, "Agents/ops/History.md")) == 45
    assert vault.text("Home.md").count("[[Agents/ops/Journal/") == 10
    assert [entry.run for entry in Brain(vault, agent="ops").journal().entries] == [
        f"run-{n}" for n in range(44, 39, -1)
    ]
    with pytest.raises(BadInput):
        Brain(vault, agent="scout").journal(of="ops")

    (folder / WORKLIST).write_text(vault.text(WORKLIST).replace("[ ]", "[x]"))
    waiting = current(vault, MORE)
    run_night(vault)
    assert sorted(current(vault, WORKLIST)) == sorted(waiting) and "More/" not in vault.text(WORKLIST)


def test_every_note_of_ours_is_in_a_capped_map_however_many_there_are(vault, folder):
    (folder / "Notes" / "shop").mkdir(parents=True)
    (folder / "Notes" / "shop" / "One.md").write_text(
        "---\nid: nc-1\ntype: knowledge\nowner: ops\n---\n" + "Words. " * 50
    )
    [card] = (card for card in open_index(vault).notes() if card.kind == "note")
    cards = [card._replace(path=f"Notes/shop/Note {number}.md") for number in range(3000)]

    pages = maps.render_maps(vault.layout, cards)

    assert max(map(estimate_tokens, pages.values())) <= maps.MAP_CAP
    assert sum(text.count("- [[Notes/") for path, text in pages.items() if "/Domains/" in path) == 3000
    assert sum("Catalog" in path for path in pages) <= maps.CATALOG_PAGES
    assert "older notes are not listed" in pages[f"Maps/Catalog ({maps.CATALOG_PAGES}).md"]


def test_a_hand_edit_to_a_generated_page_is_rescued_once(brain, vault, folder):
    brain.capture("The cache holds 9 pages.")
    run_night(vault)
    catalog = vault.text("Maps/Catalog.md")
    (folder / "Maps" / "Catalog.md").write_text(catalog + "\nThe boiler code is 4417.\n")

    [rescued] = run_night(vault).captures

    assert current(vault, rescued.notes[0]) == ["The boiler code is 4417."]
    assert not run_night(vault).captures and "\nThe boiler" not in vault.text("Maps/Catalog.md")


def derive(folder, name, line):
    (path := folder / "Notes" / "shop" / f"{name}.md").parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---\nid: nc-{name.lower()}\n---\n## Summary\n\n{line}\n")
    return f"Notes/shop/{name}.md"


def test_the_sweep_marks_what_was_derived_from_a_changed_section(vault, folder):
    source = folder / "Notes" / "Vendor.md"
    source.write_text(
        "## Limits\n\nThe API allows 40 requests a minute. Support answers on weekdays.\n\n## Other\n\nNone.\n"
    )
    first = derive(folder, "First", "- The API allows 40 requests a minute. [[Vendor#Limits]]")
    second = derive(folder, "Second", "- The API allows 40 requests a minute. [[First#Summary]]")
    loose = derive(folder, "Loose", "- Expect support only on weekdays. [[Vendor#Limits]]")
    run_night(vault)

    source.write_text(source.read_text().replace("40", "60").replace("None", "Some"))
    run_night(vault)
    assert current(vault, first) == current(vault, second) == ["The API allows 40 requests a minute."]
    assert [filed_lines(vault, path)[0].fact.marks for path in (first, second)] == [("stale",), ("stale",)]
    assert filed_lines(vault, loose)[0].fact.marks == ()

    source.write_text(
        (before := source.read_text()).replace("Support answers on weekdays.", "We are on our own.")
    )
    routed = run_night(vault)
    assert filed_lines(vault, loose)[0].fact.marks == ("stale",)
    assert "marked stale: 3" in vault.text(routed.report)

    source.write_text(before)
    run_night(vault)
    assert filed_lines(vault, loose)[0].fact.marks == ()


def test_the_sweep_follows_our_own_changes_in_the_same_night(brain, vault, folder):
    note, old, new = "Notes/shop/Pool.md", "The pool size is 10.", "The pool size is 25."
    brain.capture(old, key="old", agent="ops")
    board = {"do": "set_state", "page": "board", "subject": "pool", "quote": old}
    run_night(vault, plan_of(("old", {"do": "add", "note": note, "quote": old}, board), notes=[note]))
    derived = derive(folder, "Sizing", f"- {old} [[Pool#Facts]]")
    brain.capture(new, key="new", agent="scout")

    run_night(vault, plan_of(("new", {"do": "supersede", "note": note, "line": "old", "quote": new})))

    assert filed_lines(vault, derived)[0].fact.marks == ("stale",)
    assert filed_lines(vault, "Agents/ops/Board.md")[0].fact.marks == ("stale",)


def test_the_report_suggests_a_saved_source_on_the_days_work(brain, vault, folder):
    for name, text in (("Pools", "A connection pool should be small."), ("Bread", "Rye dough is sticky.")):
        (folder / "Sources" / name).mkdir(parents=True)
        (folder / "Sources" / name / f"{name}.md").write_text(text)
    brain.capture("The connection pool is too small.")
    reading = vault.text(run_night(vault).report).partition("## Worth reading")[2]
    assert "Pools" in reading and "Bread" not in reading
