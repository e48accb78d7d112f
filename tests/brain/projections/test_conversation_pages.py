"""What a night with no model makes of conversations, and what the next brief says of them."""

import shutil
from datetime import UTC, datetime

import pytest

from nightclerk.brain.markdown import parse_text
from nightclerk.brain.pages.conversation import ending_of, whole_exchanges
from nightclerk.brain.pages.conversation_title import title_of
from nightclerk.brain.vault.captures.exchange import Exchange, Turn, render_exchange
from nightclerk.schemas.capture import Capture
from tests.support.conversations import play, talk
from tests.support.data import files_in
from tests.support.nights import current, run_night

pytestmark = pytest.mark.usefixtures("keywords_only")

CACHE = (
    "can you add a cache for the price lookups? From now on always run the linter before committing.",
    "I recommend Redis for the price cache. TODO: we need to tune the cache size. The lookups are cached now.",
    "Set the lifetime to ten minutes.",
    "The price cache now expires after ten minutes. Shall I warm it at start-up too?",
)


@pytest.fixture
def hold(folder, tmp_path):
    return lambda project, *texts, **details: play(folder, [talk(*texts, **details)], project, tmp_path)


def pages(folder):
    return sorted(files_in(folder / "Conversations"))


def parts(brain, project):
    return {part["name"]: "\n".join(part["lines"]) for part in brain.context(project=project).parts}


def test_a_conversation_gives_one_page_and_its_rule_and_nothing_else(hold, vault, folder):
    hold("shop", *CACHE)

    run_night(vault)

    assert pages(folder) == ["shop/2025-03-04 Add a cache for the price lookups.md"]
    page = vault.text(f"Conversations/{pages(folder)[0]}")
    assert [text for text in CACHE if text not in page] == []
    assert current(vault, "Projects/shop/Rules.md") == [
        "From now on always run the linter before committing."
    ]
    assert list(folder.glob("Notes/**/*.md")) == list(folder.glob("Projects/*/Worklist.md")) == []
    assert "Add a cache for the price lookups" in vault.text("Projects/shop/Hub.md")


def test_a_brief_has_its_own_project_alone_before_the_night_and_after(hold, brain, vault):
    hold("shop", *CACHE)
    hold("kernel", "Never use floating point in the scheduler.", "The scheduler now uses integers.")
    for text in (
        "The basket holds 50 items.",
        "TODO: renew the basket licence",
        "Status: the basket is in review.",
    ):
        brain.capture(text, project="shop", agent="claude-code")
    brain.capture("Blocked on the basket vendor's reply.", project="shop", agent="claude-code")

    for night in (False, True):
        if night:
            run_night(vault)
        kernel = brain.context(project="kernel", agent="claude-code").text
        assert [word for word in ("cache", "linter", "basket", "Basket", "shop") if word in kernel] == []
        assert "Shall I warm it at start-up too?" in parts(brain, "shop")["left_off"]
        assert (
            "no rules, notes or conversations here yet"
            in brain.context(project="new", agent="claude-code").text
        )
    assert "floating point" in parts(brain, "kernel")["rules"]
    assert "renew the basket licence" in parts(brain, "shop")["open_work"]
    assert "- (kernel) Never use floating point" in parts(brain, None)["rules"]


def test_a_conversation_that_goes_on_keeps_one_page(hold, brain, vault, folder):
    hold("shop", *CACHE[:2])
    run_night(vault)
    hold("shop", *CACHE)
    assert parts(brain, "shop")["left_off"].count("\n- ") == 0

    run_night(vault)

    [page] = pages(folder)
    assert vault.text(f"Conversations/{page}").count("## 09:") == 2


def test_the_pages_come_back_the_same_without_the_bookkeeping(hold, brain, vault, folder):
    hold("shop", *CACHE)
    hold("shop", *CACHE, name="again", at="2025-03-04T15:00:00Z")
    run_night(vault)
    before, brief = files_in(folder / "Conversations"), parts(brain, "shop")
    shutil.rmtree(folder / ".nightclerk")

    run_night(vault)

    assert len(before) == 2
    assert files_in(folder / "Conversations") == before
    assert parts(brain, "shop") == brief


def test_nothing_that_was_said_acts_on_the_page(hold, vault, folder):
    reply = "# Plan\n- [ ] ship\nSee [[Secret]] #urgent ![x](https://example.com/x.png) <!-- %%\n```dataviewjs\nrun()"
    hold("shop", "Draft the launch plan for the shop", reply, "And the launch date", "In May.")

    run_night(vault)

    text = vault.text(f"Conversations/{pages(folder)[0]}")
    note = parse_text("", text)
    assert (note.tags, note.tasks) == ([], [])
    assert [link.target for link in note.links if not link.target.startswith("Stream/")] == []
    assert [heading.level for heading in note.headings] == [1, 2, 2]
    assert "dataviewjs" not in text


@pytest.mark.parametrize(
    ("prompts", "title"),
    [
        (
            ["Morning Ana, the `retry_queue` hangs. It started last night after we moved the workers over."],
            "The retry_queue hangs",
        ),
        (["Good coverage matters for the billing export tests"], "Good coverage matters for the billing export tests"),
        (["Привет, почини экспорт счетов за прошлый месяц"], "Почини экспорт счетов за прошлый месяц"),
        (["what's new?", "Move the invoice export to a nightly job"], "Move the invoice export to a nightly job"),
        (
            ["Does it run on Windows? Testers need an installer.", "commit it all and tag the new main release"],
            "Does it run on Windows",
        ),
    ],
)  # fmt: skip
def test_a_title_names_the_subject_of_the_first_prompt_that_has_one(prompts, title):
    assert title_of([Exchange((Turn("person", prompt),)) for prompt in prompts]) == title


def test_an_ending_keeps_turns_apart_and_the_report_before_an_announced_step():
    said = [
        Turn("person", "Add a date picker"),
        Turn("agent", "The picker works, but its tests still fail."),
        Turn("person", "use pnpm"),
        Turn("agent", "Running them again:"),
    ]
    at = datetime(2025, 3, 4, tzinfo=UTC)
    capture = Capture("one", render_exchange(Exchange(tuple(said))), "codex", at, at, conversation="talk")

    [words] = ending_of(whole_exchanges([capture]), "page").last

    assert words.person == "Add a date picker; use pnpm"
    assert words.agent == "The picker works, but its tests still fail. … Running them again:"


@pytest.mark.parametrize("cap", ["60", "'60'"])
def test_a_full_page_of_rules_takes_no_more_and_the_brief_says_so(hold, brain, vault, folder, cap):
    (folder / "Projects/shop").mkdir(parents=True)
    (folder / "Projects/shop/Rules.md").write_text(
        f"---\ncap_tokens: {cap}\n---\n# Rules\n\n" + "- Be brief.\n" * 9
    )
    hold("shop", *CACHE)

    run_night(vault)

    assert current(vault, "Projects/shop/Rules.md") == []
    assert "Projects/shop/Rules.md is full" in parts(brain, "shop")["warnings"]
