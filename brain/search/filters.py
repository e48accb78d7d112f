"""Which rows a search may return."""

from datetime import date, datetime

import numpy as np

from ...schemas.errors import BadInput
from ...schemas.search import Filters
from ..index.corpus import Corpus
from ..index.facets import FIGURE, UNLISTED, Facet, facet
from ..markdown import link_key
from ..vault.vault import Vault

KINDS = (
    "note", "inbox", "stream", "memory", "state", "agent", "review", "source", "archive",
    "home", "map", "report", "template", "conventions",
)  # fmt: skip
_OF_CAPTURES: tuple[Facet, ...] = ("type", "tag", "by", "project")


def check_filters(filters: Filters) -> None:
    if unknown := [kind for kind in filters.kind if kind.lower() not in KINDS]:
        raise BadInput(f"There is no kind {unknown[0]!r}. Choose from {', '.join(KINDS)}.")
    if filters.since and filters.until and filters.since > filters.until:
        raise BadInput(f"`since` ({filters.since}) is after `until` ({filters.until}). Swap them.")


def readable(corpus: Corpus, vault: Vault, agent: str | None) -> np.ndarray:
    """The live rows that this caller may see at all."""
    if not agent:
        return corpus.alive
    return corpus.derived(
        ("readable", agent),
        lambda: corpus.mask_of_notes(lambda card: vault.layout.readable_by(agent, card.path)),
    )


def select(corpus: Corpus, vault: Vault, filters: Filters, agent: str | None, figures: bool) -> np.ndarray:
    def compute() -> np.ndarray:
        mask = readable(corpus, vault, agent) & _dated(corpus, vault, filters)
        if not filters.kind and not filters.folder:
            mask &= ~corpus.mask_of([UNLISTED])
        if figures:
            mask &= corpus.mask_of([FIGURE])
        for name in ("kind", "domain", *_OF_CAPTURES):
            if values := getattr(filters, name):
                mask &= corpus.mask_of(facet(name, value.strip().lstrip("#")) for value in values)
        if filters.folder:
            folders = tuple(link_key(folder).strip("/") + "/" for folder in filters.folder)
            mask &= corpus.mask_of_notes(lambda card: f"{link_key(card.path)}/".startswith(folders))
        return mask

    return corpus.derived(("selected", filters.model_dump_json(), agent, figures), compute)


def _dated(corpus: Corpus, vault: Vault, filters: Filters) -> np.ndarray:
    """For `since` and `until`, an undated note has the day of its last edit. `as_of` lets it through."""
    first, last = filters.since or date.min, filters.until or date.max
    mask = corpus.day <= (filters.as_of or date.max).toordinal()
    if filters.since or filters.until:
        edited = corpus.mask_of_notes(
            lambda card: first <= datetime.fromtimestamp(card.modified, vault.zone).date() <= last
        )
        within = (corpus.day >= first.toordinal()) & (corpus.day <= last.toordinal())
        mask &= np.where(corpus.day > 0, within, edited)
    return mask
