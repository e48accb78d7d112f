"""Papers: their properties, their ids, their BibTeX, and one source for each.

The scripted answers follow the documentation of arXiv's API, NCBI's E-utilities and DOI content negotiation.
"""

import json

import bibtexparser
import pytest

from nightclerk.brain.documents import paper_services
from nightclerk.brain.documents.fetching import Fetcher
from nightclerk.brain.documents.limits import Unreadable
from nightclerk.brain.documents.paper_ids import address_of
from nightclerk.brain.documents.paper_services import PaperServices
from nightclerk.interfaces import Brain
from nightclerk.schemas.documents import Paper
from nightclerk.schemas.errors import BadInput
from tests.brain.documents.making import PROSE, body_of, new_page, saved, surveyed, write

TITLE = "How Loaves Lose Weight"
EFETCH = "/efetch?db={}&id={}&retmode=xml&tool=nightclerk"
RECORD = f"""<PubmedArticleSet><PubmedArticle><MedlineCitation><Article><Journal><JournalIssue><PubDate>
<MedlineDate>2019 Jan-Feb</MedlineDate></PubDate></JournalIssue><Title>Crumb</Title></Journal>
<ArticleTitle>{TITLE}.</ArticleTitle>
<Abstract><AbstractText Label="AIM">10<sup>3</sup> loaves.</AbstractText></Abstract>
<AuthorList><Author><LastName>Author</LastName><ForeName>First</ForeName></Author></AuthorList></Article>
</MedlineCitation><PubmedData><ArticleIdList><ArticleId IdType="doi">10.5555/crumb.7</ArticleId>{{}}</ArticleIdList>
</PubmedData></PubmedArticle></PubmedArticleSet>"""
ARTICLE = f"""<pmc-articleset><article><front><journal-meta><journal-title>Crumb</journal-title></journal-meta>
<article-meta><article-id pub-id-type="doi">10.5555/crumb.7</article-id><title-group><article-title>{TITLE}
</article-title></title-group><contrib-group><contrib contrib-type="author"><name><surname>Author</surname>
<given-names>First</given-names></name></contrib></contrib-group><pub-date><year>2019</year></pub-date>
<abstract><p>Bread dries.</p></abstract></article-meta></front><body><sec><title>Method</title><p>{PROSE}</p>
<fig><label>Figure 1</label><caption><p>A loaf.</p></caption>
<graphic xmlns:xlink="http://www.w3.org/1999/xlink" xlink:href="f1.jpg"/></fig></sec></body>
<back><ref-list><ref><mixed-citation>On rye.</mixed-citation></ref></ref-list></back></article></pmc-articleset>"""


def paper(imprint):
    page = new_page()
    page.insert_text((72, 120), TITLE, fontsize=18)
    page.insert_text((72, 150), "First Author, Second Author", fontsize=11)
    page.insert_text((72, 190), "Abstract", fontsize=11)
    write(
        page,
        (72, 200, 540, 400),
        PROSE * 3 + "This was published in 1999, in Proceedings of the Guild, 1999.",
    )
    write(page, (72, 720, 540, 760), imprint, size=8)
    return page.parent.tobytes()


@pytest.fixture
def services(site, monkeypatch):
    for name, path in {"ARXIV": "", "ARXIV_API": "/api/query", "EFETCH": "/efetch", "DOI": ""}.items():
        monkeypatch.setattr(paper_services, name, site.url(path))
    return PaperServices(Fetcher(30, allowed=lambda address: address == site.address))


@pytest.mark.parametrize(
    ("imprint", "year", "venue", "doi"),
    [
        (
            "Proceedings of the 4th Baking Workshop, Lyon, 2017.",
            "2017",
            "Proceedings of the 4th Baking Workshop",
            "",
        ),
        ("Journal of Bread 12 (2011) 1-20. doi:10.5555/JB.4.", "2011", "Journal of Bread", "10.5555/jb.4"),
        ("Crumb 2016, 7:114", "2016", "Crumb", ""),
        ("Received 3 May 2020; published online 9 January 2021", "2021", "", ""),
        ("arXiv:1905.00001v2 [cs.LG] 2 Feb 2020", "2019", "arXiv", "10.48550/arxiv.1905.00001"),
        ("Funded by grant 2014 of the guild.", "", "", ""),
    ],
)
def test_the_small_print_gives_year_venue_and_doi(tmp_path, imprint, year, venue, doi):
    assert surveyed(saved(tmp_path, "a.pdf", paper(imprint)))[1].paper == Paper(
        year=year, venue=venue, doi=doi
    )


@pytest.mark.parametrize("name", ["notes.pdf", "20240101", "2024.pdf", "10.5"])
def test_a_files_name_is_no_id(name):
    assert address_of(name) is None


@pytest.mark.parametrize("has_html", [True, False])
def test_an_arxiv_id_gives_the_html_paper_or_else_the_pdf(services, site, has_html):
    entry = (
        "<title>Loaves</title><published>2024-01-02T00:00:00Z</published><author><name>A B</name></author>"
    )
    site.serve(
        "/api/query?id_list=2401.01234v2",
        f'<feed xmlns="http://www.w3.org/2005/Atom"><entry>{entry}</entry></feed>',
    )
    site.serve("/pdf/2401.01234v2", b"%PDF-", type="application/pdf")
    if has_html:
        site.serve("/html/2401.01234v2", '<article class="ltx_document">')

    fetched, listing = services.document(address_of("arXiv:2401.01234v2"))

    assert fetched.name == ("2401.01234v2.html" if has_html else "2401.01234v2.pdf")
    assert (listing.authors, listing.paper.year) == (["A B"], "2024")


