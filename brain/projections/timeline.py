"""What was said and done, in order: the stream and the inbox, for a period, a project or a subject."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from itertools import groupby

from rapidfuzz.distance import OSA

from ...schemas.agenda import Timeline, TimelineEntry
from ...schemas.capture import Capture
from ...schemas.errors import BadInput
from ..markdown import link_key, stem
from ..pages.cited import lines_of
from ..pages.conversation_title import title_of
from ..search import open_index
from ..text.terms import fold, is_unspaced
from ..text.tokens import clip
from ..vault import Vault, mended
from ..vault.captures import inbox, private, stream
from ..vault.captures.exchange import is_exchange, parse_exchange
from ..vault.scope import Scope

_ENTRY_TOKENS = 150
_SHORTEST_MISSPELLED = 5
Said = tuple[Capture, str]
"""A capture, and the file that holds it."""


def timeline(vault: Vault, scope: Scope, about: str | None = None) -> Timeline:
    """A conversation is one entry for each day, unless a subject is asked for."""
    if scope.since and scope.until and scope.since > scope.until:
        raise BadInput(f"`since` ({scope.since}) is after `until` ({scope.until}). Swap them.")
    wrong = {item.capture for item in mended.withdrawn(vault) if not item.quote}
    said = {
        capture.id: (capture, path)
        for capture, path in _said(vault, scope)
        if _is_within(capture, scope) and capture.id not in wrong
    }
    closed = _closed_tasks(vault)
    if about is not None:
        is_named, filed = _subject(vault, scope, about)
        said = {
            name: (capture, path)
            for name, (capture, path) in said.items()
            if name in filed or any(map(is_named, (capture.text, *closed.get(name, ()))))
        }

    def occasion(pair: Said) -> tuple[date, str]:
        return pair[0].occurred.date(), (about is None and pair[0].conversation) or pair[0].id

    in_order = sorted(said.values(), key=lambda pair: (pair[0].occurred, pair[0].captured))
    groups = [list(group) for _, group in groupby(sorted(in_order, key=occasion), occasion)]
    groups.sort(key=lambda group: (group[0][0].occurred, group[0][0].captured))
    return Timeline(entries=[_entry(group, closed) for group in groups])


def _entry(group: list[Said], closed: dict[str, list[str]]) -> TimelineEntry:
    first, path = group[0]
    text = first.text
    if is_exchange(first):
        text = f"Conversation: {title_of([parse_exchange(capture.text) for capture, _ in group])}"
    return TimelineEntry(
        at=first.occurred.isoformat(),
        text=clip(text, _ENTRY_TOKENS),
        id=first.id,
        path=path,
        project=first.project,
        closed=[task for capture, _ in group for task in closed.get(capture.id, ())],
    )


def _said(vault: Vault, scope: Scope) -> Iterator[Said]:
    unfiled = [*inbox.in_outbox(vault), *inbox.waiting(vault), *private.captures_of(vault, scope.agent)]
    yield from ((item.capture, item.path) for item in unfiled)
    for page in stream.pages(vault):
        if (day := stream.day_of(page)) is None or (scope.since or day) <= day <= (scope.until or day):
            yield from ((entry.capture, page) for entry in stream.read_page(vault, page))


def _is_within(capture: Capture, scope: Scope) -> bool:
    day = capture.occurred.date()
    is_here = scope.project is None or (capture.project or "").casefold() == scope.project.casefold()
    return is_here and (scope.since or day) <= day <= (scope.until or day)


def _closed_tasks(vault: Vault) -> dict[str, list[str]]:
    """By the capture that closed them."""
    closed: dict[str, list[str]] = {}
    for entry in vault.store.walk(vault.layout.archive):
        for line in (
            lines_of(entry.path, vault.text(entry.path)) if stem(entry.path).startswith("Done ") else ()
        ):
            if line.fact.done and line.cited:
                closed.setdefault(line.cited[-1], []).append(line.fact.words)
    return closed


def _subject(vault: Vault, scope: Scope, about: str) -> tuple[Callable[[str], bool], set[str]]:
    """A test for any of its names, and the captures that were filed in its note or link to that."""
    if not (wanted := about.strip().strip("[]").removesuffix(".md")):
        raise BadInput("The subject is empty. Name a person or a thing, or leave it out.")
    names, filed = {wanted}, set[str]()
    with open_index(vault).catalogue(Scope(scope.agent, kinds=("note", "source"))) as reader:
        for card in reader.notes():
            own = {card.title, stem(card.path), *card.aliases}
            if link_key(wanted) in map(link_key, (*own, card.path.removesuffix(".md"))):
                names |= own
                filed.update(name for section in reader.sections([card.path]) for name in section.passage.ids)
                for source, _, number in reader.mentions(card.path):
                    linking = (item for item in reader.sections([source.path]) if item.lines[0] == number)
                    filed.update(name for section in linking for name in section.passage.ids)
    spellings = {fold(name).casefold() for name in names if name}
    exact = re.compile(
        "|".join(
            re.escape(name) if is_unspaced(name) else rf"(?<!\w){re.escape(name)}s?(?![a-z])"
            for name in spellings
        )
    )
    single = [name for name in spellings if len(name) >= _SHORTEST_MISSPELLED and name.isalpha()]

    def is_named(text: str) -> bool:
        plain = fold(text).casefold()
        words = set(re.findall(r"[^\W\d]+", plain[:2000])) if single else ()
        return bool(exact.search(plain)) or any(_is_slip(word, name) for word in words for name in single)

    return is_named, filed


def _is_slip(word: str, name: str) -> bool:
    """Two letters are swapped. Any other difference may be somebody else: Maria, Marta."""
    return len(word) == len(name) and sorted(word) == sorted(name) and OSA.distance(word, name) == 1
