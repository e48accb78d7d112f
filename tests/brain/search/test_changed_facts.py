import pytest

from nightclerk.brain.pages.facts import Fact, render_fact
from nightclerk.brain.vault.captures import inbox, stream

pytestmark = pytest.mark.usefixtures("keywords_only")

OLD, NEW = "The billing API allows 40 requests a minute.", "Billing throttles at 60 rpm."


@pytest.fixture
def file_inbox(vault, folder, write):
    """Move the inbox to the stream, and give each capture's citation by id."""

    def move():
        cited = {}
        for waiting in inbox.waiting(vault):
            page = stream.page_of(vault.layout, waiting.capture)
            write(page, stream.with_entries(vault.text(page), [waiting.capture]))
            (folder / waiting.path).unlink()
            cited[waiting.capture.id] = stream.citation(vault.layout, waiting.capture)
        return cited

    return move


def ids(result):
    return [hit.id for hit in result.hits]


def test_a_capture_is_searchable_from_the_moment_it_is_acknowledged(brain):
    for number in range(8):
        receipt = brain.capture(f"Locker L{number}00 holds the spare keys.")
        assert brain.search(f"L{number}00").hits[0].path == receipt.path


def test_a_fact_and_its_stream_entry_take_one_place(brain, write, file_inbox):
    brain.capture(OLD, key="old", agent="scout", at="2026-03-04")
    brain.capture("Invoices go out on Mondays. The printer is on floor two.", key="both", at="2026-03-04")
    cited = file_inbox()
    facts = [Fact(OLD, (cited["old"],)), Fact("Invoices go out on Mondays.", (cited["both"],))]
    write("Notes/Money.md", "\n".join(map(render_fact, facts)))

    (hit,) = brain.search("requests a minute").hits

    assert (hit.path, str(hit.date), hit.by) == ("Notes/Money.md", "2026-03-04", "scout")
    assert [hit.kind for hit in brain.search("invoices printer").hits] == ["stream"]


@pytest.mark.parametrize("filed", [False, True])
def test_a_replacement_comes_first_even_in_other_words(brain, write, file_inbox, filed):
    brain.capture(OLD, key="old", at="2026-03-04")
    brain.capture(NEW, key="new", at="2026-05-01", replaces=None if filed else "old")
    if filed:
        cited = file_inbox()
        facts = [Fact(OLD, (cited["old"],), cited["new"]), Fact(NEW, (cited["new"],))]
        write("Notes/Limits.md", "\n".join(map(render_fact, facts)))

    new, old = brain.search("requests a minute").hits

    assert (new.id, str(new.date), new.replaced_by) == ("new", "2026-05-01", None)
    assert old.replaced_by == ("Stream/2026/2026-05-01.md#^new" if filed else "Inbox/new.md")
    assert ids(brain.search("billing")) == ["new", "old"]
    assert ids(brain.search("billing", as_of="2026-04-01")) == ["old"]
    assert ids(brain.search("billing", as_of="2026-05-01")) == ["new"]
    assert ids(brain.search("billing", as_of="2026-01-01")) == []


def test_captures_that_replace_each_other_both_show(brain):
    brain.capture("The gate is red.", key="a", replaces="b")
    brain.capture("The gate is green.", key="b", replaces="a")
    assert sorted(ids(brain.search("gate"))) == ["a", "b"]


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        ("The staging database is on port 5432.", "We moved the staging database to port 6543 after the outage.",
         "staging database port"),
        ("Acme was founded by Ada.", "Acme was founded by Grace Brewster Hopper.", "Who founded Acme?"),
    ],
)  # fmt: skip
def test_an_unmarked_change_comes_new_value_first(brain, file_inbox, old, new, query):
    brain.capture_many([{"text": old, "key": "z"}, {"text": new, "key": "a"}])
    assert ids(brain.search(query)) == ["a", "z"]
    file_inbox()
    assert ids(brain.search(query)) == ["a", "z"]
    assert "newest" in brain.search(query).hits[0].why


def test_a_later_fact_about_something_else_does_not_jump_the_queue(brain):
    brain.capture("The staging database is on port 5432.", key="staging", at="2026-01-01")
    brain.capture("The live database is on port 6543.", key="live", at="2026-02-01")
    assert ids(brain.search("staging database port"))[0] == "staging"
