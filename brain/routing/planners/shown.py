"""A capture as a model sees it: one line of JSON, so that no text in it can pass for part of the packet."""

import json
import re

from ....schemas.capture import Capture
from ...text.fences import split_fenced
from ...text.tokens import clip, estimate_tokens
from ...text.when import dates_in
from ...vault.captures.exchange import is_exchange, parse_exchange

CUT = " […] "
_WHOLE_TOKENS = 2000
"""Up to this, what the person said or somebody captured on purpose is shown whole."""
_CLOSING_TOKENS = 400
_EARLIER_TOKENS = 110
_NARRATION_TOKENS = 55
"""A shorter turn before the closing one only says what the agent is about to do."""
_CODE_TOKENS = 30
_MOST_DATES = 6


def shown(capture: Capture) -> str:
    if not is_exchange(capture):
        labels = ("run", "project", "type", "basis", "tags", "source", "replaces")
        given = {name: value for name in labels if (value := getattr(capture, name))}
        head = {"id": capture.id, "at": f"{capture.occurred:%Y-%m-%d %H:%M}", "agent": capture.agent}
        dates = dates_in(capture.text, capture.occurred)[:_MOST_DATES]
        if days := {capture.text[when.start : when.end]: str(when.day) for when in dates if when.is_relative}:
            given["dates"] = days
        return json.dumps(head | given | {"text": both_ends(capture.text, _WHOLE_TOKENS)}, ensure_ascii=False)
    exchange = parse_exchange(capture.text)
    said = {
        "person": "\n\n".join(both_ends(turn, _WHOLE_TOKENS) for turn in exchange.said_by("person")),
        "reply": _reply([words for turn in exchange.said_by("agent") if (words := _prose(turn))]),
    }
    return json.dumps(
        {"id": capture.id} | {who: words for who, words in said.items() if words}, ensure_ascii=False
    )


def both_ends(text: str, tokens: int) -> str:
    """A long text cut to its opening, which has its subject, and its close, which has what follows from it."""
    if estimate_tokens(text) <= tokens:
        return text
    tail = clip(text[::-1], tokens // 3)[::-1]
    return clip(text, tokens - tokens // 3).removesuffix("…") + CUT + tail.removeprefix("…")


def _prose(turn: str) -> str:
    stretches = (
        CUT if is_code and estimate_tokens(stretch) > _CODE_TOKENS else stretch
        for stretch, is_code in split_fenced(turn)
    )
    return re.sub(r"\s*\n\s*", "\n", "".join(stretches).replace("**", "")).strip()


def _reply(turns: list[str]) -> str:
    """The closing turn, and of the earlier ones the longest, which is where a cause is found."""
    if not turns:
        return ""
    kept = {len(turns) - 1: both_ends(turns[-1], _CLOSING_TOKENS)}
    room = _EARLIER_TOKENS + max(0, _CLOSING_TOKENS - estimate_tokens(turns[-1])) // 4
    for number in sorted(range(len(turns) - 1), key=lambda number: -len(turns[number])):
        if room >= _NARRATION_TOKENS and estimate_tokens(turns[number]) >= _NARRATION_TOKENS:
            kept[number] = both_ends(turns[number], room)
            room -= estimate_tokens(kept[number])
    return CUT.join(kept[number] for number in sorted(kept))
