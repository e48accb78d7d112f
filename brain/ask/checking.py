"""A model drafts the answer; this decides which of its sentences the vault supports."""

from collections.abc import Sequence

from ...schemas.answers import Quotation, Statement
from ...schemas.search import Hit
from ..markdown import stem, wikilink
from ..text.numbers import numbers

_SHORTEST_QUOTE = 8


def quotation(hit: Hit, quote: str) -> Quotation:
    block = f"^{hit.id}" if hit.kind == "stream" and hit.id else None
    link = wikilink(hit.path, stem(hit.path), block or hit.heading or None)
    return Quotation(
        path=hit.path, heading=hit.heading, quote=quote, link=link, date=hit.date, replaced_by=hit.replaced_by
    )


def supported(statements: Sequence[Statement], passages: Sequence[Hit]) -> list[tuple[str, Quotation]]:
    """The statements whose quote is really in their passage, and that add no number of their own."""
    kept = []
    for statement in statements:
        if not 1 <= statement.passage <= len(passages):
            continue
        hit, quote = passages[statement.passage - 1], _flat(statement.quote)
        real = len(quote) >= min(_SHORTEST_QUOTE, len(_flat(hit.text))) and quote in _flat(hit.text)
        if real and numbers(statement.text) <= numbers(f"{hit.text} {hit.title} {hit.heading} {hit.date}"):
            kept.append((_flat(statement.text), quotation(hit, quote)))
    return kept


def _flat(text: str) -> str:
    return " ".join(text.split())
