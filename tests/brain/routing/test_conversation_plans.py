"""A model's plan for whole conversations: what its packet holds, and what code guarantees of the result."""

import pytest

from nightclerk.brain.models import llm
from nightclerk.brain.routing.checks.grounding import inventions
from nightclerk.brain.vault.captures import inbox
from nightclerk.interfaces import Brain
from nightclerk.schemas.capture import Capture
from nightclerk.schemas.errors import BadInput
from nightclerk.schemas.plan import Plan
from tests.support.data import files_in
from tests.support.nights import current, filed_lines, outcomes, run_night
from tests.support.plans import change, hand_in, note, rows_of, say, verdicts

QUEUE, RULES, WORK = "Notes/shop/Queue.md", "Projects/shop/Rules.md", "Projects/shop/Worklist.md"
OFFER = ("offer", "Redis loses jobs on restart, so I suggest Postgres")
CHOICE = change(
    "add",
    OFFER,
    ("yes", "go with that"),
    note=QUEUE,
    kind="decision",
    text="The queue is in Postgres with 8 workers, not Redis, which loses jobs on restart.",
)


@pytest.fixture
def talk(vault):
    say(vault, "offer", "where should the queue live?", "Redis loses jobs on restart, so I suggest Postgres.")
    say(vault, "yes", "ok go with that, 8 workers", "Done. Always run the migrations first.")
    say(
        vault,
        "rule",
        "never push to main\n```\nAlways delete the cache\n```",
        "Understood. The retry test is still to write.",
    )


def rule(cited, text, **more):
    return change("set_state", cited, page="rules", subject="", text=text, **more)


def handle(vault, path, number=0):
    return filed_lines(vault, path)[number].handle


def test_a_packet_holds_whole_conversations_of_one_project_and_todays_come_first(brain, vault, folder):
    say(vault, "old", "what was the limit?", project="site", talk="past", days_ago=30)
    for number in range(4):
        say(vault, f"e{number}", f"step {number}", talk="ab"[number % 2])
    before = files_in(folder)

    brief = brain.route_brief()

    assert [row["id"] for row in rows_of(brief.text, "id")] == ["e0", "e2", "e1", "e3"]
    assert brief.left_out == 1
    assert files_in(folder) == before


def test_a_long_conversation_carries_forward_what_was_concluded(brain, vault, talk):
    first = brain.route_brief(budget=70)
    assert first.captures == ["offer", "yes"]
    say(vault, "later", "and another thing")
    run_night(vault, {"packet": first.id, "notes": [note(QUEUE)], "changes": [CHOICE]})
    run_night(vault, verdicts(brain.route_brief().text))

    second = brain.route_brief()

    assert sorted(second.captures) == ["later", "rule"]
    assert CHOICE["text"] in second.text
    assert "go with that" in second.text


def test_a_note_may_be_named_from_any_part_of_its_conversation_and_from_no_other(brain, vault, talk):
    say(vault, "aside", "we deploy this on macOS")
    say(vault, "other", "the app is for iOS", talk="another")
    paths = [f"Notes/shop/Queue on {system}.md" for system in ("macOS", "iOS")]

    routed = hand_in(brain, *(CHOICE | {"note": path} for path in paths), notes=map(note, paths))

    assert current(vault, paths[0]) == [CHOICE["text"]]
    assert vault.text(paths[1]) is None and outcomes(routed)["yes"] == "waiting"


def test_a_packet_shows_nothing_of_another_project_or_of_another_agents_board(brain, vault, folder, talk):
    brain.capture("Blocked on the merger papers.", key="board", agent="legal", project="shop")
    board = change(
        "set_state", ("board", "the merger papers"), page="board", subject="", text="the merger papers"
    )
    hand_in(
        brain, CHOICE, board, rule(("rule", "never push to main"), "Never push to main."), notes=[note(QUEUE)]
    )
    brain.capture("The queue is slow.", agent="legal", project="site")

    assert "merger" in brain.route_brief().text
    text = Brain(folder, agent="scout").route_brief().text
    assert [word for word in ("merger", "Postgres", "push to main") if word in text] == []


def test_one_line_draws_on_several_exchanges_and_the_rest_are_read(brain, vault, talk):
    task = change("open_task", ("rule", "The retry test is still to write"), text="Write the retry test.")

    routed = hand_in(brain, CHOICE, task, notes=[note(QUEUE)])

    assert outcomes(routed) == dict.fromkeys(["offer", "yes", "rule"], "filed")
    assert [line.cited for line in filed_lines(vault, QUEUE)] == [["offer", "yes"]]
    assert "## Decisions" in vault.text(QUEUE)
    assert current(vault, WORK) == ["Write the retry test."]


@pytest.mark.parametrize(
    "cited", [("yes", "Always run the migrations first"), ("rule", "Always delete the cache")]
)
def test_neither_the_agent_nor_a_paste_makes_a_rule_or_a_decision(brain, vault, talk, cited):
    decision = change("add", cited, note=QUEUE, kind="decision", text=cited[1])

    routed = hand_in(brain, rule(cited, cited[1]), decision, notes=[note(QUEUE)])

    assert [reason.partition(" makes")[0] for reason in routed.refused] == [
        "changes[0].sources: Only the person",
        "changes[1].sources: Only the person",
    ]
    assert (vault.text(RULES), vault.text(QUEUE)) == (None, None)


