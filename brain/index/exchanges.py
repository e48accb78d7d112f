"""An exchange cut into passages that can each be read alone: they say who speaks, and in answer to what."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..markdown import parse_text
from ..text.tokens import clip, estimate_tokens
from ..vault.captures.exchange import Exchange, Turn, parse_exchange
from .sections import Cut, cut_note

PASSAGE_TOKENS = 200
_SUBJECT_TOKENS = 40
_EDITED_TOKENS = 60


class Spoken(NamedTuple):
    """Lines count from the capture's first."""

    first: int
    last: int
    text: str
    subject: str  # how the prompt began, unless the passage itself begins with that


class _Piece(NamedTuple):
    speaker: str
    cut: Cut


def cut_exchange(text: str) -> Iterator[Spoken]:
    exchange = parse_exchange(text)
    prompt = next(iter(exchange.said_by("person")), "")
    subject = clip(" ".join(prompt[: 8 * _SUBJECT_TOKENS].replace("```", "").split()), _SUBJECT_TOKENS)
    for number, group in enumerate(_packed(list(_pieces(text, exchange)))):
        opens = number == 0 and group[0].speaker == "Person"
        yield Spoken(group[0].cut.first, group[-1].cut.last, _labelled(group), "" if opens else subject)


def _pieces(text: str, exchange: Exchange) -> Iterator[_Piece]:
    position, line = 0, 1
    for turn in exchange.turns:
        label = text.find(":**", position)
        start = max(position, text.find(turn.text.partition("\n")[0], position if label < 0 else label + 3))
        line += text.count("\n", position, start)
        for cut in _cuts(turn):
            placed = cut._replace(first=line + cut.first - 1, last=line + cut.last - 1)
            yield _Piece(turn.speaker.title(), placed)
        position = start + len(turn.text)
        line += text.count("\n", start, position)
    if exchange.edited:
        line = text.count("\n") + 1
        yield _Piece("Edited", Cut((), line, line, clip(", ".join(exchange.edited), _EDITED_TOKENS)))


def _cuts(turn: Turn) -> Iterator[Cut]:
    if estimate_tokens(turn.text) <= PASSAGE_TOKENS:
        yield Cut((), 1, turn.text.count("\n") + 1, turn.text)
        return
    note = parse_text(
        "turn.md", "\n" + turn.text
    )  # The empty line keeps a leading `---` from opening properties.
    for cut in cut_note(note, note.lines, ()):
        text = f"{cut.table_header}\n{cut.text}" if cut.table_header else cut.text
        heading = () if text.startswith("#") else cut.heading[-1:]
        yield Cut(heading, cut.first - 1, cut.last - 1, text)


def _packed(pieces: list[_Piece]) -> Iterator[list[_Piece]]:
    """Neighbours share a passage while they fit. A few words are never left to stand alone."""
    sizes = [estimate_tokens(piece.cut.text) for piece in pieces]
    group, filled, left = list[_Piece](), 0, sum(sizes)
    for piece, size in zip(pieces, sizes, strict=True):
        if filled + size > PASSAGE_TOKENS and min(filled, left) > PASSAGE_TOKENS // 5:
            yield group
            group, filled = [], 0
        group.append(piece)
        filled, left = filled + size, left - size
    if group:
        yield group


def _labelled(group: list[_Piece]) -> str:
    """The speaker, and the heading that may hold a condition, stand before the words that they govern."""
    lines, speaker, heading = list[str](), "", ()
    for piece in group:
        text = re.sub(
            r"(?m)^(?=(?:Person|Agent|Edited):)", " ", piece.cut.text
        )  # Only our labels start a line.
        if piece.cut.heading not in ((), heading):
            text = f"[{piece.cut.heading[0]}]\n{text}"
        gap = "\n" if text.startswith(("```", "~~~", "|", "#")) else " "
        lines.append(text if piece.speaker == speaker else f"{piece.speaker}:{gap}{text}")
        speaker, heading = piece.speaker, piece.cut.heading
    return "\n".join(lines)
