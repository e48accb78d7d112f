"""A note's Markdown as HTML."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from ..urls import HERE
from .links import Links
from .syntax import add_rules

_PASSAGES = (
    "paragraph_open",
    "heading_open",
    "list_item_open",
    "blockquote_open",
    "tr_open",
    "fence",
    "code_block",
)


def render_markdown(
    text: str, links: Links, *, marked: tuple[int, int] | None = None, original: str | None = None
) -> Markup:
    """Turn a note's Markdown into HTML.

    `marked` are lines of `text`, from 1, to point out. `original` is the document that page marks open.
    """
    parser, env = _parser(), {"links": links, "original": original}
    tokens = parser.parse(text, env)
    for token in tokens:
        if style := token.attrs.pop(
            "style", None
        ):  # A column's alignment; the content policy forbids styles.
            token.attrJoin("class", str(style).removeprefix("text-align:"))
        if token.type in ("heading_open", "heading_close") and token.tag == "h1":
            token.tag = "h2"
    if marked:
        _mark(tokens, *marked)
    return Markup(parser.renderer.render(tokens, parser.options, env))


def render_line(text: str, links: Links) -> Markup:
    return Markup(_parser().renderInline(text, {"links": links}))


def _mark(tokens: Sequence[Token], first: int, last: int) -> None:
    reached = 0
    for token in tokens:
        if token.type in _PASSAGES and token.map and not token.hidden:
            start, end = token.map
            if reached <= start < last and end >= first:
                token.attrJoin("class", "marked")
                if not reached:
                    token.attrSet("id", HERE)
                reached = end


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True, "xhtmlOut": False})
    parser.enable(["table", "strikethrough"])
    add_rules(parser)
    parser.add_render_rule("link_open", _link)
    parser.add_render_rule("image", _picture)
    parser.add_render_rule("table_open", lambda *_: '<div class="scrolls" tabindex="0"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    parser.parse("*Its rules* are compiled on first use, which is not safe among threads.")
    return parser


# Each returns a plain `str`: added to a `Markup`, the HTML before it would be escaped.
def _link(_: Any, tokens: Sequence[Token], at: int, __: Any, env: dict[str, Any]) -> str:
    return str(env["links"].opening(str(tokens[at].attrs["href"])))


def _picture(_: Any, tokens: Sequence[Token], at: int, __: Any, env: dict[str, Any]) -> str:
    return str(env["links"].picture(str(tokens[at].attrs["src"]), tokens[at].content))