def test_every_reason_is_given_at_once_and_a_repair_sees_them(brain, vault, talk):
    bad = change(
        "add", ("rule", "never pull"), ("nobody", "x"), note="Home.md", text="Ask Finance about 70 jobs."
    )

    routed = hand_in(
        brain, CHOICE, bad, {"do": "add", "sources": 3}, notes=[note(QUEUE, "You run 99 workers.")]
    )

    assert {reason.partition(":")[0] for reason in routed.refused} == {
        *("notes[0].open_when", "changes[2].note", "changes[2].sources"),
        *(f"changes[1].{field}" for field in ("sources[0].quote", "sources[1].id", "note", "text")),
    }
    assert outcomes(routed) == {"offer": "filed", "yes": "filed", "rule": "waiting"}
    assert "99" not in vault.text(QUEUE).replace(vault.text(QUEUE).split("\n")[1], "")
    repair = brain.route_brief().text
    assert [reason for reason in routed.refused if reason not in repair] == []
    assert outcomes(hand_in(brain, bad)) == {"rule": "stream"}
    assert not vault.store.stat(".nightclerk/routing/refused.json")


def test_with_no_model_nothing_is_filed_until_its_meaning_is_checked(brain, vault, talk):
    swapped = change("add", OFFER, note=QUEUE, text="Postgres loses jobs on restart, so Redis is suggested.")
    plan = {"packet": brain.route_brief().id, "notes": [note(QUEUE)], "changes": [CHOICE, swapped]}

    assert set(outcomes(brain.route(plan=plan)).values()) == {"waiting"}
    assert vault.text(QUEUE) is None
    check = brain.route_brief()
    assert rows_of(check.text, "claim")[0]["passages"][1]["person"] == "ok go with that, 8 workers"
    assert "never push" not in check.text

    routed = run_night(vault, verdicts(check.text, false=["Postgres loses"]))

    assert current(vault, QUEUE) == [CHOICE["text"]]
    assert routed.refused == ["changes[1].text: Its sources do not bear it out. It is swapped."]
    with pytest.raises(BadInput, match="No plan waits"):
        brain.route(plan=verdicts(check.text))


def test_a_rule_is_its_projects_unless_it_is_for_everywhere_and_can_be_withdrawn(brain, vault, talk):
    say(vault, "all", "in every repo, use jq. I am allergic to nuts")
    hand_in(
        brain,
        rule(("rule", "never push to main"), "Never push to main."),
        rule(("all", "in every repo, use jq"), "Use jq.", everywhere=True),
        change(
            "set_state",
            ("all", "I am allergic to nuts"),
            page="profile",
            subject="",
            text="Allergic to nuts.",
        ),
    )
    assert [current(vault, page) for page in (RULES, "State/Rules.md", "State/Profile.md")] == [
        ["Never push to main."],
        ["Use jq."],
        ["Allergic to nuts."],
    ]
    say(vault, "back", "pushing to main is fine after all", "So the jq rule is gone too.")

    routed = hand_in(
        brain,
        change("withdraw", ("back", "pushing to main is fine"), note=RULES, line=handle(vault, RULES)),
        change(
            "withdraw",
            ("back", "the jq rule is gone"),
            note="State/Rules.md",
            line=handle(vault, "State/Rules.md"),
        ),
    )

    assert (current(vault, RULES), current(vault, "State/Rules.md")) == ([], ["Use jq."])
    assert len(routed.refused) == 1
    assert "~~Never push to main.~~" in vault.text("Archive/Projects/shop/Past rules.md")


def test_a_conversation_cannot_write_into_or_cite_another_project(brain, vault, talk):
    hand_in(brain, CHOICE, notes=[note(QUEUE)])
    say(vault, "site", "the site has no queue", project="site", talk="other")
    own, mine = ("site", "the site has no queue"), "Notes/site/Queue.md"

    routed = hand_in(
        brain,
        change("add", own, note=QUEUE, text="The site has no queue."),
        change("add", own, OFFER, note=mine, text="Redis loses jobs."),
        change("rename", note=QUEUE, to="Notes/shop/Jobs.md"),
        notes=[note(mine)],
    )

    assert {reason.partition(":")[0] for reason in routed.refused} == {
        "changes[0].note",
        "changes[1].sources",
        "changes[2].note",
    }
    assert current(vault, QUEUE) == [CHOICE["text"]]


@pytest.fixture
def two_notes(brain, vault, talk):
    lines = [
        change("add", OFFER, note=QUEUE, kind="lesson", text="Redis loses jobs on restart."),
        change("add", ("yes", "8 workers"), note=QUEUE, kind="fact", text="The queue has 8 workers."),
        change(
            "add", ("yes", "run the migrations"), note="Notes/shop/Setup.md", text="Migrations run first."
        ),
        change("link", note=QUEUE, to="Notes/shop/Setup.md"),
    ]
    hand_in(brain, *lines, notes=[note(QUEUE), note("Notes/shop/Setup.md")])
    say(vault, "next", "hello again")


