"""An article as PubMed Central (JATS) or PubMed gives it."""

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]

from ..content import Content, Page, Paper, Passage, Picture
from ..escaping import escape
from .markup import parse_html, read_markup
from .package import Element, not_read, parse_xml, words_of
from .pandoc import to_html

ABSTRACT_ONLY = "Only its abstract could be had. Ingest the paper's PDF, which will take its place."


def read_article(data: bytes) -> Content:
    root = parse_xml(data)
    record = root.find(".//MedlineCitation")
    return _from_jats(next(root.iter("article"))) if record is None else _from_pubmed(record.getparent())


def _from_jats(article: Element) -> Content:
    front = article.find("front/article-meta")
    names = front.xpath("contrib-group/contrib[not(@contrib-type) or @contrib-type='author']")
    content = Content(
        title=words_of(front.find("title-group/article-title")),
        authors=[_name(one, ".//given-names", ".//surname", "collab") for one in names],
        paper=Paper(
            year=words_of(front.find("pub-date/year")),
            venue=words_of(article.find("front/journal-meta//journal-title")),
            doi=words_of(front.find("article-id[@pub-id-type='doi']")),
        ),
    )
    if (body := article.find("body")) is None:
        content.warnings.append(ABSTRACT_ONLY)
        article.insert(1, body := etree.Element("body"))
    # Pandoc takes abstracts and references for metadata, and drops the labels of figures and tables.
    for abstract in reversed(front.findall("abstract")):
        body.insert(0, _as_section(abstract, "Abstract"))
    for references in list(article.iter("ref-list")):
        for reference in references.findall("ref"):
            words = " ".join(" ".join(reference.itertext()).split())
            reference.clear()
            reference.tag, reference.text = "p", words
        body.append(_as_section(references, "References"))
    for label in article.xpath(".//fig/label | .//table-wrap/label"):
        for opening in label.xpath("../caption/*[1]"):
            opening.text = f"{words_of(label).rstrip('.:')}. {opening.text or ''}"
    page = parse_html(f"<body>{to_html(etree.tostring(article), 'jats')}</body>")
    for heading in page.iter("h1", "h2", "h3", "h4", "h5"):
        heading.tag = f"h{int(heading.tag[1]) + 1}"
    parts = read_markup(page, lambda _, caption: not_read("a picture, which the XML does not hold", caption))
    content.pages = [Page(parts=[Passage(text=f"# {escape(content.title)}"), *parts])]
    return content


def _as_section(element: Element, title: str) -> Element:
    element.tag = "sec"
    if element.find("title") is None:
        element.insert(0, heading := etree.Element("title"))
        heading.text = title
    return element


def _from_pubmed(record: Element) -> Content:
    article = record.find("MedlineCitation/Article")
    title = words_of(article.find("ArticleTitle")).removesuffix(".")
    parts: list[Passage | Picture] = [Passage(text=f"# {escape(title)}"), Passage(text="## Abstract")]
    for section in article.iterfind("Abstract/AbstractText"):  # Its inline tags are those of HTML.
        section.text = f"{section.get('Label')}: " * bool(section.get("Label")) + (section.text or "")
        parts += read_markup(parse_html(etree.tostring(section, encoding="unicode")))
    return Content(
        title=title,
        authors=[
            _name(one, "ForeName", "LastName", "CollectiveName")
            for one in article.iterfind("AuthorList/Author")
        ],
        paper=Paper(
            year=words_of(article.find("Journal/JournalIssue/PubDate/*"))[:4],
            venue=words_of(article.find("Journal/Title")),
            doi=words_of(record.find("PubmedData/ArticleIdList/ArticleId[@IdType='doi']")),
        ),
        pages=[Page(parts=[*parts, not_read("the full text, which PubMed does not hold")])],
        warnings=[ABSTRACT_ONLY],
    )


def _name(author: Element, *paths: str) -> str:
    return " ".join(filter(None, (words_of(author.find(path)) for path in paths)))
