from datetime import UTC, date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightclerk.brain.index import sync
from nightclerk.brain.index.passages import read_file
from nightclerk.brain.index.rows import to_table
from nightclerk.brain.markdown import parse
from nightclerk.brain.store import Entry
from nightclerk.brain.text.periods import day_in, periods_in
from nightclerk.brain.text.tokens import estimate_tokens
from nightclerk.brain.vault.layout import Layout
from tests.support.nights import run_night

CODE = "```\n" + "# not a heading\n\nrun(step)\n" * 60 + "```"
ROWS = "| part | use |\n| - | - |\n" + "\n".join(f"| bolt {n} | holds the frame {n} |" for n in range(90))
BLOCKS = ["# Top", "## Sub", "Short.", "A long sentence goes on. " * 90, "- item\n  - nested", CODE, ROWS]


def read(content, path="Note.md"):
    data = content if isinstance(content, bytes) else content.encode()
    return read_file(Layout(), UTC, Entry(path, len(data), 0, "v"), data)


def without_added_header(passage):
    is_added = passage.text.startswith("| part | use |\n| bolt")
    return passage._replace(text=passage.text.partition("\n")[2]) if is_added else passage


@settings(max_examples=40)
@given(st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=7))
def test_sections_hold_every_word_once_and_never_cut_code_or_a_row(blocks):
    text = "\n\n".join(blocks)
    lines, prose = text.split("\n"), [p for p in read(text).passages if not p.text.startswith("#")]
    prose = list(map(without_added_header, prose))
    written = [block for block in blocks if not block.startswith("#")]

    assert " ".join(p.text for p in prose).split() == " ".join(written).split()
    for passage in prose:
        assert passage.text in "\n".join(lines[passage.first_line - 1 : passage.last_line])
        assert passage.text.count("```") % 2 == 0
        assert all(row.endswith(" |") for row in passage.text.split("\n") if row.startswith("|"))
        assert "```" in passage.text or estimate_tokens(passage.text) <= 330


@settings(max_examples=60)
@given(
    st.binary() | st.text().map(str.encode),
    st.sampled_from(["N.md", "Inbox/n.md", "Stream/2026/2026-03-04.md"]),
)
def test_any_bytes_give_a_note_with_rows(data, path):
    assert to_table([read(data, path)])["card"][0].is_valid


def test_a_section_knows_its_headings_lines_and_date():
    passages = read(
        "# Log\n\nIntro.\n\n## 4 March 2026\n\n### Oven\n\nToo hot.\nBurnt.\n\n## Ideas\n"
    ).passages
    assert [(p.heading, p.first_line, p.last_line, p.day) for p in passages] == [
        ("Log", 3, 3, None),
        ("Log#4 March 2026#Oven", 9, 10, date(2026, 3, 4)),
        ("Log#Ideas", 12, 12, None),
    ]


def test_rows_cut_off_from_their_table_are_shown_with_its_header():
    assert read(ROWS).passages[-1].text.startswith("| part | use |\n| bolt")


@pytest.mark.parametrize(
    "name", ["2026-03-24", "Call on 24 March, 2026", "March 24th, 2026", "2026_03_24", "202603241530", "24.03.2026",
             "24/03/2026", "3/24/2026", "2026年3月24日"],
)  # fmt: skip
def test_a_date_in_a_title(name):
    assert day_in(name) == date(2026, 3, 24)


@pytest.mark.parametrize("name", ["03/04/2026", "March 2026", "2026-02-30", "v2026.14.1", "ab20260324cd"])
def test_a_doubtful_date_in_a_title_is_not_guessed(name):
    assert day_in(name) is None


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("what broke yesterday", "2026-03-03", "2026-03-03"),
        ("deploys last week", "2026-02-23", "2026-03-01"),
        ("last month's bill", "2026-02-01", "2026-02-28"),
        ("on Monday", "2026-03-02", "2026-03-02"),
        ("trip in May 2023", "2023-05-01", "2023-05-31"),
        ("the call on 2 Feb", "2026-02-02", "2026-02-02"),
        ("books read in 2024", "2024-01-01", "2024-12-31"),
    ],
)
def test_dates_in_a_query(query, first, last):
    (period,) = periods_in(query, date(2026, 3, 4))
    assert [day.isoformat() for day in period.spans[0]] == [first, last]


def test_a_day_of_the_stream_is_searched_however_long_it_is(brain, vault, keywords_only, monkeypatch):
    brain.capture("Gannets dive from thirty metres.", type="stream")
    run_night(vault)
    for module in (sync, parse):
        monkeypatch.setattr(module, "MAX_NOTE_BYTES", 100)

    brain.index(rebuild=True)

    assert [hit.kind for hit in brain.search("gannets").hits] == ["stream"]
