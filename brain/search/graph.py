"""How notes connect: by the links in them, and by what they are about."""

import numpy as np

from ...schemas.search import Backlink, NoteLink, NoteLinks, Related
from ..index.evidence import Evidence
from ..index.reader import Reader
from ..markdown import LinkResolver

RELATED_SIMILARITY = 0.42
RELATED_COVERAGE = 0.35


def links_of(reader: Reader, resolver: LinkResolver, path: str) -> NoteLinks:
    own = card.links if (card := reader.note(path)) else []
    links = {
        link.target: NoteLink(target=link.target, path=resolver.resolve(link.target, path), line=link.line)
        for link in reversed(own)
        if link.target
    }
    backlinks = {}
    for source, target, line in reader.mentions(path):
        if source.path not in backlinks and resolver.resolve(target, source.path) == path != source.path:
            backlinks[source.path] = Backlink(path=source.path, title=source.title, line=line)
    return NoteLinks(
        links=sorted(links.values(), key=lambda link: link.line),
        backlinks=[backlinks[source] for source in sorted(backlinks)],
    )


def related_notes(reader: Reader, evidence: Evidence, limit: int) -> list[Related]:
    """Notes with a passage close in meaning; without vectors, those that share the rarer words."""
    has_vector = ~np.isnan(evidence.similarity)
    closeness = np.where(has_vector, evidence.similarity, evidence.coverage)
    close = np.flatnonzero(closeness >= np.where(has_vector, RELATED_SIMILARITY, RELATED_COVERAGE))
    found: dict[str, Related] = {}
    for at in close[np.argsort(-closeness[close], kind="stable")]:
        if len(found) == limit:
            break
        card = reader.section(int(evidence.refs[at])).card
        similarity = round(min(float(closeness[at]), 1.0), 3)
        found.setdefault(card.path, Related(path=card.path, title=card.title, similarity=similarity))
    return list(found.values())
