import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nightclerk.brain.pages.source_note import figure_block, page_marker
from nightclerk.brain.search import open_index
from nightclerk.brain.text.tokens import estimate_tokens
from nightclerk.interfaces import Brain
from nightclerk.schemas.errors import BadInput
from tests.support.data import awkward_vault, files_in, real_vault

HASH = "9fceb02d0ae598e95dc970b74767f19372d61af8"
NOTES = {
    "exact": "The pool gives up with ERR_CONN_42 after a long wait, and then the job is put back on the queue.",
    "loose": "err conn 42, err conn 42",
    "release": "Shipped v2.3.1 on a Friday.",
    "earlier": "Shipped v2.1.3, then v3.2.1.",
    "cpp": "The solver is written in C++ for speed.",
    "c": "Plan C is vitamin C.",
    "sharp": "The client is in C#.",
    "commit": f"Fixed by {HASH}.",
    "short": "Reverted in 4b825dc for now.",
    "camel": "Call retryWithBackoff from src/net/http_client.py.",
    "french": "Le café de l'hôtel ferme tôt.",
    "chinese": "我们决定下周迁移数据库。",
    "korean": "데이터베이스를 옮겼다.",
    "russian": "Мы переехали: новые квартиры дороже.",
    "band": "The Who played here.",
    "car": "The automobile needs new tyres before winter.",
    "shop": "She bought a kettle.",
}


def paths(result):
    return [hit.path for hit in result.hits]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    for name, text in NOTES.items():
        (folder / f"n{list(NOTES).index(name)}.md").write_text(text, "utf-8")
    return Brain(folder)


@pytest.mark.parametrize("embedder", [None, "none"])
@pytest.mark.parametrize(
    ("query", "note"),
    [
        ("ERR_CONN_42", "exact"), ("why err_conn_42?", "exact"), ("v2.3.1", "release"), ("2.3.1", "release"),
        ("C++", "cpp"), ("c#", "sharp"), (HASH, "commit"), (HASH[:7], "commit"), (HASH[:12], "commit"),
        ("4b825dc642cb6eb9a060e54bf8d69288fbee4904", "short"), ("backoff", "camel"), ("http_client.py", "camel"),
        ("cafe hotel", "french"), ("CAFE\u0301", "french"), ("迁移", "chinese"), ("데이터베이스", "korean"),
        ("The Who", "band"), ("новую квартиру", "russian"),
        ("buying", "shop"), ("automobiel", "car"), ("kettle descaler", "shop"),
    ],
)  # fmt: skip
def test_the_right_note_comes_first(small, monkeypatch, embedder, query, note):
    if embedder:
        monkeypatch.setenv("NIGHTCLERK_SEARCH__EMBEDDER", embedder)
        monkeypatch.setattr(open_index(small._readable_vault).vault, "_settings", None)
    result = small.search(query)
    assert result.mode == ("keyword" if embedder else "hybrid")
    assert result.hits[0].text == NOTES[note]


def test_meaning_finds_what_keywords_cannot_and_each_hit_says_why(small):
    assert small.search("snow tires for the car").hits[0].text == NOTES["car"]
    assert small.search("snow tires for the car").hits[0].why.startswith("meaning: 0.")
    assert small.search("pool ERR_CONN_42").hits[0].why.startswith("exact: ERR_CONN_42; words: pool")


def test_a_question_finds_a_note_in_another_language(small):
    assert small.search("when do we move the database?").hits[0].text in (NOTES["chinese"], NOTES["korean"])
    assert small.search("冬の前に車のタイヤを替える").hits[0].text == NOTES["car"]


def test_a_query_that_nothing_answers_says_so(small):
    result = small.search("When did Caroline adopt her guinea pig?")
    assert (result.hits, result.notice) == ([], "Nothing in the vault answers this.")


