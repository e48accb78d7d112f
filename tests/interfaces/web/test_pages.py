from datetime import date, timedelta

from nightclerk.brain.lint.records import store_token_count
from nightclerk.brain.routing import records
from nightclerk.brain.vault import health
from nightclerk.brain.vault.captures import inbox
from nightclerk.brain.vault.changes.reverse_patch import diff
from nightclerk.interfaces import Brain
from nightclerk.interfaces.web.markup.diffs import parse_diff
from nightclerk.interfaces.web.markup.plain import highlighted
from nightclerk.interfaces.web.plot import token_plot
from nightclerk.schemas.lint import TokenCount
from tests.interfaces.web.serving import TEMPORAL_UI, words


def tally(page):
    return {words(item, "dt"): words(item, "dd") for item in page.xpath("//dl[@class='tally']/div")}


def undo_of(page, filed_words):
    [change] = page.xpath(f"//li[contains(., '{filed_words}')]//a[.='Diff and undo']/@href")
    return change.partition("?")[0].replace("/change/", "/undo/")


def test_this_morning_says_what_was_filed_where_and_what_failed(morning, filed):
    health.report(filed, "scan", "scan.pdf is locked. Run `nightclerk ingest` on a copy.")
    page, night = morning.page("/"), next(records.nights(filed))
    assert tally(page) == {
        "filed": "3",
        "left in the stream": "1",
        "in Review": "0",
    }
    assert words(page, "//li[contains(., 'Never deploy')]//*[@class='went']") == "Rules"
    assert "scan.pdf is locked" in words(page, "//*[@class='problems']")
    run = f"{TEMPORAL_UI}/namespaces/default/workflows/{night.workflow_id}/{night.run_id}"
    assert page.xpath("//a[contains(., 'Temporal')]/@href") == [run]
    assert "locked" not in words(morning.submit("/dismiss"))
    assert Brain(filed).status().overdue == []


def test_a_second_pass_adds_to_the_morning(morning, temporal):
    morning.submit("/capture", text="The ferry to the island leaves from pier 4.")
    added = words(morning.submit("/route"), "//*[@class='list captures']")
    assert "pier 4" in added
    assert "Never deploy" in added


def test_an_undo_that_would_lose_a_later_edit_is_refused_with_the_diff(morning, filed):
    action = undo_of(morning.page("/"), "Never deploy")
    edited = filed.text("Projects/deploys/Rules.md").replace("Friday", "Monday")
    filed.store.put("Projects/deploys/Rules.md", edited.encode())
    refusal = morning.submit(action, 409)
    assert "overlaps" in words(refusal)
    assert "+- Never deploy on a Monday" in words(refusal, "//pre")
    assert filed.text("Projects/deploys/Rules.md") == edited


def test_the_copy_to_the_stream_has_a_diff_but_no_undo(morning):
    [address] = morning.page("/history").xpath("//a[.='Copy the inbox to the stream']/@href")
    page = morning.page(address)
    assert "Okay, looking into it now." in words(page, "//ins")
    assert not page.xpath("//form")


def test_a_line_that_looks_like_a_header_stays_in_its_file():
    first = diff("A.md", "---\nupdated: 1\n---\n-- old\nkept\n", "---\nupdated: 2\n---\n++ B.md\nkept\n")
    one, other = parse_diff(f"{first}\n{diff('C.md', '', 'new')}")
    assert one.properties == [("removed", "updated: 1"), ("added", "updated: 2")]
    assert one.lines[:2] == [("removed", "-- old"), ("added", "++ B.md")]
    assert (other.path, other.new, other.lines) == ("C.md", True, [("added", "new")])


def test_a_wrong_answer_is_refused(morning, filed):
    morning.submit(undo_of(morning.page("/"), "Never deploy"))
    [action] = morning.page("/review").xpath("//form[@class='choices']/@action")
    assert "no choice 9" in words(morning.submit(action, 400, choice=9))
    morning.submit(action, 400)
    morning.submit("/review/none", 404, choice=1)
    assert Brain(filed).review().questions[0].answer is None


