"""What the person typed, out of a message to which their client, its hooks or another agent may have added."""

import re

from ..pages.brief_lines import CLOSING, OPENING, RECALL_CLOSING, RECALL_OPENING
from ..text.fences import fence

_MACHINE_OPENINGS = (
    "This session is being continued from",
    "Caveat: The messages below",
    "[Request interrupted",
    "[SYSTEM NOTIFICATION",
    "Stop hook feedback:",
    "Base directory for this skill:",
    "Another Claude session sent",
    "# AGENTS.md instructions for",
    "System: Please continue.",
)
_CLIENT_TAG = (
    r"<((?:system|command|local-command|bash|ide|task|teammate|persisted|session|environment|tool|hook|subagent"
    r"|turn|user-prompt|user-memory|user_shell|cross-session|additional|attached)[-_][a-z_-]+"
    r"|user_instructions)(?: [^<>\n]{0,1000})?>"
)
_QUOTING_TAG = r"<(stdin|pasted[-_][a-z]+|(?<=\A<)[a-z]+[-_][a-z_-]+)(?: [^<>\n]{0,1000})?>"
"""These hold a paste. So may a tag of a client's kind that we do not know, where it opens the message."""


def typed_words(message: str) -> str:
    """The person's own part of a message; empty if a machine wrote it. A slash command is given as typed."""
    text = without_ours(message).partition("--- Content from referenced files ---")[0]
    if "<" in text:
        text = _without_tags(text)
    if text.lstrip().startswith("# Context from my IDE setup:"):
        text = text.rpartition("## My request for Codex:")[2]
    return "" if text.lstrip().startswith(_MACHINE_OPENINGS) else text.strip("\n").rstrip()


def without_ours(text: str) -> str:
    """The text without our brief and our recall, which memory would otherwise feed on."""
    for opening, closing in ((OPENING, CLOSING), (RECALL_OPENING, RECALL_CLOSING)):
        first, *others = text.split(opening)
        # With no end, a mark alone on its line opens a block that was cut short. Otherwise it is only mentioned.
        text = first + "".join(
            rest.partition(closing)[2] if closing in rest or rest.startswith("\n") else opening + rest
            for rest in others
        )
    return text


def _without_tags(text: str) -> str:
    if text.lstrip().startswith("<command-") and (name := re.search(r"<command-name>/?([^<]*)<", text)):
        arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
        return f"/{name[1]} {arguments}"
    text = re.sub(r"</?user_query>", "", _replaced(text, _CLIENT_TAG, keep=False))
    return _replaced(text, _QUOTING_TAG, keep=True)


def _replaced(text: str, opening: str, *, keep: bool) -> str:
    """Each such element is removed, or fenced. A tag that is never closed is only mentioned, unless it is first."""
    kept, position, unclosed = list[str](), 0, set[str]()
    for tag in re.finditer(opening, text):
        if tag.start() < position or tag[1] in unclosed:
            continue
        if (end := text.find(f"</{tag[1]}", tag.end())) < 0:
            if not keep and not text[: tag.start()].strip() and text[tag.end() : tag.end() + 1] != " ":
                return ""
            unclosed.add(tag[1])
            continue
        inner = text[tag.end() : end].strip("\n")
        kept += [text[position : tag.start()], f"\n{fence(inner)}\n" if keep else ""]
        position = text.find(">", end) + 1 or len(text)
    return "".join([*kept, text[position:]])
