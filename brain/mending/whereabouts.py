"""Where captures are now, and what became of a page that is gone."""

from collections.abc import Iterable, Iterator, Sequence

from ...schemas.mending import Fate, FiledLine, Standing, Whereabouts
from ..index.reader import Reader, Section
from ..pages.facts import block_citations
from ..search import open_index
from ..text.encoding import plain_text
from ..vault import Vault, mended
from ..vault.captures import inbox, ledger, stream
from ..vault.captures.inbox import Waiting
from ..vault.changes import blobs
from ..vault.changes.history import removal_of, summarise
from ..vault.questions import open_questions, parse_question
from ..vault.scope import Scope

RENAMED, MERGED = "Rename {} to ", "Merge {} into "
"""How the reason of each change starts. The other note's path follows."""
_HOLDERS = ("note", "memory", "state", "agent", "archive")


def whereabouts(vault: Vault, ids: Sequence[str], agent: str | None = None) -> list[Whereabouts]:
    """Where each capture is now. Lines on pages that the agent may not read are left out."""
    filed, pages, records = ledger.look_up(vault.store, ids), stream.Pages(vault), mended.withdrawn(vault)
    unfiled = waiting_among(vault, [name for name in ids if name not in filed])
    asked = {name: path for path, question in open_questions(vault).items() for name in question.captures}
    how = {item.capture: item.how for item in records}
    with open_index(vault).catalogue(Scope(agent)) as reader:
        chains = {name: [name, *corrections_of(records, name)] if name in how else [name] for name in ids}
        citing = {name: current_lines(reader, chain) for name, chain in chains.items()}
        replaced = {name for name in ids if not citing[name] and _filed_lines(reader, [name])}
    found = []
    for name in ids:
        waiting, lines = unfiled.get(name), citing[name]
        capture = waiting.capture if waiting else filed.get(name) and pages.capture(filed[name], name)
        if not capture:
            found.append(Whereabouts(id=name, standing="gone"))
            continue
        standing: Standing = "stream"
        if waiting or name in asked:
            standing = "waiting" if waiting else "review"
        elif how.get(name) == mended.CORRECTED:
            standing = "corrected"
        elif lines:
            standing = "provisional" if any("(provisional)" in line.text for line in lines) else "filed"
        elif name in how:
            standing = "dropped"
        elif name in replaced:
            standing = "replaced"
        found.append(
            Whereabouts(
                id=name,
                standing=standing,
                text=capture.text,
                path=waiting.path if waiting else filed[name],
                lines=[FiledLine(path=line.path, line=line.lines[0], words=line.words) for line in lines],
                question=asked.get(name),
                correction=chains[name][-1] if chains[name][1:] else None,
            )
        )
    return found


def fate(vault: Vault, reference: str, agent: str | None = None) -> Fate | None:
    """What became of a page.

    `reference` is a path, or a question's id. None if no change removed it, or it is there again.
    """
    if (removal := removal_of(vault, reference)) is None:
        return None
    entry, step = removal
    if not vault.layout.readable_by(agent, step.path) or vault.store.stat(step.path):
        return None
    text, reason = plain_text(blobs.load(vault.store, step.before or "") or b""), entry.change.reason
    question = parse_question(text)
    ids = question.captures if question else [cited.id for cited in block_citations(text) if cited.day]
    starts = (start.format(step.path) for start in (RENAMED, MERGED))
    return Fate(
        path=step.path,
        change=summarise(vault, entry, agent=agent),
        successor=next((reason.removeprefix(start) for start in starts if reason.startswith(start)), None),
        answer=question.answer.label if question and question.answer else None,
        captures=whereabouts(vault, list(dict.fromkeys(ids)), agent),
    )


def current_lines(reader: Reader, ids: Iterable[str]) -> list[Section]:
    """The filed lines that cite any of the captures, and are not struck out."""
    return [line for line in _filed_lines(reader, ids) if line.passage.likely or not line.passage.replaced_by]


def _filed_lines(reader: Reader, ids: Iterable[str]) -> list[Section]:
    citing = {section.ref: section for name in ids for section in reader.citing(name)}
    return [section for section in citing.values() if section.card.kind in _HOLDERS]


def corrections_of(records: Sequence[mended.Mended], capture: str) -> Iterator[str]:
    """Its corrections and theirs, oldest first."""
    chain = {capture}
    for item in records:
        if item.capture in chain and item.correction:
            chain.add(item.correction)
            yield item.correction


def waiting_among(vault: Vault, ids: Sequence[str]) -> dict[str, Waiting]:
    """Those that are in the inbox. All of it is read only for a file that is not named after its id."""
    named = (vault.store.stat(f"{vault.layout.inbox}/{name}.md") for name in ids)
    found = {item.capture.id: item for item in inbox.waiting(vault, filter(None, named))}
    if missing := set(ids) - found.keys():
        found |= {item.capture.id: item for item in inbox.each_waiting(vault) if item.capture.id in missing}
    return found
