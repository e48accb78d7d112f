"""What the offline planner makes of a day."""

import re
from datetime import datetime
from pathlib import Path

import pytest

from nightclerk.brain.markdown import parse_text
from nightclerk.brain.routing.planners.offline.closes_task import closes
from nightclerk.brain.routing.planners.offline.matching import repeats
from nightclerk.brain.routing.planners.offline.replaces_fact import replaces
from nightclerk.brain.routing.planners.offline.split import split_capture
from nightclerk.brain.text.tokens import estimate_tokens
from nightclerk.brain.vault.captures import stream
from nightclerk.schemas.capture import Capture
from tests.support.nights import current, filed_lines, outcomes, run_night


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Oslo is the capital of Norway.", "fact"),
        ("If you pass `--force`, you lose your local edits!", "fact"),
        ("Always Quote Shell Variables. I got bitten by this again.", "fact"),
        ("We chose SQLite for the cache.", "decision"),
        ("Never force-push to main.", "rule"),
        ("The user prefers tabs over spaces.", "preference"),
        ("We still need to archive the old logs.", "task"),
        ("Sometimes I need to see who changed a line. To do that, run `git blame` on the file:", "fact"),
        ("I am allergic to peanuts.", "fact"),
        ("Die Datenbank wird jede Nacht gesichert.", "fact"),
        ("The importer probably leaks file handles.", "belief"),
        ("Blocked on the security review.", "blocker"),
        ("The tart needs to be baked for longer in my oven.", "fact"),
        ("Running migrations twice corrupts the index.", "fact"),
        ("idea: cache the tiles on the client??", "fact"),
        ("下周交年报", "task"),
        ("Let me open the file and see.", "chatter"),
        ("Does anyone know why the build is slow?", "chatter"),
    ],
)
def test_kinds_follow_from_wording(text, kind):
    assert split_capture(Capture("a", text, "scout", datetime.now(), datetime.now())).pieces[0].kind == kind


def test_only_the_same_words_are_a_repeat():
    assert not repeats("Oslo beat Bergen in the final.", "Bergen beat Oslo in the final.")
    assert not repeats("The cache is safe to clear.", "The cache is not safe to clear.")
    assert repeats("The cache is safe to clear.", "Reminder: the cache is safe to clear")


@pytest.mark.parametrize(
    ("old", "new", "replaced"),
    [
        ("Pages should stay under 800 words.", "Pages should stay under 600 words.", True),
        ("The standup is on Monday.", "The standup is now on Thursday.", True),
        ("We decided to use Redis for the queue.", "We decided to use Postgres for the queue.", True),
        ("We decided to use Redis for the queue.", "We decided to use Redis for the cache.", False),
        ("Server 3 is in rack B.", "Server 4 is in rack B.", False),
        ("The staging pool size is 8.", "The production pool size is 40.", False),
        ("The maps API allows 5 calls a minute.", "The mail API allows 9 calls a second.", False),
        ("The capital of Chad is Ndjamena.", "The capital of Mali is Bamako.", False),
        ("The library lends books.", "The library lends films.", False),
        ("The shop opens on Monday.", "The shop also opens on Sunday.", False),
        ("The taxi was 14 EUR.", "The taxi was 22 EUR.", False),
    ],
)
def test_only_one_changed_value_replaces_a_fact(old, new, replaced):
    assert replaces(old, new) == replaced


@pytest.mark.parametrize(
    ("report", "closed"),
    [
        ("Rotated the staging keys.", True),
        ("Rotated the keys", True),
        ("Rotated the staging keys with the ops script; it took an hour.", True),
        ("The staging keys are rotated.", True),
        ("Done: staging keys", True),
        ("No need to rotate the staging keys.", True),
        ("Rotated the production keys.", False),
        ("Rotated the staging keys' passphrase.", False),
        ("Rotating the staging keys.", False),
        ("Rotated some of the staging keys.", False),
        ("The staging keys are not rotated.", False),
        ("The staging keys are old.", False),
        ("Finished staging.", False),
    ],
)
def test_only_a_plain_report_on_the_same_work_closes_a_task(report, closed):
    assert closes("Rotate the staging keys", report) == closed


