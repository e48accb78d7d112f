import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightclerk.brain.markdown import append, parse_text, replace_section, section, set_property, split_lines
from nightclerk.schemas.errors import BadInput, NotFound

BREAD = "# Bread\n\n## Baking\n\n- oven\n\n### Notes\n\nSteam.\n\n## Storage\n```\n# Notes\n```\n### Notes\nCool.\n"
PROPERTIES = [
    "# why",
    "zip: 01234",
    "at: 06:30  # early",
    "tags: [a,  b]",
    "l:\n- x\n- y",
    "",
    "t: |\n  x\n  # y",
]
BLOCKS = ["Prose.", "- item", "```\n## Target\n```", "| a |\n| - |\n| 1 |", "Under\n-----", "> quote", "---"]
blocks = st.lists(st.sampled_from(BLOCKS), max_size=4).map(lambda chosen: "".join(f"{b}\n\n" for b in chosen))


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(
    st.permutations(PROPERTIES),
    st.integers(0, 7),
    blocks,
    blocks,
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.text(),
)
def test_an_edit_changes_only_its_own_lines(properties, at, before, after, ending, value):
    head = "\n".join(["---", *properties[:at], "status: old", *properties[at:], "---"])
    text = f"{head}\n{before}## Target\n\nOld words.\n\n## Next\n\n{after}End".replace("\n", ending)

    assert replace_section(text, "Target", "New\nwords.") == text.replace("Old words.", f"New{ending}words.")
    assert append(text, "More.", "Target") == text.replace("Old words.", f"Old words.{ending * 2}More.")
    assert append(text, "More.") == f"{text}{ending * 2}More.{ending}"
    edited = set_property(text, "status", value)
    pairs = zip(split_lines(text), split_lines(edited), strict=True)
    assert [old for old, new in pairs if old != new] == [f"status: old{ending}"]
    assert parse_text("N.md", edited).properties["status"] == value


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("Body", "v", "---\nk: v\n---\nBody"),
        ("\ufeffBody\r\n", "v", "\ufeff---\r\nk: v\r\n---\r\nBody\r\n"),
        ("---\n---", "01", '---\nk: "01"\n---'),
        ("---\nk: old   # or: paused\n---\n", "new", "---\nk: new   # or: paused\n---\n"),
        ("---\nk: [a]\n---\n", ["a", "b, c"], '---\nk: [a, "b, c"]\n---\n'),
        ("---\nk:\n- a\n# next\nz: 1\n---\n", ["b"], "---\nk:\n- b\n# next\nz: 1\n---\n"),
        ("---\nt: a: b\n---\n", "[[N]]", '---\nt: a: b\nk: "[[N]]"\n---\n'),
    ],
)
def test_a_property_is_set_in_the_notes_own_style(text, value, expected):
    assert set_property(text, "k", value) == expected


@pytest.mark.parametrize(
    "text", ["---\n- oats\n---\n", "---\nk: &a x\nother: *a\n---\n", "---\n{a: 1}\n---\n"]
)
def test_a_property_that_cannot_be_set_safely_is_refused(text):
    with pytest.raises(BadInput, match="by hand"):
        set_property(text, "k", "v")


def test_headings_are_found_at_any_depth_or_refused():
    assert section(BREAD, "baking#notes") == "Steam.\n"
    assert section(BREAD, "## Baking") == "- oven\n\n### Notes\n\nSteam.\n"
    with pytest.raises(BadInput, match="Bread#Storage#Notes"):
        replace_section(BREAD, "Notes", "x")
    with pytest.raises(NotFound, match="`Baking`"):
        append(BREAD, "x", "Proving")


def test_an_item_joins_the_list_under_its_own_heading():
    assert append(BREAD, "- stone", "Baking") == BREAD.replace("- oven\n", "- oven\n- stone\n")
    assert append("## A\n## B\n", "- x", "A") == "## A\n\n- x\n\n## B\n"


@pytest.mark.parametrize(
    "head",
    [
        '+++\ntitle = "Pears"\n+++\n',
        '\ufeff+++\r\ntitle = "Pears"\r\n+++\r\n',
        '{\n  "title": "Pears"\n}\n',
        '---toml\ntitle = "Pears"\n---\n',
        "\n---\ntitle: Pears\n---\n",
    ],
)
def test_no_block_is_stacked_on_properties_of_another_kind(head):
    with pytest.raises(BadInput, match="Edit that block by hand"):
        set_property(f"{head}Pick them hard.\n", "status", "done")


def test_a_block_closed_with_dots_takes_the_property():
    text = "---\ntitle: Pears\n...\nPick them hard.\n\n---\n"
    assert set_property(text, "status", "done") == text.replace("...", "status: done\n...")
