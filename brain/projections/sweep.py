"""The sweep: when a section changes, whatever was derived from it is marked stale."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from ..base.ids import is_our_note, short_id
from ..base.progress import beat
from ..index.note_metadata import NoteCard
from ..markdown import LinkResolver, Note, parse_text
from ..pages import state
from ..pages.cited import CitedLine
from ..pages.editor import PageEditor, Refusal
from ..pages.waking import whole_text
from ..routing.filing.commit import commit_edit, editor_on
from ..search import open_index
from ..text.overlap import overlap
from ..vault import Vault
from ..vault.changes.draft import Draft
from ..vault.layout import internal
from ..vault.records import load_table, save_table
from ..vault.scope import Scope
from .derived import Basis, judge, statements_in

_SEEN = internal("routing", "derived.json")
_LONGEST_CHAIN = 6
_CITED_KINDS = ("note", "memory", "state", "agent", "source", "archive", "conventions", "template")


def sweep(vault: Vault) -> list[str]:
    """Mark and unmark derived lines, and those derived from them. Says "stale" or "updated" for each."""
    events = _mark_outdated_state(vault)
    for _ in range(_LONGEST_CHAIN):
        if not (changed := _sweep_once(vault)):
            break
        events += changed
    return events


def _sweep_once(vault: Vault) -> list[str]:
    """Only pages that have changed, or whose sources have, are read."""
    index, seen = open_index(vault), load_table(vault, _SEEN)
    cards = {card.path: card for card in index.notes(Scope(kinds=_CITED_KINDS))}
    resolver = cache(index.resolver)

    @cache
    def source(path: str) -> Note:
        return parse_text(path, whole_text(vault, path) or "")

    table: dict[str, Any] = {}
    events: list[str] = []
    for card in _deriving(vault, cards):
        targets = {link.target for link in card.links if link.part and not _is_stream(vault, link.target)}
        paths = sorted({card.path, *filter(None, (_resolve(t, card.path, cards, resolver) for t in targets))})
        versions = short_id(*(f"{path} {cards[path].version}" for path in paths))
        key = card.value("id") or card.path
        old = seen.get(key) or {}
        if old.get("versions") == versions:
            table[key] = old
            continue
        page = _Page(
            card.path, old.get("lines", {}), source, partial(_resolve, cards=cards, resolver=resolver)
        )
        if commit_edit(vault, "Bring derived lines up to date with their sources", page.edit):
            table[key], events = {"versions": versions, "lines": page.bases}, events + page.events
        elif old:
            table[key] = old
        beat()
    asleep = (card.value("id") or "" for card in cards.values() if "sleep_original" in card.properties)
    save_table(vault, _SEEN, {key: seen[key] for key in asleep if key in seen} | table)
    return events


class _Page:
    def __init__(
        self,
        path: str,
        before: dict[str, Any],
        source: Callable[[str], Note],
        resolve: Callable[[str, str], str | None],
    ) -> None:
        self.path, self.before, self.source, self.resolve = path, before, source, resolve
        self.bases: dict[str, Basis] = {}
        self.events: list[str] = []

    def edit(self, draft: Draft) -> PageEditor:
        editor, self.bases, self.events = editor_on(draft), {}, []
        for line in editor.lines(self.path):
            named = (link for link in line.fact.citations if not _is_stream(draft.vault, link[2:]))
            if not line.fact.replaced_by and (links := list(named)):
                self._judge(editor, line, links)
        if self.events:
            _hold_cap(editor, self.path)
        return editor

    def _judge(self, editor: PageEditor, line: CitedLine, links: list[str]) -> None:
        statements: list[str] | None = []
        for link in links:
            target, _, part = link[2:-2].partition("|")[0].rstrip("\\").partition("#")
            path = self.resolve(target, self.path)
            found = statements_in(self.source(path), part) if path else None
            statements = None if found is None or statements is None else statements + found
        known = self.before.get(short_id(line.statement, *links))
        verdict = judge(line.statement, statements, Basis(*known) if known else None)
        fact, marks = line.fact, tuple(mark for mark in line.fact.marks if mark != "stale")
        if verdict.state != "unchanged":
            fact = fact._replace(marks=(*marks, "stale") if verdict.state == "stale" else marks)
        self.bases[short_id(line.statement, *links)] = verdict.basis
        if fact != line.fact:
            editor.put(line, fact)
            self.events.append("stale" if verdict.state == "stale" else "updated")


def _mark_outdated_state(vault: Vault) -> list[str]:
    """A state line that repeats a note's fact goes stale when that fact is replaced."""
    index, events = open_index(vault), list[str]()
    with index.catalogue(Scope(kinds=("state", "agent"))) as reader:
        pages = [card.path for card in reader.notes() if state.is_state(vault.layout, card.path)]
        notes = reader.within(Scope(kinds=("note", "memory")))
        outdated = {
            (own.path, own.words)
            for own in reader.sections(pages)
            for other in (notes.citing(own.passage.ids[-1]) if own.passage.ids else ())
            if other.passage.replaced_by and overlap(own.words, other.words) >= 0.5
        }

    def edit(draft: Draft) -> PageEditor:
        editor = editor_on(draft)
        events.clear()
        for path, words in outdated:
            for line in editor.lines(path):
                if line.fact.words == words and "stale" not in line.fact.marks:
                    editor.put(line, line.fact._replace(marks=(*line.fact.marks, "stale")))
                    events.append("stale")
            _hold_cap(editor, path)
        return editor

    return (
        events if outdated and commit_edit(vault, "Mark state lines whose facts were replaced", edit) else []
    )


def _hold_cap(editor: PageEditor, path: str) -> None:
    """A true page slightly over its cap is better than a false one."""
    try:
        if state.is_state(editor.layout, path):
            state.hold_cap(editor, path)
    except Refusal:
        return


def _deriving(vault: Vault, cards: dict[str, NoteCard]) -> Iterator[NoteCard]:
    anyones = vault.settings.routing.edit_personal_notes
    for card in cards.values():
        if card.kind not in ("note", "memory", "state", "agent") or "sleep_original" in card.properties:
            continue
        if any(link.part and not _is_stream(vault, link.target) for link in card.links):
            ours = anyones or is_our_note(card.value("id"))
            if state.is_state(vault.layout, card.path) or (ours and card.kind in ("note", "memory")):
                yield card


def _is_stream(vault: Vault, target: str) -> bool:
    return target.startswith(f"{vault.layout.stream}/")


def _resolve(
    target: str, source: str, cards: dict[str, NoteCard], resolver: Callable[[], LinkResolver]
) -> str | None:
    path = f"{target}.md" if f"{target}.md" in cards else resolver().resolve(target, source)
    return path if path in cards else None
