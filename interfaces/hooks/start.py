"""What a conversation is given when it starts, is resumed or is cleared."""

import json
import mmap
from contextlib import suppress

from ...brain.brief import make_brief
from ...brain.conversations.bookmark import Bookmark
from ...brain.conversations.conversation import Origin
from ...brain.pages.brief_lines import CLOSING, RECALL_CLOSING, RECALL_OPENING
from ...brain.vault import Vault
from ...schemas.context import DEFAULT_BUDGET
from ...schemas.errors import NightclerkError
from .clients import Call

_CODEX_BYTES = 9500
"""Codex cuts the middle out of added context that is over about 10,000 bytes."""


def on_start(vault: Vault, call: Call, origin: Origin) -> str:
    with suppress(NightclerkError):  # A state folder that cannot be written must not cost the brief.
        if call.client == "cursor" and call.session:
            if not Bookmark(vault, origin.conversation).is_first(call.installed_for):
                return ""
        if call.client == "gemini" and call.source == "clear":  # It discards this hook's answer.
            Bookmark(vault, origin.conversation).owe_brief()
            return ""
    brief = brief_for(vault, origin)
    if call.source in ("resume", "fork") and call.client != "gemini":
        return _what_is_new(brief, call)
    return brief


def brief_for(vault: Vault, origin: Origin) -> str:
    budget = DEFAULT_BUDGET
    while True:
        brief = make_brief(vault, agent=origin.agent, project=origin.project, budget=budget).text
        if origin.client != "codex" or (size := len(brief.encode())) <= _CODEX_BYTES:
            return brief
        budget = int(budget * 0.97 * _CODEX_BYTES / size)


def _what_is_new(brief: str, call: Call) -> str:
    """A resumed conversation still holds its first brief, if it had one, so it gets only the rules that it lacks."""
    try:
        with (
            open(call.transcript or "", "rb") as file,
            mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as rows,
        ):
            if rows.find(CLOSING.encode()) < 0:
                return brief
            rules = brief.partition("\n## Rules")[2].partition("\n## ")[0].split("\n")
            spelled = {rule: json.dumps(rule, ensure_ascii=False)[1:-1].encode() for rule in rules}
            new = [rule for rule in rules if rule.startswith("- ") and rows.find(spelled[rule]) < 0]
    except (OSError, ValueError):
        # A fork's transcript is written only after this hook, and will hold the brief of the original.
        return "" if call.source == "fork" else brief
    return "\n".join([RECALL_OPENING, "Rules recorded since the brief:", *new, RECALL_CLOSING]) if new else ""
