"""Each rule finds a planted fault, and leaves a near miss."""

import os
import time
from datetime import date, timedelta

import pytest

from nightclerk.brain.projections.refresh import rewrite_projections
from nightclerk.brain.vault import health
from nightclerk.brain.vault.captures import inbox, stream
from nightclerk.brain.vault.changes.draft import Draft
from nightclerk.brain.vault.questions import Choice, Question, render_question
from nightclerk.schemas.lint import RULES
from tests.brain.sleep.notes import prose, travel

CITE = "[[Stream/2020/2020-03-04#^k7f3|4 Mar]]"
LATER = "[[Stream/2020/2020-03-09#^m2x9|9 Mar]]"
LONG_AGO = time.time() - 40 * 86400


def ours(name, body, **properties):
    head = {
        "id": f"nc-{name}",
        "type": "knowledge",
        "owner": "ops",
        "open_when": "always",
        "created": "2020-03-04",
    }
    return (
        "---\n"
        + "".join(f"{key}: {value}\n" for key, value in (head | properties).items())
        + f"---\n{body}\n"
    )


def question(days):
    asked = date.today() - timedelta(days)
    return render_question(Question("q1", "filing", "Where?", "", (Choice("Here", "dismiss"),), asked))


def capped(tokens, body):
    return f"---\ncap_tokens: {tokens}\n---\n{body}"


