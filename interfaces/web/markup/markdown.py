"""A note's Markdown as HTML."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from ....brain.markdown import Note
from ....brain.text.links import link_parts
from ..urls import HERE
from .controls import Controls, add_controls, keep_typed_marks
from .links import Links
from .maths import draw
from .references import lines_of
from .syntax import add_rules, hide_comments
from .typed import capture_html

_PASSAGES = (
    "paragraph_open",
    "heading_open",
    "list_item_open",
    "blockquote_open",
    "tr_open",
    "fence",
    "code_block",
    "formula",
)
_EMBED = Markup('<div class="embed"><p class="about">{}</p>{}</div>')
_DEEPEST_EMBED = 3
_LONGEST_EMBED = 30_000


def render_note(
    note: Note,
    links: Links,
    span: tuple[int, int | None] | None = None,
    *,
    marked: tuple[int, int] | None = None,
    original: str | None = None,
) -> Markup:
    """The body below the title, or the lines in `span`, with the controls beside each line."""
    (first, last), lines, views = span or (note.body_line, None), note.lines, links.references.views
    for head in note.headings[:1]:
        if head.level == 1 and head.text == note.title:
            lines[head.line - 1 : head.body_line - 1] = [""] * (head.body_line - head.line)
    return render_markdown(
        "\n".join(lines[first - 1 : last]),
        links,
        marked=marked and (marked[0] - first + 1, marked[1] - first + 1),
        original=original,
        controls=Controls(first, lines, views.filed_lines(note), views.is_editable(note.path)),
    )


def render_markdown(
    text: str,
    links: Links,
    *,
    marked: tuple[int, int] | None = None,
    original: str | None = None,
    controls: Controls | None = None,
) -> Markup:
    """Turn Markdown into HTML.

    `marked` are lines of `text`, from 1, to point out. `original` is the document that page marks open.
    """
    parser = _parser()
    env: dict[str, Any] = {"links": links, "original": original, "controls": controls, "embed": _embed}
    if links.within:  # Its footnotes are numbered apart from those of the note around it.
        env["docId"] = str(links.references.embeds_left)
    tokens = parser.parse(hide_comments(text)[0], env)
    add_controls(tokens, links, controls)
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


def _embed(links: Links, inside: str) -> Markup | None:
    """An embedded note, section, block or capture. None where a link must do."""
    references, (target, part, _) = links.references, link_parts(inside)
    path = references.resolve(target, links.source)
    name, is_deep = f"{path}#{part}", len(links.within) >= _DEEPEST_EMBED
    if not path or is_deep or name in (*links.within, f"{links.source}#") or references.embeds_left <= 0:
        return None
    if said := references.capture(path, part):
        body = capture_html(references.views, said)
    elif (note := references.note(path)) and (
        span := lines_of(note, part) if part else (note.body_line, None)
    ):
        if sum(map(len, note.lines[span[0] - 1 : span[1]])) > _LONGEST_EMBED:
            return None
        body = render_note(note, Links(references, path, (*links.within, name)), span)
    else:
        return None
    references.embeds_left -= 1
    return _EMBED.format(links.wikilink(inside, embed=False), body)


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
    parser.core.ruler.before("inline", "typed_marks", keep_typed_marks)
    parser.add_render_rule("formula", _formula)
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


def _formula(renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    return f"<div{renderer.renderAttrs(tokens[at])}>{draw(tokens[at].content, display=True)}</div>"
