"""How notes connect: by the links in them, and by what they are about."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from ...schemas.search import Backlink, NoteLink, NoteLinks, Related
from ..index.corpus import Corpus
from ..index.note_metadata import NoteCard
from ..markdown import LinkResolver, link_key, stem
from ..pages.archive_names import live_path
from ..vault.layout import Layout
from .ranking import Evidence

RELATED_SIMILARITY = 0.42
RELATED_COVERAGE = 0.35


def links_of(corpus: Corpus, resolver: LinkResolver, path: str, may_read: Callable[[str], bool]) -> NoteLinks:
    own = corpus.cards[path].links if path in corpus.cards and may_read(path) else []
    links = {
        link.target: NoteLink(target=link.target, path=resolver.resolve(link.target, path), line=link.line)
        for link in reversed(own)
        if link.target
    }
    backlinks = {}
    for source, target, line in corpus.derived("links by name", lambda: _by_name(corpus)).get(
        _name(path), ()
    ):
        if (
            source != path
            and may_read(source)
            and source not in backlinks
            and resolver.resolve(target, source) == path
        ):
            backlinks[source] = Backlink(path=source, title=corpus.cards[source].title, line=line)
    return NoteLinks(
        links=sorted(links.values(), key=lambda link: link.line),
        backlinks=[backlinks[source] for source in sorted(backlinks)],
    )


def live_note(corpus: Corpus, layout: Layout, card: NoteCard) -> str | None:
    """The note that an archived original was summarised or merged into, wherever that has moved since."""
    if card.kind != "archive":
        return None

    def owners() -> dict[str, str]:
        return {
            _name(link.target): owner.path
            for owner in corpus.cards.values()
            for link in owner.links
            if link.property in ("sleep_original", "merged_from") and owner.kind != "archive"
        }

    found = corpus.derived("owners of originals", owners).get(_name(card.path)) or live_path(
        layout, card.path
    )
    return found if found in corpus.cards else None


def _by_name(corpus: Corpus) -> dict[str, list[tuple[str, str, int]]]:
    found = defaultdict(list)
    for card in corpus.cards.values():
        for link in card.links:
            found[_name(link.target)].append((card.path, link.target, link.line))
    return found


def _name(path: str) -> str:
    return link_key(stem(path))


def related_notes(corpus: Corpus, evidence: Evidence, limit: int) -> list[Related]:
    """Notes with a passage close in meaning; without vectors, those that share the rarer words."""
    has_vector = ~np.isnan(evidence.similarity)
    closeness = np.where(has_vector, evidence.similarity, evidence.coverage)
    close = np.flatnonzero(closeness >= np.where(has_vector, RELATED_SIMILARITY, RELATED_COVERAGE))
    found: dict[str, Related] = {}
    for at in close[np.argsort(-closeness[close], kind="stable")]:
        card = corpus.card_at(int(evidence.rows[at]))
        similarity = round(min(float(closeness[at]), 1.0), 3)
        found.setdefault(card.path, Related(path=card.path, title=card.title, similarity=similarity))
    return list(found.values())[:limit]
