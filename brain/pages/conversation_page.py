"""The page of one conversation, which is generated from its exchanges in the stream."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..text.fences import fence, split_fenced
from ..text.tokens import clip
from ..vault.captures import stream
from ..vault.captures.exchange import Turn
from ..vault.layout import Layout
from . import generated
from .cited import as_text
from .conversation import WholeExchange, plain_words

_HEADING_TOKENS = 24
_MOST_PATHS = 12
_ACTIVE = re.compile(
    r"(`+)[^`]+\1|(<(?=[!/A-Za-z])(?!https?:)|%%|!(?=\[)|\[(?=\[|[ xX]\] |[!^])|(?<!\S)(?:\^|#(?!\d+(?![\w/-])))(?=\w))"
)


def render_conversation(layout: Layout, title: str, exchanges: Sequence[WholeExchange]) -> str:
    first, last = exchanges[0].parts[0], exchanges[-1].parts[-1]
    count = f"{len(exchanges)} exchange{'s' * (len(exchanges) > 1)}"
    where = f" in {as_text(first.project)}" if first.project else ""
    lines = [
        f"{count} with {as_text(first.source or first.agent)}{where}, from {first.occurred:%Y-%m-%d %H:%M}."
    ]
    day = first.occurred.date()
    for exchange in exchanges:
        moment = exchange.parts[0].occurred
        time = f"{moment:%H:%M}" if moment.date() == day else f"{moment:%Y-%m-%d %H:%M}"
        day = moment.date()
        typed = "\n".join(exchange.said.said_by("person"))
        prompt = plain_words(typed) or plain_words(typed, pastes=True)
        lines += ["", f"## {time} {_inert_line(clip(prompt, _HEADING_TOKENS))}".rstrip()]
        for block in _blocks(exchange.said.turns):
            lines += ["", *block]
        edited = [f"`{path}`" for path in exchange.said.edited[:_MOST_PATHS]]
        more = f" and {rest} more" if (rest := len(exchange.said.edited) - len(edited)) else ""
        cited = " ".join(stream.citation(layout, part) for part in exchange.parts)
        lines += ["", f"Edited {', '.join(edited)}{more}. {cited}" if edited else cited]
    properties = {
        "project": first.project,
        "created": f"{first.occurred:%Y-%m-%d}",
        "updated": f"{last.occurred:%Y-%m-%d}",
    }
    known = {name: value for name, value in properties.items() if value}
    return generated.page(_inert_line(title), lines, type="conversation", properties=known)


def _blocks(turns: Sequence[Turn]) -> Iterator[list[str]]:
    """The person in a callout. Of the agent's messages in a row, the last and any long one stand open."""
    for speaker, run in groupby(turns, lambda turn: turn.speaker):
        texts = [turn.text for turn in run]
        if speaker == "person":
            yield _callout("[!quote] Person", texts)
            continue
        longest = max(map(len, texts))
        conclusions = [text for text in texts if text is texts[-1] or len(text) == longest > 600]
        if steps := [text for text in texts if text not in conclusions]:
            yield _callout(f"[!note]- On the way: {len(steps)} message{'s' * (len(steps) > 1)}", steps)
        yield from map(_inert, conclusions)


def _callout(title: str, texts: Sequence[str]) -> list[str]:
    lines = [line for text in texts for line in (*_inert(text), "")][:-1]
    return [f"> {line}".rstrip() for line in (title, *lines)]


def _inert(turn: str) -> list[str]:
    """The turn's Markdown without what would act: links, tags, tasks, comments, pictures, plug-ins' code."""
    lines = []
    for stretch, is_code in split_fenced(turn):
        own = stretch.removesuffix("\n").split("\n")
        if is_code:
            closed = len(own) > 1 and own[-1].strip(" \t>").startswith(("```", "~~~"))
            lines += fence("\n".join(own[1 : -1 if closed else None])).split("\n")
        else:
            lines += map(_inert_line, own)
    return lines


def _inert_line(line: str) -> str:
    if heading := re.match(r" {0,3}#{1,6} +(.+)", line):
        line = f"**{heading[1].replace('**', '').strip()}**"
    elif re.fullmatch(r" {0,3}(?:-{3,}|=+)\s*", line):  # It would make a heading of the line above.
        line = ""
    return _ACTIVE.sub(
        lambda found: "".join(f"\\{mark}" for mark in found[2]) if found[2] else found[0], line
    )
