"""Fetch the paper that an address at arXiv, PubMed, PubMed Central or doi.org stands for."""

import html
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote, unquote, urljoin

from ...schemas.documents import Listing, Paper
from ...schemas.errors import Unavailable
from ..text.encoding import plain_text
from .fetching import Fetched, Fetcher
from .formats.journal import ABSTRACT_ONLY
from .formats.markup import parse_html
from .formats.package import parse_xml, words_of
from .limits import MAX_TEXT_BYTES, Unreadable
from .paper_ids import ARXIV_ID

ARXIV = "https://arxiv.org"
ARXIV_API = "https://export.arxiv.org/api/query"
EFETCH = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils/efetch.fcgi"
DOI = "https://doi.org"
_CSL = "application/vnd.citationstyles.csl+json"


@dataclass(frozen=True)
class PaperServices:
    fetcher: Fetcher

    def document(self, url: str) -> tuple[Fetched, Listing | None]:
        """Any other address is fetched as it is."""
        services = {
            rf"(?:export\.)?arxiv\.org/abs/({ARXIV_ID})/?": self._arxiv,
            rf"(?:dx\.)?doi\.org/10\.48550/arxiv\.({ARXIV_ID})": self._arxiv,
            r"(?:dx\.)?doi\.org/(10\.\d{4,9}/.+)": self._doi,
            r"(?:pubmed\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov/pubmed)/(\d+)/?": self._pubmed,
            r"(?:pmc\.ncbi\.nlm\.nih\.gov|ncbi\.nlm\.nih\.gov/pmc)/articles/PMC(\d+)/?": self._pmc,
        }
        for pattern, fetch in services.items():
            if found := re.fullmatch(rf"(?i)https?://(?:www\.)?{pattern}", re.split("[?#]", url)[0]):
                return fetch(unquote(found[1]), url)
        return self.fetcher.get(url), None

    def _arxiv(self, id: str, _: str) -> tuple[Fetched, Listing]:
        """The HTML version where there is one, else the PDF."""
        fetched = None
        with suppress(Unreadable, Unavailable):
            fetched = self.fetcher.get(f"{ARXIV}/html/{id}")
        if not fetched or b"ltx_document" not in fetched.data:
            fetched = self.fetcher.get(f"{ARXIV}/pdf/{id}")
        paper = Paper(venue="arXiv", doi=f"10.48550/arxiv.{re.sub(r'v[0-9]+$', '', id)}")
        with suppress(Unreadable, Unavailable, SyntaxError):
            entry = parse_xml(self.fetcher.get(f"{ARXIV_API}?id_list={id}", MAX_TEXT_BYTES).data).find(
                "{*}entry"
            )
            if entry is not None and (year := words_of(entry.find("{*}published"))[:4]):
                return fetched, Listing(
                    title=words_of(entry.find("{*}title")),
                    authors=[words_of(name) for name in entry.iterfind("{*}author/{*}name")][:50],
                    paper=paper.filled_from(Paper(year=year)),
                )
        return fetched, Listing(paper=paper)

    def _pubmed(self, id: str, url: str) -> tuple[Fetched, None]:
        """The full text if PubMed Central has it, else the abstract."""
        record = self._efetch("pubmed", id, b"<MedlineCitation", url)
        own_ids = record.data.partition(b"<ReferenceList")[0]
        if free := re.search(rb'<ArticleId IdType="pmc">PMC(\d+)<', own_ids):
            with suppress(Unreadable):
                if b"<body" in (whole := self._pmc(free[1].decode(), url)[0]).data:
                    return whole, None
        return record, None

    def _pmc(self, id: str, url: str) -> tuple[Fetched, None]:
        return self._efetch("pmc", id, b"<article-meta", url), None

    def _efetch(self, database: str, id: str, sign: bytes, url: str) -> Fetched:
        """An unknown id is answered with an empty set, and not with an error."""
        data = self.fetcher.get(
            f"{EFETCH}?db={database}&id={id}&retmode=xml&tool=nightclerk", MAX_TEXT_BYTES
        ).data
        if sign not in data:
            raise Unreadable("is not an article that PubMed has. Check the id.")
        return Fetched(url, f"{database}-{id}.xml", data)

    def _doi(self, doi: str, url: str) -> tuple[Fetched, Listing]:
        """The PDF that the publisher's page names, else that page, else the registry's own record."""
        address, listing, abstract = f"{DOI}/{quote(doi, safe='/():;')}", Listing(paper=Paper(doi=doi)), ""
        with suppress(Unreadable, ValueError, LookupError, TypeError, AttributeError):
            listing, abstract = _listed(doi, self.fetcher.get(address, MAX_TEXT_BYTES, accept=_CSL).data)
        try:
            page = self.fetcher.get(address)
        except Unreadable:
            if not listing.title:
                raise
            text = f"<html><body><h1>{html.escape(listing.title)}</h1><p>{html.escape(abstract)}</p>"
            text += "<p>[Not read: the full text, which its publisher did not give]</p>"
            return Fetched(url, "record.html", text.encode()), listing.model_copy(
                update={"warning": ABSTRACT_ONLY}
            )
        if page.data.startswith(b"%PDF"):
            return page, listing
        with suppress(Unreadable, Unavailable, SyntaxError):
            head = parse_html(plain_text(page.data[:1_000_000]))
            for link in head.xpath("//meta[@name='citation_pdf_url']/@content")[:1]:
                if (pdf := self.fetcher.get(urljoin(page.url, link))).data.startswith(b"%PDF"):
                    return pdf, listing
        warning = (
            "Its PDF could not be had, so the note is the publisher's page, which may hold only the abstract."
        )
        return page, listing.model_copy(update={"warning": warning})


def _listed(doi: str, data: bytes) -> tuple[Listing, str]:
    """The listing and the abstract in a record of CSL JSON."""
    record = json.loads(data)

    def text(name: str) -> str:
        value = record.get(name) or ""
        return " ".join(
            html.unescape(re.sub(r"<[^<>]*>", "", value if isinstance(value, str) else value[0])).split()
        )

    parts = ("given", "family", "name", "literal")
    authors = [
        " ".join(author[part] for part in parts if part in author) for author in record.get("author", ())
    ]
    year = record.get("issued", {}).get("date-parts", [[None]])[0][0]
    paper = Paper(year=str(year or ""), venue=text("container-title")[:300], doi=doi)
    return Listing(title=text("title")[:300], authors=authors[:50], paper=paper), text("abstract")
