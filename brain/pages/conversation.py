"""A conversation put together from its captures, and where it ended. The brief reads this, so it loads fast."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from ...schemas.capture import Capture
from ..text.fences import split_fenced
from ..text.links import links_as_words
from ..text.sentences import sentences
from ..text.tokens import clip, estimate_tokens
from ..vault.captures.exchange import Exchange, parse_exchange, standing

LAST_EXCHANGES = 4
_PROMPT_TOKENS = 70
_PASTE_TOKENS = 30
_REPLY_TOKENS = 240
_EARLIER_REPLY_TOKENS = 45
_COLONS = (":", "：")


class WholeExchange(NamedTuple):
    """An exchange with the parts that continue it."""

    parts: list[Capture]
    said: Exchange


class LastWords(NamedTuple):
    """An exchange, shortened. Either side may be empty."""

    person: str
    agent: str


class Ending(NamedTuple):
    """Where a conversation ended."""

    conversation: str
    project: str | None
    client: str
    ended: str
    """In ISO 8601."""
    path: str
    """Its page, or until it has one its last capture."""
    last: list[LastWords]

    @property
    def moment(self) -> datetime:
        return datetime.fromisoformat(self.ended)


def whole_exchanges(captures: Iterable[Capture]) -> list[WholeExchange]:
    """One conversation's exchanges in order, without those that the person took back."""
    chains: dict[str, list[Capture]] = {}
    for capture in sorted(standing(list(captures)), key=lambda item: (item.occurred, item.captured)):
        chains.setdefault(capture.continues or capture.id, []).append(capture)
    exchanges = []
    for parts in chains.values():
        parts.sort(key=lambda part: part.continues is not None)
        parsed = [parse_exchange(part.text) for part in parts]
        edited = dict.fromkeys(path for part in parsed for path in part.edited)
        said = Exchange(tuple(turn for part in parsed for turn in part.turns), tuple(edited))
        exchanges.append(WholeExchange(parts, said))
    return exchanges


def ending_of(exchanges: list[WholeExchange], path: str) -> Ending:
    last = [
        _last_words(exchange.said, _REPLY_TOKENS if exchange is exchanges[-1] else _EARLIER_REPLY_TOKENS)
        for exchange in exchanges[-LAST_EXCHANGES:]
    ]
    latest = max((part for exchange in exchanges for part in exchange.parts), key=lambda part: part.occurred)
    ended = latest.occurred.isoformat()
    return Ending(latest.conversation or "", latest.project, latest.source or latest.agent, ended, path, last)


def _last_words(said: Exchange, reply_tokens: int) -> LastWords:
    """A message that ends in a colon only announces a step, so the report before it is kept too."""
    prompt = plain_words("\n".join(said.said_by("person")), pastes=True)
    replies = [words for turn in said.said_by("agent") if (words := plain_words(turn))]
    reports = [words for words in replies[:-1] if not words.endswith(_COLONS)]
    before = reports[-1:] if replies and replies[-1].endswith(_COLONS) else []
    return LastWords(
        clip(prompt, _PROMPT_TOKENS), _both_ends(" … ".join(before + replies[-1:]), reply_tokens)
    )


def plain_words(turn: str, *, pastes: bool = False) -> str:
    """A turn on one line, without code, tables or Markdown's marks. With `pastes`, each one's last line stays."""
    prose = "\n".join(
        _pasted(stretch) * pastes if is_code else stretch for stretch, is_code in split_fenced(turn)
    )
    lines = (re.sub(r"^(?:#{1,6}|[-*+>])\s+|\*\*", "", line.strip()) for line in prose.split("\n"))
    kept = [line for line in lines if not line.startswith("|") and any(map(str.isalnum, line))]
    # A heading or a list item has no full stop, and would run into the next line.
    stopped = [f"{line};" if line[-1].isalnum() or line[-1] in "`)" else line for line in kept[:-1]]
    return " ".join(links_as_words(" ".join([*stopped, *kept[-1:]])).split())


def _pasted(code: str) -> str:
    last = next((line for line in reversed(code.split("\n")[1:]) if any(map(str.isalpha, line))), "")
    return f"(a paste that ends: {clip(last.strip(), _PASTE_TOKENS)})"


def _both_ends(reply: str, tokens: int) -> str:
    """A reply opens with what was done, and closes with what is left."""
    if estimate_tokens(reply) <= tokens:
        return reply
    closing = ""
    for sentence in reversed(
        [part for whole in sentences(reply) for part in re.split(r"(?<=;) ", whole)][1:]
    ):
        if estimate_tokens(sentence + closing) > tokens // 2:
            break
        closing = f" {sentence}{closing}"
    return clip(reply, tokens - estimate_tokens(closing)) + closing
