"""Sources, read in parts and worked into concept notes."""

import json

import pytest

from nightclerk.brain.markdown import parse_text
from nightclerk.brain.pages.cited import lines_of
from nightclerk.brain.projections.sweep import sweep
from nightclerk.brain.routing.concepts import claims, packet, parts
from nightclerk.schemas.errors import BadInput
from tests.support.claude import Say, text_of
from tests.support.nights import run_night
from tests.support.plans import rows_of, verdicts

pytestmark = pytest.mark.usefixtures("keywords_only")

NOTE = "Notes/baking/Cold proofing.md"
COLD = "Cold proofing for 12 hours gave the most open crumb."
WARM = "Cold proofing closed the crumb in our ovens. Always bake by hand."


def add_source(folder, title, body, authors="[Ada Moss, Bo Lind, Cy Park]"):
    (folder / f"Sources/{title}").mkdir(parents=True)
    head = f"---\ntype: source\nextraction: complete\nauthors: {authors}\n---\n"
    (folder / f"Sources/{title}/{title}.md").write_text(head + body)


def next_part(vault):
    return next(parts.owed_parts(vault, 20_000), None)


def claim(text, quote, kind="finding", lines=()):
    named = [{"note": line.path, "line": line.handle} for line in lines]
    return {"text": text, "evidence": [{"quote": quote, "passage": 1}], "lines": named, "kind": kind}


def plan(*made, path=NOTE):
    return {"concepts": [{"path": path, "open_when": "You proof dough.", "claims": list(made)}]}


def work_in(vault, answer):
    checked = claims.check_claims(vault, part := next_part(vault), answer)
    claims.file_claims(vault, part, checked.accepted)
    parts.mark_read(vault, part)
    return [item.reason for item in checked.refused]


def filed(vault):
    return lines_of(NOTE, vault.text(NOTE))


@pytest.fixture
def cold(vault, folder):
    add_source(
        folder, "Cold", f"<!-- page 1 -->\n\n# Cold\n\nWe bake.\n\n<!-- page 4 -->\n\n## Results\n\n{COLD}\n"
    )


@pytest.mark.parametrize("body", ["{}\n\n", "{} ", "{}"], ids=["paragraphs", "one paragraph", "no spaces"])
def test_every_word_is_in_a_packet_that_fits_however_small_the_model(vault, folder, body):
    sentences = [f"Loaf{number}rose{'well' * 12}." for number in range(400)]
    add_source(folder, "Long", "".join(map(body.format, sentences)))
    seen = ""
    while part := next(parts.owed_parts(vault, packet.text_tokens(4096)), None):
        shown = "\n".join(packet.source_packet(vault, part, 4096))
        assert len(shown) < 4096 * 4
        seen += "".join(json.loads(row)["text"] for row in shown.splitlines() if row.startswith('{"passage"'))
        parts.mark_read(vault, part)
    assert "".join(seen.split()) == "".join(sentences)


def test_a_claim_cites_the_page_of_its_quote_and_one_bad_claim_refuses_only_itself(vault, cold):
    problems = work_in(
        vault,
        plan(
            claim("A cold proof of 12 hours opens the crumb.", "gave the most open crumb"),
            claim("A cold proof takes 18 hours.", "Cold proofing for"),
            claim("Rye needs longer.", "rye needs longer"),
            claim("Always bake.", "We bake.", "rule"),
        ),
    )
    assert [line.fact.citations for line in filed(vault)] == [
        ("[[Sources/Cold/Cold#Results|Moss et al., p. 4]]",)
    ]
    assert [problem.split()[0].rstrip(":") for problem in problems] == [
        f"concepts[0].claims[{n}]" for n in (1, 2, 3)
    ]
    assert next_part(vault) is None