# The rule, the files with the fault, where it is found, and the files that differ in the near miss.
CASES = [
    ("broken-link", {"A.md": "x\n[[B v2.4]]"}, "A.md:2", {"b V2.4.md": ""}),
    ("broken-link", {"A.md": "[[Gone]]"}, "A.md:1", {"A.md": "`[[Gone]]` [up](../../x.md) [folder](State/)"}),
    (
        "broken-link",
        {"Notes/A.md": ours("a", "- See [[Gone]]\n")},
        "Notes/A.md:8",
        {"Notes/A.md": "", "Stream/2020/2020-03-04.md": "> [[Gone]]"},
    ),
    ("broken-anchor", {"A.md": "[x](B.md#set-up)", "B.md": "## Usage"}, "A.md:1", {"B.md": "## Set up!"}),
    ("orphan", {"A.md": "Alone."}, "A.md:1", {"B.md": "[[A]]"}),
    ("unindexed", {"Notes/A.md": ours("a", "x")}, "Notes/A.md:1", {"Maps/Ops.md": "- [[Notes/A]]"}),
    ("missing-page", {f"{n}.md": "[[Kafka]]" for n in "ABC"}, "A.md:1", {"C.md": ""}),
    (
        "missing-link",
        {"Notes/A.md": ours("a", "Ask the billing service."), "Notes/Billing service.md": ""},
        "Notes/A.md:8",
        {"Notes/A.md": ours("a", "Ask the billing service. [[Billing service|It]] knows.")},
    ),
    (
        "bad-frontmatter",
        {"A.md": "---\na: 1\ntitle: x: y\n---\n"},
        "A.md:3",
        {"A.md": "---\ntitle: 'x: y'\nday: {{date}}\n---\n"},
    ),
    ("bad-frontmatter", {"A.md": "---\ntitle: x\n\nText"}, "A.md:1", {"A.md": "---\n\nA rule, then text."}),
    (
        "bad-frontmatter",
        {"Notes/A.md": "---\nid: nc-a\n---\n"},
        "Notes/A.md:1",
        {"Notes/A.md": "---\nid: mine\n---\n"},
    ),
    ("unreadable", {"A.md": "\0\0\0\0x" * 50}, "A.md:1", {"A.md": "x"}),
    (
        "duplicate-id",
        {"A.md": ours("a", ""), "A 1.md": ours("a", "")},
        "A 1.md:2",
        {"A 1.md": ours("b", ""), "Archive/A.md": ours("a", "")},
    ),
    (
        "sync-conflict",
        {"A (Laptop's conflicted copy 2024-03-09).md": ""},
        "A (Laptop's conflicted copy 2024-03-09).md:1",
        {"A (Laptop's conflicted copy 2024-03-09).md": None, "Conflict (how to resolve).md": ""},
    ),
    (
        "sync-conflict",
        {"A.md": "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n"},
        "A.md:1",
        {"A.md": "```\n<<<<<<< HEAD\n>>>>>>> x\n```"},
    ),
    (
        "over-cap",
        {"State/Goals.md": capped(50, "word " * 40)},
        "State/Goals.md:2",
        {"State/Goals.md": capped(60, "word " * 40), "Mine.md": prose(1, 300)},
    ),
    (
        "brief-over-budget",
        {"Agents/ops/Role.md": prose(1, 150)},
        "Agents/ops/Role.md:1",
        {"Agents/ops/Role.md": prose(1, 60), "State/Worklist.md": prose(1, 150)},
    ),
    (
        "board-as-log",
        {"Agents/ops/Board.md": "## 2026-03-04\na\n## 5 March\nb"},
        "Agents/ops/Board.md:1",
        {
            "Agents/ops/Board.md": "## Launch on 2026-03-04\n## Risks",
            "Diary.md": "## 2026-03-04\n## 2026-03-05",
        },
    ),
    (
        "finished-task",
        {"State/Worklist.md": "- [ ] a\n- [x] b"},
        "State/Worklist.md:2",
        {"State/Worklist.md": "- [ ] a", "Mine.md": "- [x] b"},
    ),
    (
        "duplicate-fact",
        {f"Notes/{n}.md": ours(n, f"- Backups run every night. {CITE}") for n in "AB"},
        "Notes/B.md:8",
        {"Notes/B.md": ours("B", "- Backups run every night. [[Notes/A#Facts]]")},
    ),
    (
        "duplicate-note",
        {"A.md": prose(1, 30), "B.md": prose(1, 30) + " More."},
        "B.md:1",
        {"B.md": prose(2, 30)},
    ),
    (
        "contradiction",
        {
            "A.md": "The staging database runs on port 5432.",
            "B.md": "x\n\nThe staging database runs on port 6543.",
        },
        "B.md:3",
        {
            "B.md": "The billing database runs on port 6543.",
            "2020-03-04.md": "The staging database runs on port 80.",
        },
    ),
    (
        "contradiction",
        {
            "Notes/A.md": ours("a", f"- The cache is shared. {CITE}"),
            "Notes/B.md": ours("b", f"- The cache is not shared. {LATER}"),
        },
        "Notes/B.md:8",
        {
            "Notes/A.md": ours("a", f"- ~~The cache is shared.~~ {CITE} (replaced by {LATER})"),
            "C.md": "The recipe serves 4 people.",
            "D.md": "The recipe serves 6 people.",
        },
    ),
    (
        "superseded",
        {
            "Notes/A.md": ours("a", f"- ~~It is 40.~~ {CITE} (replaced by {LATER})"),
            "State/Rules.md": f"- It is 40. {CITE}",
        },
        "State/Rules.md:1",
        {"State/Rules.md": f"- It is 40. {LATER}"},
    ),
    (
        "source-moved",
        {"State/Rules.md": "- Never guess. [[A#Habits]]", "A.md": "## Manners"},
        "State/Rules.md:1",
        {"A.md": "## Habits"},
    ),
    (
        "source-moved",
        {"State/Rules.md": "- Never guess. [[A#Habits]] (stale)", "A.md": "## Habits"},
        "State/Rules.md:1",
        {"State/Rules.md": "- Drop (stale) bread. [[A#Habits]]"},
    ),
    (
        "unsourced-claim",
        {"Notes/A.md": ours("a", "- The team decided to drop Redis.")},
        "Notes/A.md:8",
        {
            "Notes/A.md": ours("a", f"- The team decided to drop Redis. {CITE}"),
            "Mine.md": "We decided to move.",
        },
    ),
    (
        "future-date",
        {"A.md": "---\nx: y\ncreated: 2099-01-01\n---\n"},
        "A.md:3",
        {"A.md": "---\ndue: 2099-01-01\ndate: 2099-01-01\n---\n"},
    ),
    ("inbox-age", {"Inbox/Thought.md": "An old thought."}, "Inbox/Thought.md:1", {"Inbox/Thought.md": ""}),
    ("review-backlog", {"Review/Q.md": question(5)}, "Review/Q.md:1", {"Review/Q.md": question(0)}),
    (
        "gap",
        {"Memories/A.md": ours("a", "x", basis="inferred", confidence=0.6)},
        "Memories/A.md:8",
        {"Memories/A.md": ours("a", "x", basis="inferred", confidence=0.9)},
    ),
    (
        "gap",
        {f"Notes/{n}.md": ours(n, "It runs on Harbour Mesh.") for n in "ABCDE"},
        "Notes/A.md:8",
        {"Harbour Mesh.md": ""},
    ),
]
TESTED_BELOW = {"stream-rewritten", "stale-map", "uncited-capture", "failed-run", "missed-run"}


def plant(folder, files):
    for path, text in files.items():
        (file := folder / path).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            file.unlink()
        else:
            file.write_text(text, encoding="utf-8")
            os.utime(file, (LONG_AGO, LONG_AGO))


