"""What Obsidian and our own pages add to CommonMark, as markdown-it rules. Raw HTML stays text."""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from ....brain.markdown.structure import BLOCK_ID
from ....brain.pages.source_note import PAGE
from ....brain.text.links import WIKILINK
from ..urls import file_url

_COMMENT = re.compile(r"<!--((?:(?!<!--).){0,8000}?)-->|%%(.{1,8000}?)%%", re.DOTALL)
_BOOKKEEPING = re.compile(r'\{".*\}|\[".*\]|figure(?: (?:page|bbox|label)=.*)?|/figure')
_HIGHLIGHT = re.compile(r"==(?=\S)([^=\n\[]{1,1000})(?<=\S)==")
_MATHS = re.compile(r"\$\$[^$]{1,5000}\$\$|(?<!\w)\$(?![\s\d])[^$\n]{1,200}(?<!\s)\$(?!\w)")
_BREAK = re.compile(r"<br ?/?>")
_ADDRESS = re.compile(r"(https?://[^\s<>]*[^\s<>.,;:!?)\]'\"])")
_TASK = re.compile(r"\[([^\]\n])\][ \t]+")
_CALLOUT = re.compile(r"\[!([\w-]+)\][+-]?[ \t]*(.*)\n?")
_FIGURE_WORDS = re.compile(r"<small>(.*)</small>(?=\n|$)")


def add_rules(parser: MarkdownIt) -> None:
    for name, pattern, make in (
        ("wikilink", WIKILINK, _wikilink),
        ("comment", _COMMENT, _comment),
        ("highlight", _HIGHLIGHT, lambda found, _: Markup("<mark>{}</mark>").format(found[1])),
        ("maths", _MATHS, lambda found, _: Markup("<code>{}</code>").format(found[0])),
        ("break", _BREAK, lambda *_: Markup("<br>")),
    ):
        parser.inline.ruler.before("link", name, _inline_rule(pattern, make))
    parser.core.ruler.before("inline", "block_marks", _block_marks)
    parser.core.ruler.push("bare_addresses", _bare_addresses)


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
    return state.env["links"].wikilink(found[2], embed=bool(found[1]))


def _comment(found: re.Match[str], state: StateInline) -> Markup:
    """Agents read comments, so a person is shown them too. Only our own bookkeeping is left out."""
    if page := PAGE.fullmatch(found[0]):
        mark = Markup('<span class="page-mark" id="page-{0}">Page {0}{1}</span>')
        link = Markup(' · <a href="{}">original</a>')
        original = state.env.get("original")
        return mark.format(page[1], link.format(file_url(original, int(page[1]))) if original else "")
    words = (found[1] or found[2] or "").strip()
    return (
        Markup() if _BOOKKEEPING.fullmatch(words) else Markup('<span class="comment">{}</span>').format(words)
    )


def _block_marks(state: StateCore) -> None:
    """Tasks, callouts, block ids and the words inside a figure."""
    tokens = state.tokens
    for at, token in enumerate(tokens):
        if token.type != "inline" or at == 0 or tokens[at - 1].type != "paragraph_open":
            continue
        paragraph, parent = tokens[at - 1], tokens[at - 2]
        if block_id := BLOCK_ID.search(token.content, max(0, len(token.content) - 200)):
            token.content = token.content[: block_id.start()].rstrip()
        if parent.type == "list_item_open" and (task := _TASK.match(token.content)):
            parent.attrJoin("class", "task" if task[1] == " " else "task done")
            token.content = token.content[task.end() :]
        elif parent.type == "blockquote_open" and (callout := _CALLOUT.match(token.content)):
            parent.attrJoin("class", "callout")
            title = callout[2].strip() or callout[1].capitalize()
            token.content = f"**{title}**\n{token.content[callout.end() :]}".rstrip()
        elif words := _FIGURE_WORDS.match(token.content):
            paragraph.attrJoin("class", "figure-words")
            token.content = words[1] + token.content[words.end() :]
        elif token.content.startswith("<!-- figure"):
            paragraph.attrJoin("class", "figure")
            token.content = token.content.replace("-->\n", "-->", 1)


def _bare_addresses(state: StateCore) -> None:
    for block in (token for token in state.tokens if token.children and "://" in token.content):
        children, depth = list[Token](), 0
        for child in block.children or ():
            depth += {"link_open": 1, "link_close": -1}.get(child.type, 0)
            if depth or child.type != "text":
                children.append(child)
                continue
            for at, piece in enumerate(_ADDRESS.split(child.content)):
                text = Token("text", "", 0, content=piece)
                link = [Token("link_open", "a", 1, {"href": piece}), text, Token("link_close", "a", -1)]
                children += link if at % 2 else [text]
        block.children = children
