"""A web page as its article, without the menus around it."""

import re
from contextlib import suppress
from urllib.parse import urljoin

import trafilatura
from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]
from lxml.html import HtmlElement

from ...text.encoding import decode
from ..content import Content, Page
from ..limits import Unreadable
from .markup import lift_pictures, parse_html, parts_of, to_markdown, tokens_in, words_in

_NEVER_ARTICLE = (
    "//script | //style | //template | //nav | //button | //select | //iframe | //body//noscript[not(.//img)]"
    " | //*[@role='navigation'] | //footer[not(ancestor::article or ancestor::blockquote)]"
)
_SHORT_PAGE = 1000  # characters
_CHARSET = re.compile(rb"""(?i)<meta[^>]{0,200}charset\s*=\s*["']?([\w-]{2,30})""")


def read_web_page(data: bytes, charset: str | None = None) -> Content:
    """Read a web page's article. `charset` is what the server said, if anything."""
    try:
        root = parse_html(_decoded(data, charset))
    except etree.ParserError as error:
        raise Unreadable("is empty: the page has no content. Save it again.") from error
    title, authors = _title(root), _meta(root, "citation_author") or _meta(root, "author")
    authors = authors or [words_in(name) for name in root.find_class("ltx_personname")]
    for element in root.xpath(_NEVER_ARTICLE):
        element.drop_tree()
    for formula in root.xpath("//math[@alttext]"):
        latex, tail = formula.get("alttext"), formula.tail
        formula.clear()
        formula.tag, formula.text, formula.tail = "span", f"${latex}$", tail
    pictures = lift_pictures(root)
    for base in root.xpath("//base/@href")[:1]:
        for picture in pictures:
            with suppress(ValueError):
                picture.links = [urljoin(base, link) for link in picture.links]
    parts = parts_of(_article_as_markdown(root), pictures)
    return Content(title=title, authors=[name[:100] for name in authors if name], pages=[Page(parts=parts)])


def _decoded(data: bytes, charset: str | None) -> str:
    guess = decode(data)
    stated = charset or (found[1].decode() if (found := _CHARSET.search(data[:4096])) else None)
    if guess.warning and stated and not re.match(r"(?i)utf|iso-8859-1$|latin-?1$", stated):
        with suppress(LookupError, UnicodeError):
            return data.decode(stated)
    return guess.text


def _article_as_markdown(root: HtmlElement) -> str:
    if papers := root.find_class("ltx_document"):  # arXiv's HTML says exactly where the paper is
        return to_markdown(papers[0])
    articles = root.xpath("//article")
    marked = articles if len(articles) == 1 else root.xpath("//main")
    main = next(iter(marked or root.xpath("//body")), root)
    # Given little text, trafilatura falls back on bare lines, with no headings, tables or pictures.
    if len(words_in(root)) > _SHORT_PAGE or len(words_in(main)) * 3 < len(words_in(root)):
        extracted = trafilatura.extract(
            root, output_format="html", include_comments=False, include_formatting=True
        )
        if extracted and len(words_in(article := parse_html(extracted))) > _SHORT_PAGE / 2:
            markdown = to_markdown(article)
            dropped = [token for token in tokens_in(words_in(main)) if marked and token not in markdown]
            return "\n\n".join([markdown, *dropped])
    for element in reversed(main.xpath(".//aside | .//header[not(.//h1)] | .//ul | .//div")):
        linked = sum(len(words_in(link)) for link in element.iter("a") if not tokens_in(words_in(link)))
        if element.tag in ("aside", "header") or linked > 0.7 * len(words_in(element)):
            element.drop_tree()
    return to_markdown(main)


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
