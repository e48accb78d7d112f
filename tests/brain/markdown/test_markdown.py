from datetime import date

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from nightclerk.brain.markdown import LinkResolver, parse_note, parse_text, render_note, safe_name, wikilink

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)
PIECES = [
    *["---\n", "\n", "\r\n", "\r", "# ", "a: ", "- ", "  ", "\t", "[[", "]]", "[", "](", ")", "`", "```"],
    *["|", "> ", "^id", "#", "&a ", "*a", "{{", "}}", "? ", "'", '"', "word", "created: ", "2024-02-30"],
    *["\u2028", "\0", "$", "<!--", "[ ] ", "===\n", "!!set ", "%", "\\", "tags: ", "é", "语"],
]


def note(text, path="Note.md"):
    return parse_note(path, text.encode())


@SEEDED
@given(
    st.binary() | st.lists(st.sampled_from(PIECES), max_size=40).map(lambda parts: "".join(parts).encode())
)
def test_reading_never_raises(data):
    for content in (data, b"---\n" + data + b"\n---\n" + data):
        read = parse_note("Odd.md", content)
        assert all(warning.startswith("Odd.md: ") for warning in read.warnings)
        assert all(1 <= block.line <= block.end <= len(read.lines) for block in read.blocks)


def test_scalars_stay_as_written():
    read = note("---\nzip: 01234\nat: 12:30\nv: 1.10\nok: no\ntitle: 1984\nup: [[Home]]\nc: {{date}}\n---\n")
    assert read.properties == {
        "zip": "01234", "at": "12:30", "v": "1.10", "ok": "no", "title": "1984", "up": "[[Home]]", "c": "{{date}}",
    }  # fmt: skip
    assert (read.title, read.warnings, read.body_line) == ("1984", [], 10)


def test_broken_yaml_is_named_and_the_rest_is_kept():
    read = note("---\ntitle: Retro: what went wrong\ntags: [work]\n---\nBody\n", "Retro.md")
    assert (read.title, read.tags) == ("Retro: what went wrong", ["work"])
    assert read.warnings[0].startswith("Retro.md: its properties are not valid YAML at line 2")


@pytest.mark.parametrize(
    ("block", "reason"),
    [
        ("a: " + "[ " * 5000, "nest deeper"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)), "nest deeper"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "expand"),
        ("a: " + "x" * 1_000_001, "longer than"),
    ],
    ids=["brackets", "chain", "laughs", "long"],
)
def test_yaml_past_a_cap_is_skipped_and_the_body_is_read(block, reason):
    read = note(f"---\n{block}\n---\n# Body\n")
    assert (read.properties, read.title) == ({}, "Body")
    assert reason in read.warnings[0]


def test_a_note_of_too_many_lines_is_skipped_and_named():
    assert parse_note("Log.md", b"a\n" * 500_001).warnings == [
        "Log.md: skipped, because it has more than 500,000 lines"
    ]


