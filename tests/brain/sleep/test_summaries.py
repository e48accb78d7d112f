import pytest

from nightclerk.brain.markdown import parse_note, parse_text
from nightclerk.brain.sleep.summaries import summarise
from nightclerk.brain.sleep.summary_checks import problems
from nightclerk.brain.text.literals import invented
from tests.brain.sleep.notes import BURIED, prose, put, sleep
from tests.support.claude import Say, text_of

CITED = "[[Stream/2026/2026-03-04#^k7f3|4 Mar]]"
HEAD = "---\nzip: 01234 # kept\ntags: [a, b]\n---\n"
NOTE = parse_text(
    "Pumps.md",
    f"{HEAD}# Pumps\n\n{prose(1)}\n\n## Limits\n\n- It is so. {CITED}\n"
    "- Chores\n  - [ ] Bleed valve 7\n- [x] Oil it\n\n## Odds\n\nA quotable remark. ^remark\n",
)


def test_a_summary_keeps_properties_tasks_citations_and_what_links_lead_to():
    text = summarise(NOTE, "small", ["Limits", "^remark"]).text

    assert text.startswith(HEAD + "# Pumps\n")
    assert all(
        kept in text for kept in ("- [ ] Bleed valve 7", CITED, "## Limits", "A quotable remark. ^remark")
    )
    assert "## Odds" not in text
    assert "Oil it" not in text


@pytest.mark.parametrize(
    ("old", "new", "objection"),
    [
        ("# Pumps", "# Pumps\n\nIt holds 12345 litres.", "invents 12345"),
        ("# Pumps", "# Pumps\n\nSee pump_control.py.", "invents pump_control.py"),
        ("# Pumps", "# Pumps\n\nSee [[Elsewhere]].", "invents a link"),
        ("zip: 01234", "zip: 668", "changes the property zip"),
        ("- [ ] Bleed valve 7", "", "drops the task"),
        (CITED, "", "drops the citation"),
        ("## Limits", "", "drops #Limits"),
    ],
)
def test_the_check_finds_each_fault(old, new, objection):
    good = summarise(NOTE, "small", ["Limits"]).text
    assert problems(NOTE, good, ["Limits"]) == []
    assert objection in " ".join(problems(NOTE, good.replace(old, new), ["Limits"]))


def test_a_number_is_known_only_whole():
    assert invented("40 of 1,000", "400 of 1000") == ["40"]


def test_a_list_item_keeps_what_it_is_an_item_of():
    note = parse_text(
        "Plan.md",
        f"# Plan\n\n## Non-goals\n\n- Support `windows_xp` kiosks by default\n\n## Plant\n\n{prose(3)}",
    )
    assert "- Non-goals: Support `windows_xp` kiosks by default" in summarise(note, "large").text


def test_a_replaced_fact_is_not_brought_back():
    struck = f"- ~~The limit must never exceed 40 requests.~~ {CITED} (replaced by {CITED})"
    assert "40 requests" not in summarise(parse_text("Api.md", f"{struck}\n\n{prose(4)}"), "large").text


def test_a_heading_that_another_note_links_to_survives_sleep(vault):
    file = put(vault, "Notes/Pumps.md")
    put(vault, "Index.md", "See [[Pumps#Yard]].", ours=False)
    sleep(vault, "Notes/Pumps.md")
    assert [heading.text for heading in parse_note("", file.read_bytes()).headings] == ["Pumps", "Yard"]


def test_claude_is_asked_once_and_never_in_a_dry_run(claude, vault, brain):
    file = put(vault, "Notes/Pumps.md")
    claude.will({"points": ["The plant has many pumps that feed one another. " * 9]}, {"points": ["Pumps."]})
    brain.sleep("Pumps")
    assert claude.requests == []

    notes = sleep(vault, "Notes/Pumps.md") + sleep(vault, "Notes/Pumps.md", tier="large")
    assert [note.summariser for note in notes] == ["claude"]
    assert "- The plant has many pumps" in file.read_text()
    assert BURIED in text_of(claude.requests[0])


def test_stepping_down_sends_claude_the_original_and_not_the_summary(vault, claude):
    put(vault, "Notes/Pumps.md")
    claude.will({"points": ["The plant has many pumps that feed one another. " * 20]}, {"points": ["Pumps."]})
    sleep(vault, "Notes/Pumps.md")
    [note] = sleep(vault, "Notes/Pumps.md", tier="small")

    assert (note.tier, note.summariser) == ("small", "claude")
    assert BURIED in text_of(claude.requests[1])
    assert "feed one another" not in text_of(claude.requests[1])


def test_an_invention_is_sent_back_once_and_never_written(claude, vault):
    file = put(vault, "Notes/Pumps.md")
    claude.always({"points": ["The pumps run at 98765 bar."]})

    [note] = sleep(vault, "Notes/Pumps.md")

    assert "it invents 98765" in text_of(claude.requests[1])
    assert (note.summariser, len(claude.requests)) == ("extractive", 2)
    assert "failed the checks" in note.why
    assert "98765" not in file.read_text()


def test_a_refusal_is_reported_with_the_fallback(claude, vault):
    put(vault, "Notes/Pumps.md")
    claude.will(Say("", stop_reason="refusal"))
    [note] = sleep(vault, "Notes/Pumps.md")
    assert note.summariser == "extractive"
    assert "declined" in note.why