def test_reranking_keeps_the_answer_on_top_and_widens_its_lead(small):
    plain, reranked = (small.search("which language is the solver in? C", rerank=on) for on in (False, True))
    assert (reranked.hits[0].text, reranked.notice) == (NOTES["cpp"], None)
    assert reranked.hits[0].score - reranked.hits[1].score > plain.hits[0].score - plain.hits[1].score


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters() | st.sampled_from("\"'()*:-\\\x01\ud800"), max_size=20))
def test_any_query_is_text(small, noise):
    assert small.search(f"{noise} ERR_CONN_42 {noise}", tag=None).hits[0].text == NOTES["exact"]
    assert small.search("kettle", tag=f"x{noise}".encode(errors="replace").decode()).hits == []


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        (" ", {}, "empty"),
        ("x" * 20_001, {}, "longer than"),
        ("x", {"limit": 0}, "limit"),
        ("x", {"budget": -1}, "budget"),
        ("x", {"kind": "nots"}, "Choose from"),
        ("x", {"since": "03/04/2026"}, "day-first"),
        ("x", {"since": "2026-03-04", "until": "2026-01-01"}, "Swap"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_requests_are_refused(small, query, options, message):
    with pytest.raises(BadInput, match=message):
        small.search(query, **options)


def test_the_awkward_vault_is_searched_and_no_byte_changes(tmp_path):
    vault, expected = awkward_vault(tmp_path)
    before, brain = files_in(vault), Brain(vault)

    warnings = brain.index().warnings

    assert [c for c in expected["finds"] if c["path"] not in paths(brain.search(c["query"], limit=5))] == []
    assert [
        c for c in expected["never_finds"] if c["path"] in paths(brain.search(c["query"], limit=99))
    ] == []
    assert any(warning.startswith("Frontmatter/Unquoted colon.md: ") for warning in warnings)
    assert files_in(vault) == before
    assert not (vault / ".nightclerk").exists()
    index = open_index(brain._readable_vault)
    links = {card.path: index.links_of(card.path).links for card in index.notes()}
    broken = {
        (path, link.target.removesuffix(".md")) for path in links for link in links[path] if not link.path
    }
    assert broken == {(case["path"], case["target"]) for case in expected["broken_links"]}
    assert [link.path for link in index.links_of("Projects/Attic/Plan.md").backlinks][
        -1
    ] == "Projects/Cellar/Plan.md"


def test_notes_that_are_only_properties_are_found(tmp_path, keywords_only):
    found = paths(Brain(real_vault("kepano-obsidian", tmp_path)).search("Ridley Scott"))
    assert found[0] == "References/Blade Runner.md"


def test_filters(brain, write, keywords_only):
    write(
        "Notes/Billing/Queue.md", "---\ntype: decision\ncreated: 2025-01-10\n---\nDrop the queue. #ops/night"
    )
    write("Notes/Web/Cache.md", "---\ndomain: [edge]\ncreated: 2025-06-01\n---\nThe queue warms the cache.")
    write("Maps/Billing.md", "The queue, listed.")
    said = brain.capture(
        "The queue is slow.", agent="scout", project="shop", tags=["perf"], at="2025-03-01"
    ).path
    queue, cache = "Notes/Billing/Queue.md", "Notes/Web/Cache.md"

    for filters, expected in [
        ({}, {queue, cache, said}),
        ({"kind": "inbox"}, {said}),
        ({"kind": "map"}, {"Maps/Billing.md"}),
        ({"type": "Decision"}, {queue}),
        ({"domain": ["billing", "edge"]}, {queue, cache}),
        ({"tag": "#ops"}, {queue}),
        ({"tag": "perf", "by": "scout", "project": "shop"}, {said}),
        ({"by": "someone' OR 1=1"}, set()),
        ({"folder": "notes/web/"}, {cache}),
        ({"since": "1 Feb 2025", "until": "2025-03-01"}, {said}),
    ]:
        assert set(paths(brain.search("queue", **filters))) == expected, filters


def test_a_date_in_the_query_counts(brain, keywords_only):
    for day in ("2025-02-03", "2025-05-12", "2025-09-20"):
        brain.capture("The deploy failed.", at=day, key=day)
    assert brain.search("deploy failure in May 2025").hits[0].id == "2025-05-12"
    assert brain.search("what happened on 3 February 2025?").hits[0].id == "2025-02-03"


def test_an_agent_never_gets_another_agents_private_pages(vault, write, keywords_only):
    write("Agents/scout/Board.md", "Watching the lighthouse. See [[Coast]].")
    write("Agents/scout/Role.md", "Keeps the lighthouse.")
    write("Notes/Coast.md", "Rocks.")

    assert paths(Brain(vault, agent="clerk").search("lighthouse", folder="Agents")) == [
        "Agents/scout/Role.md"
    ]
    assert len(paths(Brain(vault, agent="scout").search("lighthouse"))) == 2
    assert open_index(vault).links_of("Notes/Coast.md", "clerk").backlinks == []


@pytest.mark.parametrize("budget", [5, 40, 300, 2000])
def test_a_budget_holds_and_keeps_the_matching_line(brain, write, keywords_only, budget):
    filler = "The rest of the paragraph is about the weather.\n"
    for number in range(15):
        write(f"Notes/N{number}.md", f"{filler * 6}Gannets dive.\n{filler * 6}")

    hits = brain.search("gannets", budget=budget).hits

    assert budget * 0.5 <= sum(estimate_tokens(hit.text) for hit in hits) <= budget
    assert all("Gannets dive." in hit.text and hit.lines[0] <= 7 <= hit.lines[1] for hit in hits)


def test_pages_figures_and_archived_originals(brain, write, keywords_only):
    figure = figure_block(
        label="Figure 2",
        page=7,
        bbox=None,
        image="figures/f.png",
        caption="Figure 2. Loss.",
        text="p = 0.001",
    )
    text = f"---\ntype: source\n---\n{page_marker(6)}\n\nWe train.\n\n{page_marker(7)}\n\nOnly 0.001.\n\n{figure}\n"
    write("Archive/Sources/Paper/Paper (original 0123abcd).md", text)
    write("Sources/Paper/Paper.md", "A summary.")

    (hit,) = brain.search("0.001", figures=True).hits

    assert (hit.page, hit.caption, hit.image) == (7, "Figure 2. Loss.", "Sources/Paper/figures/f.png")
    assert hit.live_note == "Sources/Paper/Paper.md"
    assert [(hit.text, hit.page) for hit in brain.search("train").hits] == [("We train.", 6)]


def test_many_sections_of_one_note_leave_room_for_other_notes(brain, write, keywords_only):
    write("Notes/Long.md", "".join(f"## Day {day}\nGannets, gannets.\n" for day in range(20)))
    write("Notes/Short.md", "We saw gannets.")
    assert "Notes/Short.md" in paths(brain.search("gannets", limit=5))
    assert "Notes/Short.md" in paths(brain.search("gannets", budget=2000))[:5]


@pytest.mark.parametrize("budget", [None, 50])
def test_a_late_row_of_a_table_comes_with_its_header(brain, write, keywords_only, budget):
    rows = [f"| gear{number}x | {number} |" for number in range(80)]
    write("Notes/Stock.md", "\n".join(["| Part | Left |", "| - | - |", *rows]))

    (hit,) = brain.search("gear70x", limit=1, budget=budget).hits

    assert hit.text.split("\n") == ["| Part | Left |", *rows[hit.lines[0] - 3 : hit.lines[1] - 2]]
    assert "| gear70x | 70 |" in hit.text


def test_the_cards_of_a_canvas_are_found_and_a_broken_one_is_named(brain, write, keywords_only):
    cards = {"nodes": [{"type": "text", "text": "Tar the boat."}], "edges": [{"label": "before Easter"}]}
    write("Notes/Spring.canvas", json.dumps(cards))
    write("Notes/Torn.canvas", '{"nodes": [')

    assert [(hit.text, hit.kind) for hit in brain.search("boat").hits] == [("Tar the boat.", "canvas")]
    assert paths(brain.search("Easter")) == ["Notes/Spring.canvas"]
    assert [warning.partition(":")[0] for warning in brain.index().warnings] == ["Notes/Torn.canvas"]


@pytest.mark.parametrize("word", ["Allergie", "Erdnuss"])
def test_a_word_is_found_inside_a_compound(brain, write, keywords_only, word):
    write("Notes/Kind.md", "Sie hat eine Erdnussallergie.")
    assert paths(brain.search(word)) == ["Notes/Kind.md"]


def test_the_two_best_hits_are_joined_where_one_runs_on_into_the_other(brain, write, keywords_only):
    lines = [f"Day {day} was calm and nothing at all was seen from the cliff path." for day in range(40)]
    note = write("Notes/Log.md", "\n".join(lines))
    end = open_index(brain._vault).sections(["Notes/Log.md"])[1].lines[1]
    lines[end - 1 : end + 1] = [line.replace("nothing", "gannets") for line in lines[end - 1 : end + 1]]
    note.write_text("\n".join(lines))

    (hit,) = brain.search("gannets").hits

    assert hit.text == "\n".join(lines[hit.lines[0] - 1 : hit.lines[1]])
    assert hit.text.count("gannets") == 2


@pytest.mark.parametrize("query", ["Moreau 2014", "Moreau et al. 2014"])
def test_an_author_and_year_find_the_paper_before_those_that_cite_it(brain, write, keywords_only, query):
    write("Sources/Tides/Tides.md", "---\nauthors: [A. Lind, B. Moreau]\nyear: 2014\n---\nTides are high.")
    write("Sources/Waves/Waves.md", "As Moreau et al. 2014 show, and Moreau 2014 repeats.")
    assert paths(brain.search(query))[0] == "Sources/Tides/Tides.md"


def test_the_only_note_with_one_word_of_a_question_does_not_beat_its_answer(brain, write):
    for name, text in {
        "A": "The lease on the apartment is 950 euros a month.",
        "B": "pay attention in class",
        "C": "The orchard has forty pear trees.",
        "D": "Our bikes are insured with Zyxora, like the rest of what stands in the shed behind the house.",
        "E": "Everybody I asked gave me different advice.",
    }.items():
        write(f"Notes/{name}.md", text)

    assert paths(brain.search("how much do I pay for my flat"))[0] == "Notes/A.md"
    assert paths(brain.search("any recommendations on Zyxora"))[0] == "Notes/D.md"


def test_two_rare_words_answer_a_long_question_in_another_script(brain, write, keywords_only):
    write("Notes/Log.md", "".join(f"## Day {n}\nParcel P{n}00 has arrived.\n" for n in range(320)))
    write("Notes/Crash.md", "It stopped with a dangling semaphore.")

    question = "昨天晚上服务器重启以后程序一直报告 dangling semaphore 然后就退出了怎么办"
    assert paths(brain.search(question)) == ["Notes/Crash.md"]


def test_a_german_noun_is_not_taken_for_an_unknown_name(brain, write):
    write("Notes/A.md", "optician on monday at four")
    write("Notes/B.md", "The orchard has forty pear trees.")

    assert paths(brain.search("wann ist mein Termin für die Brille"))[:1] == ["Notes/A.md"]


def test_a_slip_that_looks_like_an_ending_leads_to_no_shorter_word(brain, write, keywords_only):
    write("Notes/A.md", "One week in ten is wet.")

    assert brain.search("weekend").hits == []


def test_a_question_in_review_is_shown_without_its_marks(brain, write, keywords_only):
    write(
        "Review/Where.md", '# Where?\n\nThe canoe leaks.\n\n- [ ] Boats <!--["file", "Notes/Boats.md"]-->\n'
    )

    assert brain.search("canoe").hits[0].text == "The canoe leaks.\n\n- [ ] Boats"


def test_meaning_beats_one_common_word_and_crosses_languages(brain, write):
    write("Notes/Rent.md", "The rent on the apartment is 950 euros a month.")
    write("Notes/Shops.md", "Shoppers pay for a brand, and pay again for its wrapping.")
    write("Notes/Katze.md", "Die Katze muss am Freitag zum Tierarzt.")

    assert paths(brain.search("how much do I pay for my flat"))[0] == "Notes/Rent.md"
    assert paths(brain.search("when does the cat go to the vet"))[0] == "Notes/Katze.md"


def test_the_empty_pages_of_a_new_vault_are_not_hits(brain):
    assert [brain.search(query).hits for query in ("goals", "rules", "???")] == [[], [], []]


def test_journals_rank_below_live_notes_and_bookkeeping_is_not_searched(brain, write, keywords_only):
    write("Agents/scout/Journal/2026-03.md", "Gannets dive.")
    write("Sources/Sea/Sea.md", "---\nbody_hash: xyzzy\nauthors: [Puffin]\n---\nGannets dive deep.")

    assert paths(brain.search("gannets dive")) == ["Sources/Sea/Sea.md", "Agents/scout/Journal/2026-03.md"]
    assert [hit.text for hit in brain.search("puffin").hits] == ["Gannets dive deep."]
    assert brain.search("xyzzy").hits == []


def test_related_notes(vault, write):
    write("Notes/Starter.md", "Feed the sourdough starter with flour and water twice a day.")
    write("Notes/Loaf.md", "Mix the sourdough starter into the flour, and let the dough rise overnight.")
    write("Notes/Tax.md", "The return is due in January.")
    assert [note.path for note in open_index(vault).related(path="Notes/Starter.md")] == ["Notes/Loaf.md"]


def test_the_command_prints_a_line_for_each_query(cli, write, keywords_only):
    write("Notes/Café.md", "# Café\n\n## Hours\n\nOpens at nine.\n")

    printed = cli("search", "--json", "--queries", "-", input="opens\r\n\r\nzzzz\r\n".encode("utf-16")).stdout

    found, missed = map(json.loads, printed.splitlines())
    assert (found["query"], found["mode"], missed["hits"]) == ("opens", "keyword", [])
    expected = {"path": "Notes/Café.md", "heading": "Café#Hours", "lines": [5, 5], "text": "Opens at nine."}
    assert found["hits"][0].items() >= {**expected, "date": None, "replaced_by": None}.items()
    assert "either a QUERY or" in cli("search", status=2).stderr
