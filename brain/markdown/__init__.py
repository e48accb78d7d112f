"""Obsidian-flavoured Markdown: pure functions that read a note and splice edits into it.

The YAML and CommonMark parsers load on first use, so importing this package is cheap.
"""

from .edits import (
    append,
    find_heading,
    matching_headings,
    render_note,
    replace_section,
    section,
    set_property,
)
from .lines import bare_lines, line_ending, split_lines
from .names import LinkResolver, can_link, link_key, safe_name, wikilink
from .note import Block, Heading, Link, Note, Task, Value
from .parse import MAX_NOTE_BYTES, parse_note, parse_text, stem, too_large

__all__ = [
    "MAX_NOTE_BYTES",
    "Block",
    "Heading",
    "Link",
    "LinkResolver",
    "Note",
    "Task",
    "Value",
    "append",
    "bare_lines",
    "can_link",
    "find_heading",
    "line_ending",
    "link_key",
    "matching_headings",
    "parse_note",
    "parse_text",
    "render_note",
    "replace_section",
    "safe_name",
    "section",
    "set_property",
    "split_lines",
    "stem",
    "too_large",
    "wikilink",
]
