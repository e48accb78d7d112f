"""What stands beside a line of a note: a task's box, and the way to mend it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup

from ....brain.text.links import WIKILINK
from ...views import CitedLine
from ..urls import back, mend_url, url
from .links import Links
from .syntax import ADDRESS, MATHS

_BOX = Markup('<span class="box" role="img" aria-label="{}">{}</span>')
_TICK = Markup(
    '<button class="box" form="tick" formaction="{}" name="task" value="{}" role="checkbox" aria-checked="{}" '
    'aria-label="{}">{}</button>'
)
_MEND = Markup(' <a class="mend" href="{}" aria-label="{}">{}</a>')
# Code, links to notes, addresses, formulas (unlike `$HOME/$USER`), and the escapes that filing adds.
_KEPT = rf"`[^`]+`|{WIKILINK.pattern}|{ADDRESS.pattern}|(?:{MATHS.pattern})(?![\w{{])|\\[<%~!\[]"
_KEPT_OR_MARK = re.compile(rf"(?P<kept>{_KEPT})|[*_\\$=&^\[]")


class Controls(NamedTuple):
    """For text that is the lines of a note from the one numbered `first`."""

    first: int
    lines: Sequence[str]
    """All of the note's."""
    filed: dict[int, CitedLine]
    editable: bool


def keep_typed_marks(state: StateCore) -> None:
    """Where a filed line repeats its capture, `*.log and *.pid` is not emphasis."""
    if (controls := state.env.get("controls")) is None:
        return
    references = state.env["links"].references
    for token in state.tokens:
        if token.type != "inline" or not token.map:
            continue
        line = controls.filed.get(token.map[0] + controls.first)
        if line:
            cited = (references.capture(path, name) for path, name in references.views.cited(line))
            typed = " ".join(said.text for said in cited if said)
            token.content = token.content.replace(line.statement, _escaped(line.statement, typed), 1)


def _escaped(words: str, typed: str) -> str:
    """Escape the marks of each word that is also in `typed`. Any others were written as Markdown."""
    known = typed.replace("\\", "")

    def escape(found: re.Match[str]) -> str:
        word = words[words.rfind(" ", 0, found.start()) + 1 :].partition(" ")[0]
        return (
            found[0]
            if found["kept"] or word.replace("\\", "").rstrip(".,;:") not in known
            else f"\\{found[0]}"
        )

    return _KEPT_OR_MARK.sub(escape, words)


def add_controls(tokens: Sequence[Token], links: Links, controls: Controls | None) -> None:
    is_state = links.references.views.layout.kind_of(links.source) == "state"
    for at, token in enumerate(tokens):
        if token.type != "inline" or not token.map or token.children is None:
            continue
        number = token.map[0] + (controls.first if controls else 1)
        if mark := token.meta.get("box"):
            token.children.insert(0, _html(_box(mark, links.source, number, controls)))
        if not controls or tokens[at - 2].type != "list_item_open":
            continue
        if (line := controls.filed.get(number)) and line.cited and not line.is_struck:
            address = mend_url(line.cited[0], line.handle)
            token.children.append(_html(_MEND.format(address, f"Mend: {line.statement[:60]}", "Mend")))
        elif controls.editable and (is_state or mark or line):
            address = url(f"/edit/{links.source}", line=number, back=back.get())
            token.children.append(_html(_MEND.format(address, f"Edit line {number}", "Edit")))


def _box(mark: str, path: str, number: int, controls: Controls | None) -> Markup:
    done = mark in "xX"
    shown = "✓" if done else mark.strip()
    if not (controls and controls.editable):
        return _BOX.format("Done" if done else "To do", shown)
    line = controls.lines[number - 1]
    state = "true" if done else "mixed" if shown else "false"
    name = line.partition("] ")[2].partition(" [[")[0][:80]
    return _TICK.format(url(f"/tick/{path}", line=number), line, state, name or "Task", shown)


def _html(content: Markup) -> Token:
    return Token("html_inline", "", 0, content=str(content))
