"""What Obsidian and our own pages add to CommonMark, as markdown-it rules. Other HTML stays text."""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.footnote import footnote_plugin

from ....brain.markdown.structure import BLOCK_ID
from ....brain.pages.source_note import PAGE
from ....brain.text.comments import comment_spans
from ....brain.text.links import WIKILINK
from ..urls import file_url
from .maths import draw

MATHS = re.compile(
    r"\$\$((?:[^$\\]|\\[\s\S]){1,5000})\$\$|\$(?!\s)((?:[^$`\n\\]|\\.){1,1000})(?<!\s)\$(?!\d)"
)
ADDRESS = re.compile(r"(https?://[^\s<>]*[^\s<>.,;:!?)\]'\"])")
_BOOKKEEPING = re.compile(
    r'<!-- ?(?:\{".*\}|\[".*\]|figure(?: (?:page|bbox|label)=.*?)?|/figure|page none) ?-->'
)
_HIGHLIGHT = re.compile(r"==(?=\S)([^=\n]{1,1000})(?<=\S)==")
_TAG = re.compile(r"(?<!\S)#(?![0-9]+\b)[\w/-]{1,200}")
_STYLED = re.compile(r"<(u|sub|sup|kbd|mark|ins|del)>([^<\n]{1,1000})</\1>")
_BREAK = re.compile(r"<br ?/?>")
_TASK = re.compile(r"\[([^\]\n])\](?:[ \t]+|$)")
_CALLOUT = re.compile(r"\[!([\w-]+)(?:\|[^\]\n]*)?\]([+-]?)[ \t]*(.*)\n?")
_FIGURE_WORDS = re.compile(r"<small>(.*)</small>(?=\n|$)")
_MOST_FORMULA_LINES = 200


def add_rules(parser: MarkdownIt) -> None:
    footnote_plugin(parser)
    for name, pattern, make in (
        ("wikilink", WIKILINK, _wikilink),
        ("page", PAGE, _page_mark),
        ("bookkeeping", _BOOKKEEPING, lambda *_: Markup()),
        ("highlight", _HIGHLIGHT, lambda found, state: _styled("mark", found[1], state)),
        ("styled", _STYLED, lambda found, state: _styled(found[1], found[2], state)),
        ("maths", MATHS, lambda found, _: draw(found[1] or found[2], display=bool(found[1]))),
        ("tag", _TAG, lambda found, _: Markup('<span class="tag">{}</span>').format(found[0])),
        ("break", _BREAK, lambda *_: Markup("<br>")),
    ):
        parser.inline.ruler.before("link", name, _inline_rule(pattern, make))
    parser.block.ruler.before("fence", "formula", _formula, {"alt": ["paragraph", "blockquote", "list"]})
    parser.core.ruler.before("inline", "block_marks", _block_marks)
    parser.core.ruler.push("bare_addresses", _bare_addresses)


def hide_comments(text: str) -> tuple[str, int]:
    """The text without its comments, each line still at its number, and how many there were."""
    kept, position = [], 0
    for start, end in comment_spans(text):
        if not (PAGE.fullmatch(text, start, end) or _BOOKKEEPING.fullmatch(text, start, end)):
            kept.append(text[position:start] + "\n" * text.count("\n", start, end))
            position = end
    return "".join(kept) + text[position:], len(kept)


def _inline_rule(
    pattern: re.Pattern[str], make: Callable[[re.Match[str], StateInline], Markup]
) -> Callable[[StateInline, bool], bool]:
    def rule(state: StateInline, silent: bool) -> bool:
        if not (found := pattern.match(state.src, state.pos, state.posMax)):
            return False
        if not silent:
            state.push("html_inline", "", 0).content = str(make(found, state))
        state.pos = found.end()
        return True

    return rule


def _wikilink(found: re.Match[str], state: StateInline) -> Markup:
    links, embed = state.env["links"], state.env.get("embed")
    return (found[1] and embed and embed(links, found[2])) or links.wikilink(found[2], embed=bool(found[1]))


