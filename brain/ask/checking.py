"""A model drafts the answer; this decides which of its sentences the vault supports."""

from collections.abc import Sequence

from ...schemas.answers import Evidence, Quotation
from ...schemas.search import Hit
from ..markdown import stem, wikilink
from ..pages.source_links import source_link, source_name
from ..search import open_index
from ..text.numbers import numbers
from ..text.quotes import is_evidence
from ..vault import Vault
from ..vault.captures import inbox, stream


def quotation(vault: Vault, hit: Hit, quote: str) -> Quotation:
    return Quotation(
        path=hit.path,
        heading=hit.heading,
        quote=quote,
        link=link_to(vault, hit),
        date=hit.date,
        replaced_by=hit.replaced_by,
        page=hit.page,
    )


def link_to(vault: Vault, hit: Hit) -> str:
    """The link that cites a hit. A capture in the inbox is cited where the night will put it."""
    if hit.kind == "source":
        for card in open_index(vault).notes(paths=[hit.path]):
            return source_link(hit.path, source_name(card.title, card.values), hit.heading, hit.page)
    if hit.kind == "inbox" and (entry := vault.store.stat(hit.path)):
        for waiting in inbox.waiting(vault, [entry]):
            return stream.citation(vault.layout, waiting.capture)
    block = f"^{hit.id}" if hit.kind == "stream" and hit.id else None
    return wikilink(hit.path, stem(hit.path), block or hit.heading.removeprefix(f"{hit.title}#") or None)


def is_grounded(text: str, evidence: Sequence[Evidence], passages: Sequence[Hit]) -> bool:
    """Whether each quote is really in its passage, and `text` adds no number to those passages."""
    if not evidence or not all(1 <= item.passage <= len(passages) for item in evidence):
        return False
    hits = [passages[item.passage - 1] for item in evidence]
    known = " ".join(f"{hit.text} {hit.title} {hit.heading} {hit.date}" for hit in hits)
    real = all(is_evidence(item.quote, hit.text) for item, hit in zip(evidence, hits, strict=True))
    return real and numbers(text) <= numbers(known)
