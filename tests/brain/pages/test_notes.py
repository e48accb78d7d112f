"""read, write, history and undo."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightclerk.brain.text.encoding import decode
from nightclerk.brain.vault.changes.reverse_patch import reverse
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import BadInput, Conflict, NotFound
from tests.support.data import awkward_vault, files_in


def test_a_note_is_created_edited_and_read_from_the_command_line(cli, folder):
    cli("write", "Notes/Billing", input="# Billing\n\n## Limits\n\n40 a minute.\n\n## Dates\n\n- Monday\n")
    cli("write", "Notes/Billing.md", "60 a minute.", "--section", "Limits")
    cli("write", "Notes/Billing.md", "- Friday, see [[Ledger]]", "--append", "--set", "status=active")

    assert (folder / "Notes/Billing.md").read_text() == (
        "---\nstatus: active\n---\n# Billing\n\n## Limits\n\n60 a minute.\n\n"
        "## Dates\n\n- Monday\n- Friday, see [[Ledger]]\n"
    )
    page = cli.json("read", "billing#Limits")
    assert page["text"].strip() == "## Limits\n\n60 a minute."
    assert page["links"][0]["target"] == "Ledger"
    assert [change["paths"] for change in cli.json("history")["changes"]] == [["Notes/Billing.md"]] * 3


def test_a_note_is_never_overwritten_unseen(brain, folder):
    brain.write("Notes/Plan.md", "First.")
    with pytest.raises(Conflict, match="already exists"):
        brain.write("Notes/Plan.md", "Second.")
    seen = brain.read("Plan", links=False).hash
    (folder / "Notes/Plan.md").write_text("By hand.\n")
    with pytest.raises(Conflict, match="changed since you read it"):
        brain.write("Notes/Plan.md", "Second.", expect=seen)

    brain.write("Notes/Plan.md", "Second.", expect=brain.read("Plan", links=False).hash)
    assert (folder / "Notes/Plan.md").read_text() == "Second.\n"


def test_a_twin_of_an_existing_name_points_to_it(brain):
    brain.write("Notes/reading-list.md", "Almanac.")
    with pytest.raises(Conflict, match=r"Notes/reading-list\.md"):
        brain.write("Notes/Reading List.md", "Atlas.")
    with pytest.raises(NotFound, match=r"Did you mean Notes/reading-list\.md"):
        brain.read("reading lists")


def test_a_write_over_a_cap_changes_nothing(brain, folder):
    before = files_in(folder)
    with pytest.raises(BadInput, match="over its cap of 300"):
        brain.write("State/Goals.md", "word " * 400, append=True)
    assert files_in(folder) == before


@pytest.mark.parametrize(
    "path",
    ["../out.md", "/tmp/out.md", "Door/secret.md", "Link.md", "nightclerk.toml", ".nightclerk/.gitignore"],
)
def test_a_path_that_leaves_the_notes_is_refused(brain, folder, tmp_path, path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret.md").write_text("Private.")
    (folder / "Door").symlink_to(tmp_path / "outside")
    (folder / "Link.md").symlink_to(tmp_path / "outside/secret.md")

    with pytest.raises(BadInput):
        brain.read(path)
    with pytest.raises(BadInput):
        brain.write(path, "More.", append=True)
    assert files_in(tmp_path / "outside") == {"secret.md": b"Private."}


@pytest.mark.parametrize("path", ["Stream/2026/2026-03-04.md", "Inbox/a.md", "Home.md", "Maps/Catalog.md"])
def test_pages_that_the_night_owns_are_not_written(brain, path):
    with pytest.raises(BadInput):
        brain.write(path, "Words.")


def test_an_agent_cannot_reach_anothers_board(folder):
    written = Brain(folder, agent="coach").write("Agents/coach/Board.md", "- A private worry.")
    other = Brain(folder, agent="scout")
    with pytest.raises(BadInput, match="another agent"):
        other.read("Agents/coach/Board.md")
    with pytest.raises(NotFound):
        other.read("Board")
    with pytest.raises(BadInput, match="another agent"):
        other.undo(written.change)
    assert "private worry" not in other.history(diff=True).model_dump_json()


def test_eight_writers_appending_at_once_lose_no_line(folder):
    lines = [f"- line {number}" for number in range(32)]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda line: Brain(folder).write("Notes/Log.md", line, append=True), lines))
    assert sorted((folder / "Notes/Log.md").read_text().splitlines()) == sorted(lines)


def test_an_edit_keeps_every_other_byte_and_undo_restores_them_all(tmp_path):
    path, _ = awkward_vault(tmp_path)
    brain, original = Brain(path), files_in(path)
    brain.init()
    for name in (
        name
        for name in original
        if name.startswith(("Encodings/", "Frontmatter/Comments", "Frontmatter/Dates"))
    ):
        written = brain.write(name, "Also 🌱.", append=True, properties={"checked": "today"})
        old, new = decode(original[name]), decode((path / name).read_bytes())
        mark = "\ufeff".encode(old.encoding, "ignore")
        assert (new.encoding, new.data.startswith(mark)) == (old.encoding, old.data.startswith(mark))
        assert set(old.text.splitlines(True)) < set(new.text.splitlines(True))
        brain.undo(written.change)
        assert (path / name).read_bytes() == original[name]


def test_undo_keeps_later_edits_and_can_itself_be_undone(brain, folder):
    note = folder / "Notes/Plan.md"
    brain.write("Notes/Plan.md", "- one")
    second = brain.write("Notes/Plan.md", "- two", append=True)
    note.write_text("# Plan\n" + note.read_text() + "- three\n")

    undone = brain.undo(second.change)
    assert note.read_text() == "# Plan\n- one\n- three\n"
    assert brain.undo(second.change).already

    brain.undo(undone.id)
    assert note.read_text() == "# Plan\n- one\n- two\n- three\n"
    assert not brain.undo(second.change).already


def test_undo_is_refused_with_a_diff_where_a_later_edit_overlaps(brain, folder):
    brain.write("Notes/Plan.md", "- one")
    second = brain.write("Notes/Plan.md", "- two", append=True)
    (folder / "Notes/Plan.md").write_text("- one\n- two, amended\n")
    with pytest.raises(Conflict, match=r"\+- two, amended"):
        brain.undo(second.change)
    with pytest.raises(NotFound, match="history"):
        brain.undo("no-such-change")


LINES = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n", "d\r\n"]), max_size=8).map("".join)


@given(LINES, LINES)
def test_reversing_an_edit_keeps_a_line_added_above(before, after):
    assert reverse(before, after, after) == before
    assert sorted(reverse(before, after, "new\n" + after).splitlines()) == sorted(
        ["new", *before.splitlines()]
    )


@given(
    st.binary(max_size=60).filter(
        lambda data: b"\0" not in data and data[:2] not in (b"\xff\xfe", b"\xfe\xff")
    )
)
def test_any_bytes_decode_and_come_back_the_same(data):
    decoded = decode(data)
    assert decoded.encode(decoded.text) == data