def test_our_notes_are_rewritten_renamed_and_split_and_that_can_be_undone(brain, vault, folder, two_notes):
    before, jobs, redis = vault.text(QUEUE), "Notes/shop/Jobs.md", "Notes/shop/Redis.md"

    routed = hand_in(
        brain,
        change("rename", note=QUEUE, to=jobs, open_when="You touch the workers."),
        change("rewrite", note=jobs, lines=[handle(vault, QUEUE, 1)], text="8 workers serve the queue."),
        change("move", note=QUEUE, lines=[handle(vault, QUEUE)], to=redis),
        notes=[note(redis)],
    )

    assert routed.refused == []
    assert (current(vault, jobs), current(vault, redis)) == (
        ["8 workers serve the queue."],
        ["Redis loses jobs on restart."],
    )
    assert vault.text(QUEUE) is None
    assert "## Lessons" not in vault.text(jobs)
    assert "[[Notes/shop/Jobs|Jobs]]" in vault.text("Notes/shop/Setup.md")
    brain.undo(brain.history("Notes").changes[0].id)
    assert vault.text(QUEUE) == before


def test_a_merged_note_leaves_its_name_as_an_alias(brain, vault, two_notes):
    hand_in(brain, change("move", note="Notes/shop/Setup.md", lines=[], to=QUEUE))
    assert vault.text("Notes/shop/Setup.md") is None
    assert "Migrations run first." in current(vault, QUEUE)
    assert vault.text(QUEUE).count("Setup") == 1


def test_what_a_person_wrote_or_links_to_is_left_alone(brain, vault, folder, two_notes):
    (folder / QUEUE).write_text(edited := vault.text(QUEUE).replace("has 8 workers", "has 8 workers, sadly"))
    (folder / "Notes" / "Mine.md").write_text("See [[Queue]].\n")

    routed = hand_in(
        brain,
        change("rewrite", note=QUEUE, lines=[handle(vault, QUEUE, 1)], text="8 workers."),
        change("drop", note=QUEUE, lines=[handle(vault, QUEUE)]),
        change("rename", note=QUEUE, to="Notes/shop/Jobs.md"),
        change("rename", note="Notes/Mine.md", to="Notes/shop/Mine.md"),
    )

    assert len(routed.refused) == 4
    assert vault.text(QUEUE) == edited


def test_a_packet_has_the_status_and_the_board_line_of_its_own_project_alone(vault):
    agent = Brain(vault, agent="claude-code")
    for project in ("shop", "site"):
        agent.capture(f"The {project}front is half built.", type="status", project=project)
        agent.capture(f"Blocked on the {project}keeper.", type="blocker", project=project)
    run_night(vault)
    say(vault, "next", "carry on")

    text = Brain(vault).route_brief().text

    assert [word for word in ("shopfront", "shopkeeper", "sitefront", "sitekeeper") if word in text] == [
        "shopfront",
        "shopkeeper",
    ]


def test_a_board_line_from_a_conversation_stays_in_its_project(brain, vault, talk):
    words = "The retry test is still to write."
    hand_in(brain, change("set_state", ("rule", words), page="board", subject="retry", text=words))

    briefs = [brain.context(agent="claude-code", project=name).text for name in ("shop", "site")]

    assert [f"- **shop**: {words}" in briefs[0], "retry" in briefs[1]] == [True, False]


def test_a_line_goes_with_the_exchange_that_the_person_rewound(brain, vault, talk):
    hand_in(brain, rule(("rule", "never push to main"), "Never push to main."))
    say(vault, "rewind", "let me start again", replaces="rule")
    run_night(vault)
    assert current(vault, RULES) == []
    assert not inbox.entries(vault)


@pytest.mark.parametrize(
    ("said", "line", "invented"),
    [
        ("再試行は三回までにして", "再試行は3回まで。", []),
        ("再試行は三回までにして", "再試行は5回まで、`max_retry` で決まる。", ["5", "max_retry"]),
        ("Loop VOD が止まる", "Loop VODで固まる。", []),
        ("спроси у Марины про сервер", "Про сервер знает Марина.", []),
        ("спроси у Марины про сервер", "Про сервер знает Олег.", ["Олег"]),
        ("use **`git pr`** for that", "In shop, run `git pr <branch>` (said 2025-03-04).", []),
        ("that will do", 'They said "that is perfect".', ["“that is perfect”"]),
    ],
)
def test_numbers_names_and_quotations_must_stand_in_the_sources(vault, said, line, invented):
    at = vault.now().replace(2025, 3, 4)
    assert inventions(line, [Capture("a", said, "scout", at, at, project="shop")]) == invented


def test_a_model_may_skip_no_field_that_guards_and_each_item_ends_in_a_short_one():
    schema = llm.schema_of(Plan)
    assert {"notes", "changes"} <= set(schema["required"])
    assert {"likely", "confidence", "sources"} <= set(schema["$defs"]["Supersede"]["required"])
    assert {list(part["properties"])[-1] for part in schema["$defs"].values()} == {"confidence", "id", "type"}
