"""Keep a document's words as words: no links, tags, comments, HTML or markers of ours appear by accident."""

import re

from ..text.fences import fence

_INLINE = re.compile(
    r"""
    \\(?=[!-/:-@\[-`{-~])       # a backslash that would swallow punctuation
    | \[(?=[\[^!]) | (?<=\[)\[  # wikilinks, footnotes and callouts
    | (?<=\])\(                 # links and remote images
    | <(?=[A-Za-z/!?])          # HTML and comments; "p < 0.001" stays as it is
    | (?<!\S)\#(?=[^\s\d]) | (?<=%)% | (?<=~)~ | (?<==)= | `
    | \*(?=\S) | (?<!\w)_(?=\w) | (?<!\S)\^(?=[\w-]+$)
    """,
    re.VERBOSE,
)
_LINE_START = re.compile(r"^(?=[#>|]|[-=_*+](?:[-=_*\s]|$))")
_CONTROL = re.compile("\x1b\\[[\\d;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff\xad]")
"""Also a terminal's colour codes."""
_OUR_MARKER = re.compile(r"<!--(?=\s*(?:page|/?figure)\b)")
_RUNS_CODE = re.compile(r"(?im)^([ \t>]*(?:`{3,}|~{3,})[ \t]*)(?=dataviewjs|js-engine)")


def escape_inline(text: str) -> str:
    return _INLINE.sub(r"\\\g<0>", _CONTROL.sub("", text))


def escape(text: str) -> str:
    """One line of Markdown that shows `text` as it is."""
    return _LINE_START.sub(r"\\", escape_inline(" ".join(text.split())))


def code_block(text: str, language: str = "") -> str:
    return defuse(fence(text, language))


def defuse(markdown: str) -> str:
    """For text that is Markdown already: it cannot forge a page or a figure, or run in an Obsidian plug-in."""
    return _RUNS_CODE.sub(r"\1text ", _OUR_MARKER.sub("<!-- -", _CONTROL.sub("", markdown)))
