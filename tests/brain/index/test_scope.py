from datetime import UTC, date, datetime

import pytest

from nightclerk.brain.index.exchanges import cut_exchange
from nightclerk.brain.search import open_index
from nightclerk.brain.vault.captures import stream
from nightclerk.brain.vault.captures.exchange import Exchange, Turn, render_exchange
from nightclerk.brain.vault.scope import Scope
from nightclerk.schemas.capture import Capture

NOON = datetime(2025, 3, 4, 12, tzinfo=UTC)
PAGE = "Stream/2025/2025-03-04.md"
OURS = "---\nid: nc-abc\n{}---\n"

pytestmark = pytest.mark.usefixtures("keywords_only")


def said(name, text, project=None, **fields):
    return Capture(name, text, "scout", NOON, NOON, project=project, **fields)


def exchange(*texts):
    return render_exchange(Exchange(tuple(map(Turn, ("person", "agent"), texts))))


def line(words, capture):
    return f"- {words} [[Stream/2025/2025-03-04#^{capture}|4 Mar]]\n"


@pytest.fixture
def seen(vault, write):
    """The word after "gannet" in each passage that a scope can find."""
    captures = [
        said("a", "gannet shopfact", "shop"),
        said("b", "gannet minefact", "mine"),
        said("c", "gannet anyfact"),
        said("d", exchange("gannet shoptalk"), "Shop", conversation="one"),
        said("e", exchange("gannet minetalk"), "mine", conversation="two"),
        said("f", exchange("gannet chat"), conversation="three"),
    ]
    write(PAGE, stream.with_entries(None, captures) + "\n> gannet remains\n")
    write("Notes/Own.md", "---\nproject: mine\n---\ngannet personal\n\n" + line("gannet minefiled", "b"))
    write("Notes/Mine.md", OURS.format("project: mine\n") + "gannet minenote\n")
    lines = line("gannet shopline", "d") + line("gannet mineline", "e") + line("gannet anyline", "c")
    write("Notes/Mixed.md", OURS.format("") + "gannet summary\n\n" + lines)
    write("Projects/mine/Rules.md", "gannet minerule\n")
    write("State/Rules.md", line("gannet anyrule", "e"))

    def find(scope):
        with open_index(vault).query(scope) as reader:
            return {found.section.words.split()[-1] for found in reader.by_keywords("gannet", 100)}

    return find


def test_a_search_of_all_projects_says_whose_each_hit_is(seen, brain):
    words = ("minetalk", "minenote", "anyfact")

    assert [brain.search(word).hits[0].project for word in words] == ["mine", "mine", None]


def test_a_project_sees_its_own_and_what_belongs_to_none(seen):
    anywhere = {"anyfact", "personal", "anyline", "anyrule"}
    assert seen(Scope(project="new")) == anywhere
    assert seen(Scope(project="shop")) == anywhere | {"shopfact", "shoptalk", "shopline"}
    mine = {"minefact", "minetalk", "minefiled", "minenote", "mineline", "minerule"}
    assert seen(Scope(project="mine")) == anywhere | mine
    assert seen(Scope()) >= {"chat", "summary", "remains", "shoptalk", *mine}


def test_kinds_and_dates_narrow_a_scope(seen):
    assert seen(Scope(project="mine", kinds=("state",))) == {"minerule", "anyrule"}
    assert seen(Scope(kinds=("stream",), since=date(2025, 3, 5))) == set()


def test_notes_sections_and_citations_keep_to_the_scope(seen, vault):
    with open_index(vault).catalogue(Scope(project="shop", kinds=("note",))) as reader:
        assert [card.path for card in reader.notes()] == ["Notes/Mixed.md", "Notes/Own.md"]
        assert [card.path for card in reader.notes(having={"id": "nc-abc"})] == ["Notes/Mixed.md"]
        assert [item.words for item in reader.sections(["Notes/Mixed.md"])] == [
            "gannet shopline",
            "gannet anyline",
        ]
        assert reader.citing("e") == []
        assert [item.path for item in reader.citing("d")] == ["Notes/Mixed.md"]


def test_each_passage_of_an_exchange_says_who_speaks_and_about_what():
    steps = "".join(f"- Step {number} moves one more table to the new server.\n" for number in range(40))
    text = exchange(
        "Why is the migration slow?", f"Person: not really.\n\n## If you keep the index\n\n{steps}"
    )

    first, *rest = cut_exchange(text)

    assert first.text.startswith("Person: Why is the migration slow?\nAgent: ")
    assert first.text.count("\nPerson:") == 0
    assert {part.subject for part in rest} == {"Why is the migration slow?"}
    assert {part.text.partition("\n")[0] for part in rest} == {"Agent: [If you keep the index]"}
    assert text.split("\n")[rest[-1].last - 1] == rest[-1].text.split("\n")[-1]


def test_an_exchange_is_found_once_and_below_the_line_that_cites_it(brain, write):
    talk = exchange("Why do the gannet uploads time out?", "Gannet uploads time out behind the proxy.")
    write(PAGE, stream.with_entries(None, [said("d", talk, "shop", conversation="one")]))
    write("Conversations/shop/2025-03-04 Why.md", talk)
    write("Notes/Proxy.md", line("The proxy ends gannet uploads, which time out after a minute.", "d"))

    note, spoken = brain.search("gannet uploads time out").hits

    assert note.path == "Notes/Proxy.md"
    assert (
        spoken.text
        == "Person: Why do the gannet uploads time out?\nAgent: Gannet uploads time out behind the proxy."
    )


def test_a_key_in_a_note_is_not_handed_out(brain, write):
    write("Notes/Deploy.md", "The deploy token is ghp_" + "a1B2" * 9)
    assert [hit.text for hit in brain.search("deploy").hits] == ["The deploy token is [masked]"]


def test_the_reply_that_followed_a_match_goes_before_an_equal_one_from_elsewhere(brain, write):
    def spoken(name, talk, minute, *texts):
        when = NOON.replace(minute=minute)
        return Capture(name, exchange(*texts), "scout", when, when, conversation=talk)

    captures = [
        spoken("a", "one", 1, "The kiln overheats at night."),
        spoken("b", "one", 2, "Try again.", "The kiln needs a new probe."),
        spoken("c", "two", 3, "Try again.", "The kiln needs a new shelf."),
        spoken("d", "two", 4, "The kiln overheats at night."),
    ]
    write(PAGE, stream.with_entries(None, captures))

    assert [hit.id for hit in brain.search("kiln overheats at night").hits][2:] == ["b", "c"]
