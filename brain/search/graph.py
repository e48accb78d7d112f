"""How notes connect: by the links in them, and by what they are about."""

import numpy as np

from ...schemas.search import Backlink, NoteLink, NoteLinks, Related
from ..index.evidence import Evidence
from ..index.reader import Reader
from ..markdown import LinkResolver
from ..pages.facts import block_citations, parse_fact

RELATED_SIMILARITY = 0.42
RELATED_COVERAGE = 0.35


def links_of(reader: Reader, resolver: LinkResolver, path: str) -> NoteLinks:
    own = card.links if (card := reader.note(path)) else []
    links = {
        link.target: NoteLink(target=link.target, path=resolver.resolve(link.target, path), line=link.line)
        for link in reversed(own)
        if link.target
    }
    backlinks, linking = dict[str, Backlink](), set[tuple[str, int]]()
    for source, target, line in reader.mentions(path):
        if resolver.resolve(target, source.path) == path != source.path:
            backlinks.setdefault(source.path, Backlink(path=source.path, title=source.title, line=line))
            linking.update([(source.path, line)] if source.kind in ("note", "memory", "state") else [])
    # The lines that cite a page of the stream are no remarks about it.
    for section in (
        reader.sections({name for name, _ in linking}) if card and card.kind in ("note", "source") else ()
    ):
        fact = parse_fact(section.text) if (section.path, section.lines[0]) in linking else None
        if fact and not fact.replaced_by and (day := block_citations(fact.citations[-1])):
            backlinks[section.path].remarks.append(f"{day[0].day}: {fact.words}")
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