def test_search_says_why_and_opens_at_the_passage(morning):
    hit = morning.page("/search", q="which port for PostgreSQL?", kind="note").xpath(
        "//ol[@class='hits']/li"
    )[0]
    assert words(hit, ".//mark") == "PostgreSQL port"
    assert "words:" in words(hit, ".//*[@class='why']")
    assert "port 6543" in words(morning.page(hit.xpath(".//h2/a/@href")[0]), "//*[@id='here']")
    nothing = morning.page("/search", q='"><zebra>')
    assert "Nothing found" in words(nothing)
    assert nothing.xpath("//input[@name='q']/@value") == ['"><zebra>']


def test_matches_are_marked_in_any_script_and_escaped():
    assert highlighted("<b> retries the", "the retry") == "&lt;b&gt; <mark>retries</mark> the"
    assert highlighted("明天的会议记录", "会议") == "明天的<mark>会议</mark>记录"


def test_a_figure_opens_at_its_place_and_its_page(morning):
    for query in ({}, {"q": "thundering herd"}):
        [figure] = morning.page("/figures", **query).xpath("//figure")
        in_note, in_pdf = figure.xpath(".//a/@href")
        assert morning.page(in_note).xpath("//*[@id='here']//img/@src") == figure.xpath(".//img/@src")
        assert in_pdf.endswith("original.pdf#page=1")
        assert morning.client.get(in_pdf).content.startswith(b"%PDF")
    assert "No figure found" in words(morning.page("/figures", q="zebra"))


def test_health_shows_the_inbox_findings_and_savings(morning, filed):
    brain = Brain(filed)
    brain.capture("Tea is at four.")
    brain.write("Notes/Loose.md", "See [[Nowhere]].\n")
    tomorrow = filed.now().date() + timedelta(days=1)
    store_token_count(filed, TokenCount(day=tomorrow, tokens=3000, saved=1000, notes=9, asleep=2))
    page = morning.submit("/lint")
    assert "Nowhere" in words(page, "//*[@class='finding'][contains(., 'broken-link')]")
    assert (tally(page)["in the inbox"], tally(page)["tokens saved by sleep"]) == ("1", "1,000")
    assert [points.split()[-1] for points in page.xpath("//polyline/@points")] == ["100.0,0.0", "100.0,25.0"]


def test_the_plot_spaces_days_by_time_and_survives_an_empty_vault():
    def counts(*pairs):
        return [TokenCount(day=date(2026, 3, day), tokens=n, saved=0, notes=0, asleep=0) for day, n in pairs]

    plot = token_plot(counts((1, 0), (2, 750), (11, 1400)))
    assert plot.kept == "0.0,100.0 10.0,50.0 100.0,6.67"
    assert [label for _, label in plot.levels] == ["0", "500", "1k", "1.5k"]
    assert token_plot(counts((1, 0), (2, 0))).kept == "0.0,100.0 100.0,100.0"
    assert token_plot(counts((1, 5))) is None
    assert token_plot([]) is None


def test_a_capture_is_the_persons_wherever_up_was_started(site, vault, tmp_path, monkeypatch):
    monkeypatch.setenv("NIGHTCLERK_AGENT", "scout")
    (tmp_path / "cwd/.git").mkdir()
    assert "Captured" in words(
        site.submit("/capture", text="Thé à 16 h.\r\n<b>Sharp</b>."), "//*[@role='status']"
    )
    again = site.submit("/capture", text="Thé à 16 h.\r\n<b>Sharp</b>.")
    assert "already" in words(again, "//*[@role='status']")
    assert "<b>Sharp</b>" in words(again)
    [(_, _, kept)] = inbox.waiting(vault)
    assert (kept.text, kept.agent, kept.project) == ("Thé à 16 h.\n<b>Sharp</b>.", "person", None)
    site.submit("/capture", 400, text="  ")


def test_dropped_files_keep_apart_and_inside_the_drop_folder(site, folder):
    sent = [
        ("scan.pdf", b"one"),
        ("../../scan.pdf", b"two"),
        ("scan.pdf", b"one"),
        ("empty.pdf", b""),
        ("a:b", b"3"),
    ]
    refusal = site.submit("/drop", 400, files=[("file", item) for item in sent])
    assert "empty.pdf. The others are in the drop folder." in words(refusal)
    kept = {path.name: path.read_bytes() for path in (folder / "Drop").iterdir()}
    assert kept == {"scan.pdf": b"one", "scan (2).pdf": b"two", "a-b": b"3"}
    assert "No file was chosen" in words(site.submit("/drop", 400))
