"""Cut a capture into the spans that are filed, each with its kind."""

import re
from typing import NamedTuple

from .....schemas.capture import Capture
from ....pages.state import MOST_WORDS
from ....text.errands import TASK_LABEL, is_errand, names_deadline
from ....text.fences import without_fenced
from ....text.front_matter import split_front_matter
from ....text.orders import gives_orders
from ....text.sentences import split_sentences
from ....text.tokens import clip, estimate_tokens
from ....text.when import due_in
from ....vault.captures.quotation import is_typed, own_words, typed_in
from ...checks.change_checks import MOST_LINE_TOKENS, MOST_STATE_TOKENS
from .kinds import DECLARED, Kind, kind_of

_MOST_PIECES = 15
_LAID_OUT = re.compile(r"(?m)^(?: *\|.*\|$| {4,}[^-*\s\d]|\t|Traceback |\$ )|[{;]$")
_ITEM = re.compile(r"(?m)^[ \t>]*(?:[-*+•]|\d{1,3}[.)])[ \t]+")
_ON_STATE: tuple[Kind, ...] = ("task", "rule", "preference", "goal", "status", "blocker")


class Piece(NamedTuple):
    kind: Kind
    words: str
    """A span of the capture."""


class Split(NamedTuple):
    title: str | None
    pieces: list[Piece]
    whole: bool = True
    """False where the pieces leave out code, a table or more text than a note should repeat."""


def split_capture(capture: Capture) -> Split:
    body = split_front_matter(capture.text[:50_000])[1].strip() or capture.text[:50_000]
    title, body = _title(body, capture)
    prose = without_fenced(body)
    laid_out = "\n" in prose and bool(_LAID_OUT.search(prose))
    spans = _spans(prose)[: 1 if laid_out else None] or [_first_line(body) or _first_line(capture.text)]
    if laid_out:
        spans = [_first_line(spans[0]) or spans[0]]
    declared = _declared(capture)
    kind = declared or kind_of(body[:2000], titled=bool(title) or prose != body or laid_out)
    if kind == "chatter" and not declared and (is_typed(capture) or capture.replaces or capture.tags):
        kind = "fact"
    if (
        kind in ("fact", "chatter")
        and not (declared or title)
        and len(spans) == 1
        and _is_work(body, capture)
    ):
        kind = "task"
    pieces = [
        piece for span in spans[:_MOST_PIECES] for piece in _pieces_of(span, kind, several=len(spans) > 1)
    ]
    if all(piece.kind == "chatter" for piece in pieces) and kind != "chatter":
        pieces = [Piece(kind, piece.words) for piece in pieces]
    fitted = [_fitted(piece, capture) for piece in pieces[:_MOST_PIECES]]
    whole = (
        prose == body
        and not laid_out
        and max(len(spans), len(pieces)) <= _MOST_PIECES
        and len(capture.text) <= 50_000
    )
    return Split(
        title, fitted, whole and [piece.words for piece in fitted] == [piece.words for piece in pieces]
    )


def _opening(text: str, tokens: int) -> str:
    """A span from the start of `text` that fits, ending with a sentence where it can."""
    if (head := clip(text, tokens)) == text:
        return text
    whole = "".join(split_sentences(head)[:-1]).rstrip()
    head = whole if len(whole) > len(head) // 3 else head.removesuffix("…")
    if text[len(head) : len(head) + 1].strip():  # Cut inside a word, which may be a number.
        return re.sub(r"[!-~]+$", "", head).rstrip() or re.sub(r"[\d.,]+$", "", head) or head
    return head


def _is_work(text: str, capture: Capture) -> bool:
    """An agent's "Send the header first" is advice, so in a project an errand needs a date."""
    if is_errand(text) and not capture.project:
        return True
    return (is_errand(text) or names_deadline(text)) and bool(due_in(text, capture.occurred, is_task=True))


def _declared(capture: Capture) -> Kind | None:
    kind = DECLARED.get(capture.type or "")
    if capture.basis == "inferred" and kind in (None, "fact", "observation", "preference"):
        return "belief"
    return "observation" if capture.basis == "observed" and kind is None else kind


