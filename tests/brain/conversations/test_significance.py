import pytest

from bench.significance import figures, score
from nightclerk.brain.conversations.significance import significant
from nightclerk.brain.text.secrets import mask_secrets

pytestmark = pytest.mark.usefixtures("keywords_only")


def test_the_tuning_conversations_are_filtered_as_labelled(tmp_path):
    """Fails if the cues are changed and the weights are not fitted again."""
    kept, dropped, _ = figures(score("tuning", tmp_path))

    assert kept >= 0.9 and dropped >= 0.9


@pytest.mark.parametrize(
    ("said", "from_person", "kind"),
    [
        ("We decided to glaze the pots twice.", True, "decision"),
        ("No, the kiln is electric, not gas.", True, "correction"),
        ("I prefer matte glazes to glossy ones.", True, "preference"),
        ("Never open the kiln above 200 degrees.", True, "rule"),
        ("The root cause was a cracked thermocouple.", False, "fix"),
        ("The firing took 9 hours and used 31 kWh.", False, "measurement"),
        ("We still need to order more feldspar.", False, "task"),
    ],
)
def test_each_kind_is_kept_word_for_word_without_the_chatter_around_it(said, from_person, kind):
    assert significant(f"Thanks! {said} Does that help?", from_person=from_person) == [(said, kind)]


def test_a_list_item_keeps_the_heading_that_gives_it_meaning():
    message = "## Next steps\n\n1. Order more feldspar\n- [ ] Replace the kiln shelf\n\nHope that helps!"

    found = significant(message, from_person=False)

    assert found == [("Next steps: Order more feldspar", "task"), ("To do: Replace the kiln shelf", "task")]


def test_a_pasted_document_leaves_only_what_was_decided_about_it():
    page = "".join(
        f"Clause {number} binds the supplier to deliver the goods in Leeds.\n" for number in range(99)
    )

    assert significant(f"{page}\nWe decided to sign the contract.", from_person=True) == [
        ("We decided to sign the contract.", "decision")
    ]


def test_pasted_output_is_not_the_persons_words():
    log = "2024-03-04 09:30:01 worker must never restart twice\nERROR the root cause was unknown\n$ always rm -rf build"

    assert (
        significant(f"look at this:\n{log}\n```\nWe decided nothing here at all.\n```", from_person=True)
        == []
    )


@pytest.mark.parametrize(
    "text", ["`" * 9001, "<a-b " * 4000, "- " * 9000, "|\n" * 9000, "1." * 9000, "。\n:\n**\n#"]
)
def test_odd_text_is_survived(text):
    assert all(finding.text for finding in significant(text, from_person=True))


@pytest.mark.parametrize(
    "text",
    [
        "The password is required.",
        "The token is refreshed hourly.",
        "Set password: ${DB_PASSWORD}",
        "commit 4f2a9c1e7b3d",
    ],
)
def test_talk_about_secrets_is_not_masked(text):
    assert mask_secrets(text) == text
