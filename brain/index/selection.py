"""Which rows a query may see: its `Scope`, and then what it asks for within that."""

from datetime import date, datetime

import numpy as np

from ..markdown import link_key
from ..vault import mended
from ..vault.layout import project_folder
from ..vault.scope import Scope
from ..vault.vault import Vault
from .columns import Wanted
from .corpus import Corpus
from .facets import CONFINED, FIGURE, FILTERED, FRAGMENT, OURS, RECORD, REWIND, UNLISTED, facet


def in_scope(corpus: Corpus, vault: Vault, scope: Scope) -> np.ndarray:
    def compute() -> np.ndarray:
        mask = corpus.alive & _dated(corpus, vault, scope.since, scope.until)
        if scope.agent:
            mask &= corpus.mask_of_notes(lambda card: vault.layout.readable_by(scope.agent, card.path))
        else:
            mask &= corpus.mask_of_notes(
                lambda card: card.kind != "agent" or not vault.layout.is_private(card.path)
            )
        if scope.kinds:
            mask &= corpus.mask_of(facet("kind", kind) for kind in scope.kinds)
        if scope.project is not None:
            mask &= _in_project(corpus, scope, scope.project)
        return mask

    return corpus.derived(("scope", scope), compute)


def select(corpus: Corpus, vault: Vault, scope: Scope, wanted: Wanted) -> np.ndarray:
    filters = wanted.filters

    def compute() -> np.ndarray:
        mask = in_scope(corpus, vault, scope) & _dated(corpus, vault, filters.since, filters.until)
        mask &= corpus.day <= (filters.as_of or date.max).toordinal()
        if not (filters.kind or filters.folder or scope.kinds):
            mask &= ~corpus.mask_of([UNLISTED])
        if wanted.figures:
            mask &= corpus.mask_of([FIGURE])
        if wanted.standing:
            mask &= ~corpus.mask_of([FRAGMENT, RECORD, UNLISTED, *_taken_back(corpus)])
        if not (filters.kind or filters.folder or filters.as_of):
            mask[_mended_rows(corpus, vault, dropped_too=wanted.standing)] = False
        if wanted.except_conversation:
            mask &= ~corpus.mask_of([facet("conversation", wanted.except_conversation)])
        if own := corpus.rows_of.get(wanted.except_path or ""):
            mask[own] = False
        for name in FILTERED:
            if values := getattr(filters, name):
                mask &= corpus.mask_of(facet(name, value.strip().lstrip("#")) for value in values)
        if filters.folder:
            folders = tuple(link_key(folder).strip("/") + "/" for folder in filters.folder)
            mask &= corpus.mask_of_notes(lambda card: f"{link_key(card.path)}/".startswith(folders))
        return mask

    return corpus.derived(("selected", scope, filters.model_dump_json(), wanted[1:]), compute)


def _in_project(corpus: Corpus, scope: Scope, project: str) -> np.ndarray:
    """A filed line goes where its captures may. The prose of a page of ours may sum up any of its lines."""
    own = corpus.mask_of([facet("within", project_folder(project))])
    mask = own | ~corpus.mask_of([CONFINED])
    said_here, said_elsewhere = np.zeros((2, len(corpus)), bool)
    for row, cited in corpus.citations.items():
        origins = [corpus.origins[name] for name in cited if name in corpus.origins]
        admitted = [item for item in origins if scope.admits(item.project, conversation=item.is_spoken)]
        said_here[row] = any(item.project for item in admitted)
        said_elsewhere[row] = len(admitted) < len(origins) and not said_here[row]
    mixed = np.isin(corpus.note, corpus.note[said_elsewhere & corpus.alive])
    return said_here | (mask & ~said_elsewhere & ~(mixed & corpus.prose & corpus.mask_of([OURS])))


def _taken_back(corpus: Corpus) -> list[str]:
    """The facets of every part of the exchanges that a later one names in `replaces`."""
    names = {corpus.passage(row).replaces or "" for row in corpus.rows_with(REWIND).tolist()}
    return [facet(relation, name) for name in names for relation in ("id", "continues")]


def _mended_rows(corpus: Corpus, vault: Vault, *, dropped_too: bool) -> list[int]:
    """The passages that hold words which a person has corrected, or dropped; and the page that lists them."""
    rows = list(corpus.rows_of.get(mended.page_of(vault.layout), ()))
    for item in mended.withdrawn(vault) if rows else ():
        if dropped_too or item.how == mended.CORRECTED:
            own = corpus.rows_with(facet("id", item.capture)).tolist()
            rows += [row for row in own if item.stands_in(corpus.passage(row).text)]
    return rows


def _dated(corpus: Corpus, vault: Vault, since: date | None, until: date | None) -> np.ndarray | bool:
    """An undated note has the day of its last edit."""
    if not (since or until):
        return True
    first, last = since or date.min, until or date.max
    edited = corpus.mask_of_notes(
        lambda card: first <= datetime.fromtimestamp(card.modified, vault.zone).date() <= last
    )
    within = (corpus.day >= first.toordinal()) & (corpus.day <= last.toordinal())
    return np.where(corpus.day > 0, within, edited)