def test_a_note_over_the_size_limit_is_skipped_and_named():
    read = parse_note("Dump.md", b"x" * 20_000_001)
    assert read.skipped
    assert read.warnings == ["Dump.md: skipped, because it is larger than 20 MB"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_read_alike(encoding, ending):
    text = "---\ntags: [café]\n---\n# Crème brûlée\n\nSee [[Pâtisserie]] for the sugar. ^top\n"
    read = parse_note("N.md", text.replace("\n", ending).encode(encoding))
    assert (read.title, read.tags, read.block_ids) == ("Crème brûlée", ["café"], {"top": (6, 6)})
    assert [(link.target, link.line) for link in read.links] == [("Pâtisserie", 6)]


@pytest.mark.parametrize(
    "spelling",
    ["2024-03-19", "2024-03-19T18:45:00+02:00", "March 19th, 2024", "19/03/2024", '"[[2024-03-19]]"'],
)
def test_dates_in_common_spellings(spelling):
    assert note(f"---\ncreated: {spelling}\n---\n").dates == {"created": date(2024, 3, 19)}


def test_an_impossible_date_is_a_warning():
    read = note("---\ndue: 2024-02-30\n---\n")
    assert read.dates == {}
    assert "`due`" in read.warnings[0]


def test_links_in_every_form_and_none_in_code():
    read = note(
        "---\nup: \"[[Parent|p]]\" # [[Comment]]\nsee:\n  - '[[Bob''s]]'\n---\n"
        "[[A#B#C|label]] ![[pic.png|200]] `[[Span]]` \\[[Escaped]] $[[1]]$ <!-- [[Hidden]] -->\n"
        "[x](My%20note.md#Top) [y](<a b.md>) [w](https://example.com) [![i](i.png)](Big.md) [r][ref]\n\n"
        "| a |\n| - |\n| [[T#^id\\|t]] |\n\n- item\n  ```\n  [[Fenced]]\n  ```\n\n[ref]: Ref.md\n"
    )
    assert [(link.target, link.part, link.embed, link.line) for link in read.links] == [
        ("Parent", None, False, 2), ("Bob's", None, False, 4), ("A", "B#C", False, 6), ("pic.png", None, True, 6),
        ("My note.md", "Top", False, 7), ("a b.md", None, False, 7), ("Big.md", None, False, 7),
        ("i.png", None, True, 7), ("Ref.md", None, False, 7), ("T", "^id", False, 11),
    ]  # fmt: skip
    assert all(read.lines[link.line - 1][link.column :].startswith(link.raw) for link in read.links)


def test_tags_tasks_and_headings():
    read = note(
        "---\ntags: one, #two\n---\nTop\n===\n#rail/night #42 C# `#code` a#b\n\n## Jobs\n"
        "- [ ] open\n  - [x] shut\n```\n# no\n- [ ] no\n```\n# Next\n"
    )
    assert read.tags == ["one", "rail/night"]
    assert [(task.text, task.done, task.line) for task in read.tasks] == [
        ("open", False, 9),
        ("shut", True, 10),
    ]
    assert [(h.path, h.line, h.end) for h in read.headings] == [
        (("Top",), 4, 14), (("Top", "Jobs"), 8, 14), (("Next",), 15, 15),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("target", "source", "expected"),
    [
        ("plan", "Home.md", "A/Plan.md"),
        ("Plan", "B/C/Other.md", "B/C/Plan.md"),
        ("C/Plan.md", "Home.md", "B/C/Plan.md"),
        ("D/Plan", "Home.md", None),
        ("../Home.md", "A/Plan.md", "Home.md"),
        ("../Home.md", "B/C/Plan.md", None),
        ("Caf\u00e9", "Home.md", "Cafe\u0301.md"),
        ("Node.js", "Home.md", "Node.js.md"),
        ("pic.png", "Home.md", "A/pic.png"),
        ("pic", "Home.md", None),
        ("Binned", "Home.md", None),
        ("", "Home.md", "Home.md"),
    ],
)
def test_links_resolve_as_in_obsidian(target, source, expected):
    files = [
        "Home.md",
        "A/Plan.md",
        "B/C/Plan.md",
        "Cafe\u0301.md",
        "Node.js.md",
        "A/pic.png",
        ".trash/Binned.md",
    ]
    assert LinkResolver(files).resolve(target, source) == expected


@SEEDED
@given(st.text())
def test_any_title_gives_a_name_that_a_link_finds(title):
    path = f"Notes/{safe_name(title)}.md"
    assert not set(path[6:]) & set('/\\:*?"<>|')
    (link,) = parse_text("Home.md", wikilink(path)).links
    assert LinkResolver([path]).resolve(link.target) == path


@SEEDED
@given(st.text() | st.lists(st.text(), max_size=3))
def test_a_rendered_property_reads_back_the_same_here_and_in_another_parser(value):
    text = render_note({"key": value, "absent": None}, "Body")
    assert parse_text("N.md", text).properties == {"key": value}
    assert yaml.load(text.split("\n---\n")[0], yaml.BaseLoader) == {"key": value}