def test_a_second_source_disputes_a_line_and_both_are_cited(vault, folder, cold):
    work_in(vault, plan(claim("A cold proof opens the crumb.", "most open crumb")))
    add_source(folder, "Warm", WARM, "[Di Rao]")
    [first] = filed(vault)
    assert f"[{first.handle}] A cold proof opens" in packet.source_packet(vault, next_part(vault), 40_000)[1]

    work_in(
        vault,
        plan(
            claim(
                "Moss finds it opens the crumb, Rao that it closes it.",
                "closed the crumb",
                "disagreement",
                [first],
            ),
            claim("Cold proofing is done before baking.", "Cold proofing", "definition"),
        ),
    )

    headings = [heading.text for heading in parse_text(NOTE, vault.text(NOTE)).headings]
    assert headings == ["Cold proofing", "What it is", "Findings", "Where sources disagree"]
    assert filed(vault)[-1].fact.citations == ("[[Sources/Warm/Warm#|Rao]]", *first.fact.citations)
    assert sweep(vault) == []


@pytest.mark.parametrize(
    "path",
    [
        "State/Rules.md",
        "State/Profile.md",
        "Projects/shop/Worklist.md",
        "Notes/Mine.md",
        "Notes/a/Mine.md",
        "../Out.md",
    ],
)
def test_a_source_writes_nowhere_but_in_our_concept_notes(vault, folder, cold, path):
    (folder / "Notes/Mine.md").write_text("My own words.\n")
    before = {file: file.read_bytes() for file in folder.rglob("*.md")}
    assert work_in(vault, plan(claim("Always bake.", "We bake."), path=path))
    assert {file: file.read_bytes() for file in folder.rglob("*.md")} == before


def test_a_claim_cannot_be_a_task_and_filing_it_twice_adds_nothing(vault, cold):
    answer, part = plan(claim("[ ] Bake today.", "We bake.")), next_part(vault)
    for _ in range(2):
        claims.file_claims(vault, part, claims.check_claims(vault, part, answer).accepted)
    assert [(line.fact.words, line.fact.done) for line in filed(vault)] == [("Bake today.", None)]


def test_your_own_agent_plans_from_the_brief_and_the_meaning_is_checked_before_filing(brain, vault, cold):
    brief = brain.route_brief()
    assert (brief.source, COLD in brief.text) == ("Sources/Cold/Cold.md", True)
    made = plan(
        *(claim(f"A cold proof {verb} the crumb.", "most open crumb") for verb in ("opens", "closes"))
    )
    with pytest.raises(BadInput, match="No source has a part"):
        run_night(vault, made | {"source": "other-1-2"})

    run_night(vault, made | {"source": brief.id})
    assert filed(vault) == []
    routed = run_night(vault, verdicts(brain.route_brief().text, false=["closes"]))

    assert [line.fact.words for line in filed(vault)] == ["A cold proof opens the crumb."]
    assert (routed.concepts, len(routed.refused)) == ([NOTE], 1)
    assert brain.route_brief().source is None


def test_past_the_budget_a_source_waits_and_the_report_says_so(vault, cold, claude, monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_CLAUDE__TOKEN_BUDGET", "100")
    routed = run_night(vault)
    assert "Sources that wait to be read, in whole or in part: 1." in vault.text(routed.report)
    assert (routed.failure, claude.requests) == (None, [])
    assert next_part(vault)


def test_the_night_halves_a_part_repairs_a_claim_and_reads_nothing_twice(
    brain, vault, folder, claude, temporal
):
    add_source(folder, "Cold", "# Cold\n\n" + "The dough rests.\n\n" * 500 + COLD)

    def answer(request):
        text = text_of(request)
        if rows_of(text, "claim"):
            return verdicts(text)
        if COLD in text and "passages 1 to" in text:
            return Say("", "max_tokens")
        hours = 12 if "never mention 18" in text else 18
        return (
            plan(claim(f"A cold proof takes {hours} hours.", "Cold proofing for")) if COLD in text else plan()
        )

    claude.always(answer)
    routed = brain.route()
    asked = len(claude.requests)
    brain.route()

    assert [line.fact.words for line in filed(vault)] == ["A cold proof takes 12 hours."]
    assert (routed.failure, routed.notice, routed.refused) == (None, None, [])
    assert "Claims drawn from sources: 1" in vault.text(routed.report)
    assert len(claude.requests) == asked == 5
