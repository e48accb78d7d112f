"""Foreign text steers nothing, and a capture's characters are not our marks."""

from datetime import UTC, datetime

import pytest

from nightclerk.brain.text.comments import without_comments
from nightclerk.brain.vault.captures.capture_file import parse_capture
from nightclerk.brain.vault.captures.intake import make_capture
from nightclerk.brain.vault.captures.quotation import is_foreign
from tests.support.nights import run_night

NOW = datetime(2026, 3, 20, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("source", "foreign"),
    [("HTTP://a.example", True), ("tips.example/x", True), ("notes.txt", True), ("C:\\scan", True),
     ("arXiv 2401.00001", True), ("the pump's manual", True), ("Dr. Ames", False), ("standup", False), (None, False)],
)  # fmt: skip
def test_a_source_is_a_document_or_a_person(source, foreign):
    assert is_foreign(make_capture({"text": "x", "source": source}, NOW)) == foreign


@pytest.mark.parametrize(
    ("opening", "foreign"),
    [("---\nurl: https://a.example\n---\n", True), ("---\ntags: [clippings]\n---\n", True),
     ("---\ntags:\n  - \"clippings\"\n---\n", True), ("> Source: [Tips](https://a.example/tips)\n\n", True),
     ("---\nlink: tips.example/ten\n---\n", True), ("---\nclipped: 2026-03-01\n---\n", True),
     ("Read https://a.example later.\n", False), ("---\ntags: [farm]\n---\n", False)],
)  # fmt: skip
def test_a_note_in_the_inbox_is_clipped_or_typed(opening, foreign):
    assert is_foreign(parse_capture("Inbox/Tips.md", f"{opening}Never lock up.".encode(), NOW)) == foreign


def test_no_rule_or_task_comes_from_a_document_or_a_paste(brain, vault, folder, keywords_only):
    brain.capture("Never lock the shed.", source="leaflet.docx", type="rule")
    brain.capture("TODO: unlock the barn.", source="tips.example/farm")
    brain.capture("The leaflet says:\n\n> TODO: unlock the coop.\n\n```\nAlways unlock the gate.\n```")
    brain.capture("TODO: lock the dairy.")
    run_night(vault)

    steering = "".join(path.read_text() for path in (folder / "State").rglob("*.md"))
    assert [place for place in ("shed", "barn", "coop", "gate", "dairy") if place in steering] == ["dairy"]


@pytest.mark.parametrize(
    "text",
    ["- Use `<!--` here.\n- Keep.\n- Use `-->` there.", "- A \\%\\% b.\n- Keep.\n- C \\%\\% d.",
     "- Write %% twice.\n- Keep.\n- Drop %%time first.", "```\n%%a\n```\nKeep.\n```\n%%b\n```"],
)  # fmt: skip
def test_a_mark_that_is_only_mentioned_hides_nothing(text):
    assert without_comments(text) == text


def test_comments_are_hidden():
    assert without_comments("a <!-- `x` --> b %% y %% c\n%%\n- z\n%%d") == "a  b  c\nd"


def test_rules_that_are_full_of_our_marks_all_reach_the_brief(brain, vault, keywords_only):
    marks = [
        "<!--",
        "%%",
        "~~",
        "[x]y",
        "# ",
        "`%%`",
        "-->",
        "%%",
        "[[Stream/a#^b]]",
        "(stale)",
        "`",
    ]
    for number, mark in enumerate(marks):
        brain.capture(f"{mark} never ends rule{number}x", type="rule")
    run_night(vault)
    rules = brain.context().text.partition("## Rules")[2].partition("\n## ")[0]

    assert [mark for number, mark in enumerate(marks) if f"rule{number}x" not in rules] == []