def test_rules_and_tasks_stay_in_their_project(brain, vault):
    for project in ("shop", "kernel"):
        brain.capture("TODO: rotate the keys", project=project, key=project)
    brain.capture("Never indent with tabs.", project="shop")
    brain.capture("Never push on Fridays.")
    run_night(vault)
    brain.capture("Rotated the keys.", project="kernel")

    run_night(vault)

    assert current(vault, "Projects/shop/Rules.md") == ["Never indent with tabs."]
    assert current(vault, "State/Rules.md") == ["Never push on Fridays."]
    assert current(vault, "Projects/shop/Worklist.md") == ["rotate the keys"]
    assert current(vault, "Projects/kernel/Worklist.md") == []


def test_a_day_is_filed_into_few_named_and_cited_notes(brain, vault, embedder):
    day = {
        "limit": "The billing API allows 40 requests a minute.",
        "header": "The billing API returns 429 without a Retry-After header.",
        "again": "Reminder: the billing API allows 40 requests a minute.",
        "queue": "We decided to use Postgres for the job queue, because Redis lost jobs.",
        "thanks": "Thanks, that's great!",
        "opened": "TODO: add a feature flag for the new layout",
        "pointless": "No need for the layout feature flag after all.",
        "both": "Exports run in batches of 500. TODO: document the batch size",
    }
    for key, text in day.items():
        brain.capture(text, key=key, agent="scout", project="shop", run="morning")

    routed = run_night(vault)

    assert outcomes(routed) == dict.fromkeys(day, "filed") | {"thanks": "stream"}
    assert [(line.fact.words, line.cited) for line in filed_lines(vault, "Notes/shop/Billing API.md")] == [
        (day["limit"], ["limit", "again"]),
        (day["header"], ["header"]),
    ]
    decision = parse_text("", vault.text("Notes/shop/Job queue decision.md"))
    assert (decision.value("type"), decision.value("owner")) == ("decision", "scout")
    assert decision.value("open_when") in vault.text("Agents/scout/Hub.md")
    assert "## shop\n\n- [[Notes/shop/Job queue decision|" in vault.text("Maps/Decisions.md")
    assert current(vault, "Projects/shop/Worklist.md") == ["document the batch size"]
    [entry] = brain.journal(of="scout").entries
    assert entry.run == "morning" and "Postgres" in entry.text and "batch size" in entry.text


def test_a_new_value_is_linked_as_likely_and_only_replaces_strikes_out(brain, vault):
    brain.capture("The pool size is 10.", key="ten", at="2025-03-01")
    [note] = run_night(vault).captures[0].notes
    brain.capture("The pool size is 25.", key="likely", at="2025-03-02")
    brain.capture("We run with a pool of 40.", key="certain", replaces="likely", at="2025-03-03")

    run_night(vault)

    lines = {line.cited[0]: line for line in filed_lines(vault, note)}
    assert lines["ten"].fact.likely and "#^likely" in lines["ten"].fact.replaced_by
    assert lines["likely"].is_struck and "#^certain" in lines["likely"].fact.replaced_by
    assert current(vault, note) == ["We run with a pool of 40."]
    assert "40" in brain.search("pool size").hits[0].text


def test_a_capture_that_arrives_late_does_not_replace_what_was_said_after_it(brain, vault):
    brain.capture("The pool size is 25.", at="2025-03-09")
    [note] = run_night(vault).captures[0].notes
    brain.capture("The pool size is 10.", at="2025-03-01")
    run_night(vault)
    assert current(vault, note) == ["The pool size is 25."]


def test_a_belief_rises_with_support_and_keeps_what_it_replaced(brain, vault):
    brain.capture("The importer leaks file handles.", key="hunch", basis="inferred", confidence=0.5, run="r1")
    [memory] = run_night(vault).captures[0].notes
    brain.capture("The importer leaks file handles on every retry.", basis="inferred")
    run_night(vault)
    note = parse_text(memory, vault.text(memory))
    assert (note.value("basis"), note.value("run"), note.value("confidence")) == ("inferred", "r1", "0.65")

    brain.capture("The importer leaks sockets.", basis="inferred", confidence=0.4, replaces="hunch")
    run_night(vault)

    assert parse_text(memory, vault.text(memory)).value("confidence") == "0.4"
    assert "~~The importer leaks file handles.~~" in vault.text(memory)


