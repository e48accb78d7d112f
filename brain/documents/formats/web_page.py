"""A web page as its article, without the menus around it."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]
from lxml.html import HtmlElement

from ...text.encoding import plain_text
from ..content import Content, Page, Paper, Picture
from ..limits import Unreadable
from .markup import parse_html, read_markup, words_in
from .styles import apply_styles

_NEVER_ARTICLE = (
    "//template | //nav | //button[not(ancestor::h2 or ancestor::h3 or @aria-controls)]"
    " | //select | //iframe | //dialog"
    " | //body//noscript[not(.//img)] | //*[@role='navigation' or @role='search' or @role='dialog']"
    " | //footer[not(ancestor::article or ancestor::blockquote or ancestor::figure)]"
)
_NAMED_AS_MENU_OR_AD = re.compile(
    r"(?i)(?:(?:site|main|top|left|right|social|mw)[-_])?"
    r"(?:sidebar|menu|nav|navbar|footer|breadcrumbs?|cookies?|ads?|advert|advertisement|share"
    r"|editsection|jump-link|catlinks)"
    r"(?:[-_](?:bar|banner|notice|buttons|links|slot))?"
)


def read_web_page(data: bytes) -> Content:
    try:
        root = parse_html(plain_text(data))
    except etree.ParserError as error:
        raise Unreadable("is empty: the page has no content. Save it again.") from error
    title, authors = _title(root), _meta(root, "citation_author") or _meta(root, "author")
    authors = authors or [words_in(name) for name in root.find_class("ltx_personname")]
    paper = _paper(root)
    apply_styles(root)
    for element in root.xpath(_NEVER_ARTICLE):
        element.drop_tree()
    bases = root.xpath("//base/@href")[:1]
    parts = read_markup(_article(root))
    for picture in (part for part in parts if bases and isinstance(part, Picture)):
        with suppress(ValueError):
            picture.links = [urljoin(bases[0], link) for link in picture.links]
    authors = [
        " ".join(reversed(name.split(", "))) if name.count(",") == 1 and paper.year else name
        for name in authors
    ]
    return Content(
        title=title, authors=[name[:100] for name in authors if name], paper=paper, pages=[Page(parts=parts)]
    )


def _paper(root: HtmlElement) -> Paper:
    """From the tags that publishers write for Google Scholar."""

    def first(*names: str) -> str:
        return next((value for name in names for value in _meta(root, f"citation_{name}")), "")

    year = re.search(r"\d{4}", first("publication_date", "date", "year", "online_date"))
    doi = re.search(r"10\.\d{4,9}/\S+", first("doi"))
    return Paper(
        year=year[0] if year else "",
        venue=first("journal_title", "conference_title"),
        doi=doi[0] if doi else "",
    )


def _article(root: HtmlElement) -> HtmlElement:
    """The page without what is plainly not its content. In doubt a part is kept: a stray menu misleads nobody."""
    if papers := root.find_class("ltx_document"):  # arXiv's HTML says exactly where the paper is
        return papers[0]
    body = next(root.iter("body"), root)
    marked = [*root.xpath("//main | //*[@role='main']"), *root.xpath("//article[count(//article) = 1]")]
    whole = _prose(body)
    main = next((one for one in marked if _prose(one) > (0.2 if one.tag == "main" else 0.6) * whole), body)
    half = _prose(main) / 2
    for element in main.xpath(".//*[@class or @id or self::aside or self::header][not(ancestor::pre)]"):
        named = any(map(_NAMED_AS_MENU_OR_AD.fullmatch, [*element.classes, element.get("id", "")]))
        around = (
            element.tag in ("aside", "header")
            and main is body
            and not element.xpath("ancestor::article | .//h1")
        )
        if (around or named) and _prose(element) < half and not (element.tag == "aside" and main is not body):
            element.drop_tree()
    for element in main.xpath(
        ".//*[self::ul or self::div][not(ancestor::article or ancestor::table or ancestor::li)]"
    ):
        introduced = element.xpath(
            "boolean(preceding-sibling::*[1][self::p or self::h1 or self::h2 or self::h3])"
        )
        unmarked = main is body or element.xpath("boolean(ancestor::header)")
        if unmarked and not introduced and not element.xpath("boolean(.//p | .//img | .//h1 | .//table)"):
            if _prose(element) < 0.2 * len(element.text_content().strip()) and whole:
                element.drop_tree()
    return main


def _prose(element: HtmlElement) -> int:
    """Characters that are not in a link."""
    texts = element.xpath(
        ".//text()[not(ancestor::a[@href] or parent::script or parent::style)]", smart_strings=False
    )
    return sum(len(text.strip()) for text in texts)


def _title(root: HtmlElement) -> str:
    """The tab's title often adds the site's name, which the first heading leaves out."""
    tab = next((words_in(title) for title in root.xpath("//head/title")), "")
    headings = [text for heading in root.iter("h1") if (text := words_in(heading))]
    confirmed = sorted((heading for heading in headings if heading in tab), key=tab.index)
    return next(
        iter(
            [
                *_meta(root, "citation_title"),
                *confirmed,
                *_meta(root, "og:title"),
                *filter(None, [tab]),
                *headings,
            ]
        ),
        "",
    )


def _meta(root: HtmlElement, name: str) -> list[str]:
    values = root.xpath("//meta[@name=$name or @property=$name]/@content", name=name)
    return [" ".join(value.split()) for value in values if value.strip()]