def places(brain, rule):
    return [f"{finding.path}:{finding.line}" for finding in brain.lint(rules=[rule]).findings]


def test_every_rule_has_a_case():
    assert {case[0] for case in CASES} | TESTED_BELOW == set(RULES)


@pytest.mark.parametrize(("rule", "fault", "place", "near_miss"), CASES, ids=[case[0] for case in CASES])
def test_a_rule_finds_its_fault_and_leaves_the_near_miss(brain, folder, rule, fault, place, near_miss):
    plant(folder, fault)
    assert places(brain, rule) == [place]
    plant(folder, near_miss)
    assert places(brain, rule) == []


def file_by_hand(vault, text, note=None, **fields):
    """What the night does with one capture. Returns its stream page."""
    inbox.capture(vault, {"text": text, **fields})
    [item] = inbox.waiting(vault)
    draft, page = Draft(vault), stream.page_of(vault.layout, item.capture)
    draft.write(page, stream.with_entries(draft.text(page), [item.capture]))
    if note:
        draft.write(note, ours(note[-4], f"- {text} {stream.citation(vault.layout, item.capture)}"))
    draft.file(item)
    draft.commit(author="night", reason="File")
    return page


def test_a_rewritten_stream_entry_is_found_even_after_later_nights(vault, brain, folder):
    page = folder / file_by_hand(vault, "The limit is 40.")
    page.write_text(page.read_text() + "\nA remark between the entries.\n")
    assert places(brain, "stream-rewritten") == []

    page.write_text(page.read_text().replace("is 40", "is 50"))
    file_by_hand(vault, "Something else.")

    assert places(brain, "stream-rewritten") == [f"{page.relative_to(folder)}:3"]


def test_a_capture_that_lost_its_citation_is_found_but_not_one_that_never_had_one(vault, brain, folder):
    page = file_by_hand(vault, "The limit is 40.", "Notes/A.md")
    file_by_hand(vault, "Chatter.")
    assert places(brain, "uncited-capture") == []
    (folder / "Notes/A.md").unlink()
    assert places(brain, "uncited-capture") == [f"{page}:3"]


def test_a_line_whose_capture_was_replaced_is_superseded(vault, brain):
    file_by_hand(vault, "The limit is 40.", "Notes/A.md", key="first")
    assert places(brain, "superseded") == []
    file_by_hand(vault, "Make that 90.", "Notes/B.md", replaces="first")
    assert places(brain, "superseded") == ["Notes/A.md:8"]


def test_a_map_is_stale_when_what_it_shows_has_changed(vault, brain, folder):
    plant(folder, {"Notes/Ops/A.md": ours("a", "x")})
    rewrite_projections(vault)
    plant(folder, {"Notes/Ops/A.md": ours("a", "A new body, which no map shows.")})
    assert places(brain, "stale-map") == []

    plant(folder, {"Notes/Ops/A.md": ours("a", "x", open_when="never")})
    assert "Maps/Domains/Ops.md" in [place.partition(":")[0] for place in places(brain, "stale-map")]
    brain.lint(fix=True)
    assert places(brain, "stale-map") == []


def test_a_board_that_only_grows_is_becoming_a_log(brain):
    board = "Agents/ops/Board.md"
    brain.write(board, "## Now\n\n- Start")
    for number in range(5):
        assert places(brain, "board-as-log") == []
        brain.write(board, f"- Step {number}", append=True)
    assert places(brain, "board-as-log") == [f"{board}:1"]
    brain.write(board, "- All done", section="Now")
    assert places(brain, "board-as-log") == []


def test_failed_and_missed_runs(vault, brain, monkeypatch):
    health.record_good_night(vault), health.record_success(vault, "sleep")
    travel(monkeypatch, vault, 1)
    assert places(brain, "failed-run") + places(brain, "missed-run") == []

    health.report(vault, "night", "The night failed. Run it again.")
    travel(monkeypatch, vault, 9)

    found = [(finding.rule, finding.target) for finding in brain.lint().findings]
    assert found == [("failed-run", None), ("missed-run", "night"), ("missed-run", "sleep")]


def test_a_failure_is_reported_at_the_file_that_it_names(vault, brain, folder):
    plant(folder, {"Sources/Unread/locked.pdf": "x", "Sources/Unread/unlocked.pdf": "x"})
    health.report(vault, "document", "locked.pdf needs a password. Remove it, and drop the file again.")
    assert places(brain, "failed-run") == ["Sources/Unread/locked.pdf:1"]
