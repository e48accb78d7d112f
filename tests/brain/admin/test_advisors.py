import pytest

from nightclerk.brain.admin.advisors import starter_roles
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import BadInput
from tests.support.agents import put
from tests.support.nights import run_night

pytestmark = pytest.mark.usefixtures("keywords_only")


def test_a_new_advisor_gets_four_pages_and_making_it_again_changes_nothing(cli, brain, folder):
    made = cli.json("agent", "new", "CFO", "--role", "finance")
    put(folder / "Agents/cfo/Role.md", "Mine now.\n")

    assert made["created"] == [f"Agents/cfo/{page}.md" for page in ("Role", "Board", "Hub", "History")]
    assert brain.new_agent("cfo").created == []
    assert "cfo  Mine now." in cli("agent", "list").stdout


@pytest.mark.parametrize("role", starter_roles())
def test_a_starter_role_is_whole_in_its_brief(role, brain):
    brain.new_agent(role)

    brief = brain.context(agent=role)

    headings = ("Role", "Method", "Temperament", "Boundaries with the others", "What to write down")
    assert all(f"### {heading}\n" in brief.text for heading in headings)
    assert brief.tokens < 300


@pytest.mark.parametrize(("name", "role"), [("", None), ("../up", None), ("x" * 61, None), ("a", "wizard")])
def test_a_bad_name_or_role_is_refused(name, role, brain):
    with pytest.raises(BadInput):
        brain.new_agent(name, role=role)

    assert brain.agents().agents == []


def test_an_advisor_never_sees_anothers_board(brain, vault):
    coach, finance = Brain(vault, agent="coach"), Brain(vault, agent="finance")
    for name in ("coach", "finance"):
        brain.new_agent(name)
    coach.write("Agents/coach/Board.md", "- Dreads the zeppelin project.", append=True)

    assert "zeppelin" in coach.context().text
    assert coach.search("zeppelin").hits
    assert "zeppelin" not in finance.context().text
    assert not finance.search("zeppelin").hits
    with pytest.raises(BadInput, match="another agent's"):
        finance.read("Agents/coach/Board.md")


def test_the_night_writes_over_a_new_advisors_hub(brain, vault, folder):
    brain.new_agent("coach")
    brain.capture("The pool opens at seven on weekdays.", agent="coach")

    run_night(vault)

    [hub] = (folder / "Agents/coach").glob("Hub*")
    assert "generated:" in hub.read_text()
    assert list((folder / "Review").glob("Rescued*")) == []