def _styled(tag: str, words: str, state: StateInline) -> Markup:
    inside = Markup(state.md.renderInline(words, {"links": state.env["links"]}))
    return Markup("<{0}>{1}</{0}>").format(tag, inside)


def _page_mark(page: re.Match[str], state: StateInline) -> Markup:
    mark = Markup('<span class="page-mark" id="page-{0}">Page {0}{1}</span>')
    link, original = Markup(' · <a href="{}">original</a>'), state.env.get("original")
    return mark.format(page[1], link.format(file_url(original, int(page[1]))) if original else "")


def _formula(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """A `$$` block of several lines, which would otherwise be read as lists and headings."""

    def line(number: int) -> str:
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()

    if state.is_code_block(first) or not line(first).startswith("$$") or "$$" in line(first)[2:]:
        return False
    below = range(first + 1, min(limit, first + _MOST_FORMULA_LINES))
    last = next((number for number in below if "$$" in line(number)), None)
    if last is None or not line(last).endswith("$$"):
        return False
    if not silent:
        token = state.push("formula", "div", 0)
        token.content = "\n".join(map(line, range(first, last + 1)))[2:-2]
        token.map, state.line = [first, last + 1], last + 1
    return True


def _block_marks(state: StateCore) -> None:
    """Tasks, callouts, block ids and the words inside a figure."""
    tokens = state.tokens
    for at in reversed(range(1, len(tokens))):  # A callout adds tokens.
        token, paragraph, parent = tokens[at], tokens[at - 1], tokens[at - 2]
        if token.type != "inline" or paragraph.type != "paragraph_open":
            continue
        if block_id := BLOCK_ID.search(token.content, max(0, len(token.content) - 200)):
            token.content = token.content[: block_id.start()].rstrip()
        if parent.type == "list_item_open" and (task := _TASK.match(token.content)):
            parent.attrJoin("class", "task done" if task[1] in "xX" else "task")
            token.meta["box"], token.content = task[1], token.content[task.end() :]
        elif parent.type == "blockquote_open" and (callout := _CALLOUT.match(token.content)):
            token.content = token.content[callout.end() :]
            _make_callout(tokens, at - 2, *callout.groups())
        elif words := _FIGURE_WORDS.match(token.content):
            paragraph.attrJoin("class", "figure-words")
            token.content = words[1] + token.content[words.end() :]
        elif token.content.startswith("<!-- figure"):
            paragraph.attrJoin("class", "figure")
            token.content = token.content.replace("-->\n", "-->", 1)


def _make_callout(tokens: list[Token], at: int, kind: str, fold: str, title: str) -> None:
    opening = tokens[at]
    opening.attrJoin("class", "callout")
    opening.attrSet("data-callout", kind.lower())
    if fold:
        closings = (
            tokens[later] for later in range(at, len(tokens)) if tokens[later].type == "blockquote_close"
        )
        opening.tag = next(token for token in closings if token.level == opening.level).tag = "details"
    if fold == "+":
        opening.attrSet("open", "")
    tag = "summary" if fold else "p"
    tokens[at + 1 : at + 1] = [
        Token("title_open", tag, 1, {"class": "callout-title"}),
        Token("inline", "", 0, content=title.strip() or kind.capitalize(), children=[]),
        Token("title_close", tag, -1),
    ]


def _bare_addresses(state: StateCore) -> None:
    for block in (token for token in state.tokens if token.children and "://" in token.content):
        children, depth = list[Token](), 0
        for child in block.children or ():
            depth += {"link_open": 1, "link_close": -1}.get(child.type, 0)
            if depth or child.type != "text":
                children.append(child)
                continue
            for at, piece in enumerate(ADDRESS.split(child.content)):
                text = Token("text", "", 0, content=piece)
                link = [Token("link_open", "a", 1, {"href": piece}), text, Token("link_close", "a", -1)]
                children += link if at % 2 else [text]
        block.children = children
