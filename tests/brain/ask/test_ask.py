import pytest

from tests.support.claude import Fail, text_of

pytestmark = pytest.mark.usefixtures("keywords_only")

QUESTION = "What is the billing rate limit?"
NOTHING_MORE = {"paths": [], "queries": []}


@pytest.fixture(autouse=True)
def notes(folder):
    (folder / "Notes/Billing.md").write_text(
        "# Billing\n\n## Rate limit\n\nThe billing API allows 40 requests a minute.\n"
    )
    (folder / "Notes/Vendor.md").write_text("Throttling resets on the hour.\n")
    (folder / "Maps").mkdir()
    (folder / "Maps/Catalog.md").write_text("- [[Notes/Vendor]] what the supplier told us\n")


def said(text, quote, passage=1):
    return {"text": text, "quote": quote, "passage": passage}


def test_without_a_model_the_passages_are_the_answer_and_can_be_saved(cli, brain, folder):
    answer = cli.json("ask", QUESTION, "--save")
    assert answer["answer"] is None and "40 requests" in answer["citations"][0]["quote"]
    assert "40 requests a minute. [[Notes/Billing#" in (folder / answer["saved"]).read_text()

    unknown = brain.ask("Who won the regatta?", save=True)
    assert not unknown.known and unknown.saved is None and "does not know" in unknown.notice
    assert next((folder / "Reports/Log").iterdir()).read_text().count(" question: ") == 2


def test_claude_reads_the_catalog_first_and_only_supported_sentences_are_kept(brain, claude):
    statements = [
        said("It is 40 requests a minute.", "allows 40 requests a minute"),
        said("It resets hourly.", "Throttling resets on the hour", 2),
        said("It is 90 on weekends.", "allows 40 requests a minute"),
        said("It can be raised.", "the limit can be raised"),
        said("See elsewhere.", "allows 40 requests a minute", 9),
    ]
    claude.will({"paths": ["Notes/Vendor", "../outside"], "queries": []}, {"statements": statements})

    answer = brain.ask(QUESTION)

    assert "what the supplier told us" in text_of(claude.requests[0])
    assert answer.answer == "It is 40 requests a minute. [1] It resets hourly. [2]"
    assert [cited.path for cited in answer.citations] == ["Notes/Billing.md", "Notes/Vendor.md"]
    assert "3 of the model's sentences" in answer.notice and answer.tokens == 240


def test_claude_may_say_that_the_vault_does_not_know(brain, claude):
    claude.will(NOTHING_MORE, {"statements": []})
    assert not brain.ask("Who set the billing rate limit?").known


def test_when_claude_is_down_it_says_so_and_gives_the_passages(brain, claude):
    claude.always(Fail(529))
    answer = brain.ask(QUESTION)
    assert "busy or down" in answer.notice and "40 requests" in answer.citations[0].quote


def test_a_saved_answer_stays_in_the_project_that_it_quotes(brain, vault):
    brain.capture("The walrus cache holds 9 pages.", project="shop")
    assert "\nproject: shop\n" in vault.text(brain.ask("walrus cache", save=True).saved)


def test_a_link_does_not_repeat_the_notes_title(brain, write):
    write("Notes/Rent.md", "# Rent\n\n## Facts\n\nThe rent is 1150 a month.\n")

    assert "[[Notes/Rent#Facts|Rent]]" in brain.ask("What is the rent?").model_dump_json()
