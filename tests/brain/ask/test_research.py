import json

import pytest

from nightclerk.brain.markdown import parse_text
from nightclerk.brain.pages.cited import lines_of
from nightclerk.brain.sleep.rules import constraints
from nightclerk.interfaces.mcp.tools import Tools
from tests.support.agents import in_process
from tests.support.claude import Fail, text_of

pytestmark = pytest.mark.usefixtures("keywords_only")

TOPIC = "sourdough proofing"
COLD = "Cold proofing of sourdough for 12 hours gave the most open crumb."
WARM = "Acidity must stay low, so ferment the loaf at 26 degrees."


@pytest.fixture(autouse=True)
def sources(folder):
    for title, authors, text in (("Cold", "[Ada Moss, Bo Lind, Cy Park]", COLD), ("Warm", "[Di Rao]", WARM)):
        (folder / f"Sources/{title}").mkdir(parents=True)
        (folder / f"Sources/{title}/{title}.md").write_text(
            f"---\ntype: source\nauthors: {authors}\n---\n<!-- page 4 -->\n\n## Results\n\n{text}\n"
        )


def rows(request, key):
    return [json.loads(line) for line in text_of(request).splitlines() if line.startswith(f'{{"{key}"')]


def writes(*findings, unknown=()):
    """Each finding is its text, its quote, and some words of the passage that it cites."""

    def answer(request):
        def number(words):
            return next(row["passage"] for row in rows(request, "passage") if words in row["text"])

        made = [
            {"text": text, "evidence": [{"quote": quote, "passage": number(words)}]}
            for text, quote, words in findings
        ]
        return {"sections": [{"heading": "What works", "findings": made}], "unknown": list(unknown)}

    return answer


def doubts(*words):
    return lambda request: {
        "verdicts": [
            {"claim": row["claim"], "fault": "", "holds": not any(word in row["line"] for word in words)}
            for row in rows(request, "claim")
        ]
    }


def test_later_rounds_find_more_and_only_checked_claims_are_written(brain, vault, claude):
    findings = writes(
        ("A cold proof of 12 hours opens the crumb most.", "gave the most open crumb", "Cold"),
        ("Acidity must stay low.", "Acidity must stay low", "Acidity"),
        ("A cold proof takes 18 hours.", "Cold proofing of sourdough", "Cold"),
        ("Rye needs longer.", "rye needs longer", "Cold"),
        ("A cold proof closes the crumb.", "gave the most open crumb", "Cold"),
        unknown=["Must rye always be proofed cold?"],
    )
    claude.will({"queries": ["loaf acidity"]}, {"queries": []}, findings, doubts("closes"))

    answer = brain.research(TOPIC, project="")

    assert WARM not in text_of(claude.requests[0])
    note = vault.text(answer.saved)
    assert [(line.fact.words, *line.fact.citations) for line in lines_of(answer.saved, note)] == [
        ("A cold proof of 12 hours opens the crumb most.", "[[Sources/Cold/Cold#Results|Moss et al., p. 4]]"),
        ("Acidity must stay low.", "[[Sources/Warm/Warm#Results|Rao, p. 4]]"),
    ]
    assert "## Not known\n\n> - Must rye always" in note
    assert answer.notice == "3 of 5 claims failed the checks, and were dropped."
    assert [cited.page for cited in answer.citations] == [4, 4]
    assert list(constraints(parse_text(answer.saved, note))) == []


def test_a_second_note_leaves_the_first_alone_and_does_not_cite_it(brain, vault, claude):
    script = ({"queries": []}, writes(("Proof sourdough cold.", "Cold proofing", "Cold")), doubts())
    claude.will(*script, *script)
    first, second = (brain.research(TOPIC, project="") for _ in range(2))
    assert first.saved != second.saved
    assert "Proof sourdough cold." not in text_of(claude.requests[3])


def test_other_projects_and_private_pages_are_not_shown_and_a_projects_note_stays_in_it(
    brain, vault, folder, claude
):
    kept = brain.capture("Our sourdough proofing room is kept damp.", project="bakery")
    brain.capture("Sourdough proofing is a secret of the rival.", project="rival")
    (folder / "Agents/coach").mkdir(parents=True)
    (folder / "Agents/coach/Board.md").write_text("Sourdough proofing keeps me awake.\n")
    claude.will({"queries": []}, writes(("The room is kept damp.", "is kept damp", "damp")), doubts())

    answer = brain.research(TOPIC, project="bakery")

    shown = text_of(claude.requests[1])
    assert [word for word in ("rival", "awake") if word in shown] == []
    assert parse_text(answer.saved, vault.text(answer.saved)).value("project") == "bakery"
    assert answer.citations[0].link.startswith("[[Stream/")
    assert f"#^{kept.id}|" in answer.citations[0].link


def test_without_a_model_it_says_so_and_writes_nothing(cli, folder):
    answer = cli.json("research", TOPIC)
    assert answer["notice"].startswith("Research needs a model")
    assert (answer["answer"], answer["saved"]) == (None, None)
    assert COLD in answer["citations"][0]["quote"]
    assert not (folder / "Notes/research").exists()


def test_when_the_model_fails_the_passages_are_still_given(brain, claude):
    claude.always(Fail(401))
    answer = brain.research(TOPIC, project="")
    assert "refused the key" in answer.notice
    assert (answer.saved, answer.citations[0].path) == (None, "Sources/Cold/Cold.md")


async def test_an_agent_asks_for_research_through_write(brain, claude):
    claude.will({"queries": []}, writes(("Proof sourdough cold.", "Cold proofing", "Cold")), doubts())
    async with in_process(Tools(brain, remote=True)) as agent:
        said = await agent("write", path=TOPIC, research=True)
    assert said.startswith(f"Saved Notes/research/{TOPIC}.md")
    assert "> - Proof sourdough cold. [1]" in said