def test_a_pubmed_id_gives_the_full_text_where_it_is_free(services, site, tmp_path):
    site.serve(EFETCH.format("pubmed", 7), RECORD.format('<ArticleId IdType="pmc">PMC8</ArticleId>'))
    site.serve(EFETCH.format("pmc", 8), ARTICLE)

    fetched, _ = services.document(address_of("PMID: 7"))

    content = surveyed(saved(tmp_path, fetched.name, fetched.data))[1]
    assert fetched.data == services.document(address_of("PMC8"))[0].data
    assert (content.authors, content.paper) == (
        ["First Author"],
        Paper(year="2019", venue="Crumb", doi="10.5555/crumb.7"),
    )
    assert body_of(content).split("\n\n") == [
        *(f"# {TITLE}", "## Abstract", "Bread dries.", "## Method", PROSE.strip()),
        *("[Not read: a picture, which the XML does not hold] Figure 1. A loaf.", "## References", "On rye."),
    ]


def test_an_unknown_pubmed_id_is_refused(services, site):
    site.serve(EFETCH.format("pubmed", 9), "<PubmedArticleSet></PubmedArticleSet>")

    with pytest.raises(Unreadable, match="Check the id"):
        services.document(address_of("pmid:9"))


@pytest.mark.parametrize("status", [200, 403])
def test_a_doi_gives_the_publishers_pdf_or_else_says_that_it_is_only_the_record(services, site, status):
    record = {"title": TITLE, "container-title": "Crumb", "issued": {"date-parts": [[2019, 2]]}}
    site.serve("/10.5555/crumb.7", json.dumps(record), accept="application/vnd.citationstyles.csl+json")
    site.serve("/10.5555/crumb.7", status=302, Location="/landing")
    site.serve("/landing", '<meta name="citation_pdf_url" content="/7.pdf">', status=status)
    site.serve("/7.pdf", b"%PDF-", type="application/pdf")

    fetched, listing = services.document(address_of("doi:10.5555/crumb.7"))

    assert listing.paper == Paper(year="2019", venue="Crumb", doi="10.5555/crumb.7")
    assert (fetched.name, bool(listing.warning)) == (
        ("7.pdf", False) if status == 200 else ("record.html", True)
    )


def test_one_paper_in_three_forms_is_one_source(
    temporal, services, site, folder, brain, tmp_path, monkeypatch
):
    monkeypatch.setenv("NIGHTCLERK_DOCUMENTS__ALLOW_PRIVATE_ADDRESSES", "true")
    site.serve(EFETCH.format("pubmed", 7), RECORD.format(""))
    site.serve(EFETCH.format("pmc", 8), ARTICLE)
    brain, pdf = Brain(folder), saved(tmp_path, "a.pdf", paper("doi:10.5555/crumb.7"))

    [abstract] = brain.ingest("PMID:7").documents
    assert "AIM: 10³ loaves." in (folder / abstract.note).read_text()
    [whole], [copy], [again] = (brain.ingest(source).documents for source in (pdf, "PMC8", "PMC8"))

    assert [(one.note, one.duplicate) for one in (whole, copy, again)] == [
        (abstract.note, n > 0) for n in range(3)
    ]
    assert len(list((folder / "Sources").rglob("*.md"))) == 1
    assert (folder / copy.original).read_bytes() == pdf.read_bytes()
    assert "year = {2019}" in brain.cite(whole.note).entries[0].bibtex


def test_a_changed_file_replaces_its_earlier_edition(temporal, brain, folder, tmp_path):
    def ingest(text):
        return brain.ingest(saved(tmp_path, "stall.md", text)).documents[0]

    first = ingest("# Stall hours\n\nThe stall opens at nine.")
    second = ingest("# Stall hours\n\nThe stall opens at ten.")

    [archived] = (folder / "Archive").rglob("*.md")
    assert second.note == first.note
    assert [hit.replaced_by for hit in brain.search("when does the stall open").hits] == [None, first.note]
    assert "nine" in archived.with_name("original.txt").read_text()
    assert archived.name in second.warnings[0]
    assert ingest("# Recipes\n\nWhisk two eggs.").note != first.note


def test_bibtex_is_accepted_by_a_parser(cli, brain, folder):
    head = '---\ntype: source\ntitle: "50% of {Rye & Co_"\nauthors: [Zoë Author, Food and Drink Board]\nyear: 2019\n'
    saved(folder, "Sources/A/A.md", f"{head}venue: Proceedings of Baking\n---\n")
    saved(folder, "Sources/B/B.md", f"{head}---\n")
    saved(folder, "Notes/Mine.md", "Words.")

    entries = cli.json("cite", "Sources/A", "B")["entries"]

    library = bibtexparser.parse_string("\n".join(entry["bibtex"] for entry in entries))
    assert [(one.entry_type, one.key) for one in library.entries] == [
        ("inproceedings", "author2019"),
        ("misc", "author2019-2"),
    ]
    assert library.entries[0]["author"] == "Zoë Author and {Food and Drink Board}"
    assert library.entries[0]["title"] == r"{50\% of \textbraceleft{}Rye \& Co\_}"
    with pytest.raises(BadInput, match="not a source"):
        brain.cite("Mine")


@pytest.mark.parametrize("name", ["Rye: a history", "author 2019"])
def test_a_source_is_cited_by_its_title_or_by_author_and_year(name, brain, folder, keywords_only):
    head = 'type: source\ntitle: "Rye: a history"\nauthors: [Zoë Author]\nyear: 2019'
    saved(folder, "Sources/A/A.md", f"---\n{head}\n---\nWords.\n")

    assert [entry.path for entry in brain.cite(name).entries] == ["Sources/A/A.md"]