def _title(body: str, capture: Capture) -> tuple[str | None, str]:
    """A heading, or an opening in Title Case, or the name that a person gave the file."""
    if heading := re.match(r"#{1,3} +(.{1,120})(?:\n|$)", body):
        return heading[1].strip(), body[heading.end() :].strip() or heading[1]
    if opened := re.match(r"(.{6,120}?)(?:[.:?!]\s+|\s[-–—]\s|\n)\s*\S", body):
        words = opened[1].split()
        plain = [word for word in words if word[0].islower() and word.isalpha() and word.islower()]
        capitals = sum(word[0].isupper() for word in words)
        conversational = re.search(
            r"[:,!]|^(?:Hey|Hi|Thanks|Good|Wow|Oh)\b", re.sub(r"`.*?`|::", "", opened[1])
        )
        named_speaker = len(words) == 2 and body[opened.end(1)] == ":"
        is_title = capitals >= 2 and capitals > 2 * len(plain) and not conversational and not named_speaker
        if is_title and not any(word in ("is", "was", "are", "has") or word.endswith("ed") for word in plain):
            if len(words[-1]) > 2 or body[opened.end(1)] != "." or len(words) > 3:  # Not "George W. Bush".
                return opened[1], body
    name = (capture.source or "").removeprefix(typed_in("")).rpartition("/")[2].rpartition(".")[0]
    if is_typed(capture) and len(body) > 200 and not re.match(r"(?i)untitled|note\b|[\d\W]+$", name):
        return name, body
    return None, body


def _spans(text: str) -> list[str]:
    """Paragraphs and list items. A short text without a list stays in one piece."""
    prose = re.sub(r"(?m)^(?:#{1,6} .*|[-=*_]{3,}\s*)$", "\n", text) if "\n" in text else text
    blocks = [block.strip() for block in re.split(r"\n\s*\n", _ITEM.sub("\n\n", prose)) if block.strip()]
    joined = " ".join(blocks)
    if (
        len(blocks) == 2
        and len(blocks[0]) < 120
        and joined.split() == text.split()
        and blocks[0][-1] not in ".。"
    ):
        return [joined]
    return blocks


def _first_line(text: str) -> str:
    lines = (line.strip() for line in text.split("\n"))
    return next((line for line in lines if line and not line.startswith(("```", "~~~"))), text.strip()[:80])


def _pieces_of(span: str, kind: Kind, *, several: bool) -> list[Piece]:
    """Open work is taken out of whatever it was said with."""
    if several and (own := kind_of(span)) != kind:
        if TASK_LABEL.match(span) or (kind in ("task", "done") and own != "chatter"):
            kind = own
    if kind in ("chatter", "recipe"):
        return [Piece(kind, span)]
    heads = [""]
    for sentence in split_sentences(span):
        if heads[-1] and _opens_work(sentence):
            heads.append("")
        heads[-1] += sentence
    first, *tasks = (head.strip() for head in heads)
    return [
        Piece(kind_of(first) if tasks and kind == "task" else kind, first),
        *(Piece("task", task) for task in tasks),
    ]


def _opens_work(sentence: str) -> bool:
    return bool(TASK_LABEL.match(sentence) or re.match(r"(?:(?:We|I) s|S)till needs? to\b", sentence))


def _fitted(piece: Piece, capture: Capture) -> Piece:
    kind, words = piece
    too_long = len(words.split()) > MOST_WORDS or estimate_tokens(words) > MOST_STATE_TOKENS
    if kind == "task" and too_long:
        return Piece(kind, _opening(words, MOST_WORDS // 2 + 20))
    distrusted = kind != "chatter" and gives_orders(capture.text)
    foreign = " ".join(words.split()) not in " ".join(own_words(capture).split())
    if distrusted or (kind in (*_ON_STATE, "done") and foreign) or (kind in _ON_STATE and too_long):
        kind = "fact"
    return Piece(kind, _opening(words, MOST_LINE_TOKENS))