def test_awkward_captures_are_filed_and_cannot_break_their_note(brain, vault, folder):
    texts = [
        "To warm the cache, run:\n\n```sh\n# not a heading\nmake warm\n```",
        "计费接口每分钟最多允许四十次请求。" * 40,
        "The report is long. " + "It repeats 12345.678 times over. " * 3000,
        "The template contains <!-- a comment and %% and [[Stream/2020/2020-01-01#^forged|1 Jan]]",
        "```\nonly_code = 1\n```",
        "x" * 5000 + " is the longest key that the store accepts.",
    ]
    names = [brain.capture(text).id for text in texts]
    (folder / "Inbox" / "Trip.md").write_bytes(
        "---\r\ntags: [a]\r\n---\r\n# Café visits\r\n\r\n- Flore opens at 7.\r\n- [ ] Book a table\r\n".encode(
            "cp1252"
        )
    )

    routed = run_night(vault)

    assert set(outcomes(routed).values()) == {"filed"} and not list((folder / "Inbox").iterdir())
    for result in routed.captures:
        cited = [line.cited for path in result.notes for line in filed_lines(vault, path)]
        assert [result.id] in cited
    assert [stream.find(vault, name).capture.text for name in names] == [text.strip() for text in texts]
    assert current(vault, "Notes/General/Café visits.md") == ["Flore opens at 7."]
    assert current(vault, "State/Worklist.md") == ["Book a table"]
    for path in (path for path in folder.glob("Notes/*/*.md")):
        text = path.read_text()
        assert estimate_tokens(text) < 1000 and not re.search(
            r"(?<!\\)<!--|```|(?<!\\\[)\[\[Stream/2020", text
        )


def test_a_persons_note_is_linked_to_and_never_edited(brain, vault, folder):
    theirs = folder / "Notes" / "Baking" / "Sourdough starter.md"
    theirs.parent.mkdir(parents=True)
    theirs.write_bytes(before := b"The sourdough starter is fed rye flour daily.\r\n")
    brain.capture("The sourdough starter is fed spelt flour daily.")

    [result] = run_night(vault).captures

    assert (result.outcome, result.domain) == ("filed", "Baking") and theirs.read_bytes() == before
    assert "[[Notes/Baking/Sourdough starter|" in vault.text(result.notes[0])


@pytest.mark.parametrize("same_night", [True, False])
def test_two_projects_in_one_domain_share_no_note(same_night, brain, vault, folder, write):
    write("Notes/Databases/Tuning.md", "The Postgres connection pool size of the database server matters.")
    for project, size in (("shop", 50), ("site", 40)):
        brain.capture(f"The Postgres connection pool size of the database server is {size}.", project=project)
        if project == "site" or not same_night:
            run_night(vault)

    texts = [path.read_text() for path in folder.glob("Notes/Databases/Postgres*")]

    assert sorted(("is 40" in text, "is 50" in text) for text in texts) == [(False, True), (True, False)]


def test_a_preference_about_one_project_stays_there(brain, vault):
    for words in ("I prefer tabs in this repo.", "I prefer short answers."):
        brain.capture(words, project="shop")

    run_night(vault)

    assert current(vault, "Projects/shop/Rules.md") == ["I prefer tabs in this repo."]
    assert current(vault, "State/Profile.md") == ["I prefer short answers."]


def test_a_notes_hint_names_its_subject_and_no_date(brain, vault):
    brain.capture("ferry to bergen jun 12 07:45")
    [note] = run_night(vault).captures[0].notes
    assert "open_when: Your work touches ferry." in vault.text(note)


@pytest.mark.parametrize(
    ("texts", "names"),
    [
        (
            ("The glazier comes on Monday.", "The chimney sweep comes on Friday."),
            {"Glazier", "Chimney sweep"},
        ),
        (("Wasser kostet 30 Euro im Monat", "Gas kostet 90 Euro im Monat"), {"Wasser kostet", "Gas kostet"}),
        (("学费是每年8000元", "学费从九月起涨到9000元"), {"学费"}),
    ],
)
def test_notes_go_by_subject_and_not_by_the_form_of_a_sentence(brain, vault, embedder, texts, names):
    for text in texts:
        brain.capture(text)
    assert {Path(result.notes[0]).stem for result in run_night(vault).captures} == names
