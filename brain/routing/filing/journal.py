"""Journals: one line for each run, with its decision, its number and its blocker."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import islice

from ....schemas import plan
from ....schemas.capture import Capture
from ....schemas.routing import JournalEntry
from ...markdown import append, bare_lines
from ...pages.cited import as_text, with_lines
from ...pages.conversation_title import title_of
from ...pages.editor import PageEditor
from ...text.dates import parse_day
from ...text.tokens import clip
from ...vault import Vault
from ...vault.captures import stream
from ...vault.captures.exchange import is_exchange, parse_exchange
from ...vault.captures.intake import PERSON
from ..records import Settled

_ENTRY = re.compile(r"- (\d{4}-\d\d-\d\d) · (.*?) · (.*)")
_CITED = re.compile(r" \(\[\[[^\[\]]+\]\]\)")
_NOTHING = "Nothing to keep"
_POINT_TOKENS = 30
_POINTS = 3
_NO_RUN = "day"


def write_journals(editor: PageEditor, captures: Mapping[str, Capture], settled: Settled) -> None:
    """Give each run its line, or extend the line of one that went on. Repeating this adds nothing."""
    runs: dict[tuple[str, str], list[Capture]] = {}
    made: dict[str, list[plan.Action]] = {}
    for change in (change for unit in settled.accepted for change in unit.changes if change.sources):
        made.setdefault(change.sources[-1].id, []).append(change)
    decisions = {note.path for note in settled.notes if note.type == "decision"}
    for filing in settled.filings:
        capture = captures.get(filing.result.id)
        if capture and filing.result.outcome != "waiting" and (capture.run or capture.agent != PERSON):
            page = editor.layout.agent_page(capture.agent, f"Journal/{capture.occurred:%Y-%m}")
            runs.setdefault((page, capture.run or str(capture.occurred.date())), []).append(capture)
    for (page, _), items in runs.items():
        first = items[0]
        run = clip(as_text((first.run or _NO_RUN).replace("·", "-")), 20)
        points = [
            f"{as_text(words).rstrip('.')} ({stream.citation(editor.layout, capture)})"
            for capture, words in _points(items, made, decisions)
        ]
        _write(
            editor,
            page,
            first.occurred.date(),
            run,
            points or [f"{_NOTHING} ({stream.citation(editor.layout, first)})"],
        )


def entries(vault: Vault, agent: str) -> Iterator[JournalEntry]:
    """An agent's entries, newest first, reading only as many months as the caller does."""
    folder = f"{vault.layout.agent_folder(agent)}/Journal"
    for name in reversed(vault.store.children(folder)):
        path, found = f"{folder}/{name}", []
        for number, line in enumerate(bare_lines(vault.text(path) or "") if name.endswith(".md") else (), 1):
            if (entry := _ENTRY.match(line)) and (day := parse_day(entry[1])):
                found.append(
                    JournalEntry(date=day, agent=agent, run=entry[2], text=entry[3], path=path, line=number)
                )
        yield from sorted(found, key=lambda entry: (entry.date, entry.line), reverse=True)


def latest(vault: Vault, agents: Sequence[str], limit: int, query: str | None = None) -> list[JournalEntry]:
    """An advisor's newest journal entries. `query` is matched literally, in any letter case."""

    def matches(entry: JournalEntry) -> bool:
        return not query or query.casefold() in f"{entry.date} {entry.run} {plain(entry)}".casefold()

    found = [entry for agent in agents for entry in islice(filter(matches, entries(vault, agent)), limit)]
    return sorted(found, key=lambda entry: entry.date, reverse=True)[:limit]


def plain(entry: JournalEntry) -> str:
    return _CITED.sub("", entry.text)


def _points(
    items: list[Capture], made: Mapping[str, list[plan.Action]], decisions: set[str]
) -> list[tuple[Capture, str]]:
    changes = [(capture, change) for capture in items for change in made.get(capture.id, ())]
    if given := [(capture, change.words) for capture, change in changes if isinstance(change, plan.Journal)]:
        return given[-_POINTS:]
    if talk := [capture for capture in items if is_exchange(capture)]:
        return [(talk[0], title_of([parse_exchange(capture.text) for capture in talk]))]
    said: dict[int, tuple[Capture, str]] = {}
    for capture, change in changes:
        if isinstance(change, plan.CloseTask):
            said[3] = (capture, capture.text)
        elif isinstance(change, plan.OpenTask) or (
            isinstance(change, plan.SetState) and change.page == "board"
        ):
            said[2] = (
                capture,
                f"Open: {change.words}" if isinstance(change, plan.OpenTask) else change.words,
            )
        elif isinstance(change, plan.Wording):
            decides = "decision" in (capture.type, getattr(change, "kind", None))
            decides = decides or getattr(change, "note", None) in decisions
            rank = 0 if decides else 1 if re.search(r"\d", change.words) else 4
            said[rank] = (capture, change.words)
    chosen = {said[rank][0].id: said[rank] for rank in sorted(said)[:_POINTS]}
    return [(capture, clip(words, _POINT_TOKENS)) for capture, words in chosen.values()]


def _write(editor: PageEditor, page: str, day: date, run: str, points: list[str]) -> None:
    text = editor.text(page) or f"# Journal {day:%Y-%m}\n"
    for number, line in enumerate(bare_lines(text) if f" · {run} · " in text else (), 1):
        if (entry := _ENTRY.match(line)) and entry[2] == run and (run != _NO_RUN or entry[1] == str(day)):
            old = "" if entry[3].startswith(_NOTHING) else entry[3]
            new = [p for p in points if not p.startswith(_NOTHING) and p.rpartition(" ([[")[2] not in old]
            if new := new[: max(0, 2 * _POINTS - len(_CITED.findall(old)))]:
                joined = "; ".join(filter(None, [old, *new]))
                editor.written[page] = with_lines(text, number, [f"- {entry[1]} · {run} · {joined}"])
            return
    if run != _NO_RUN or not points[0].startswith(_NOTHING):
        line = f"- {day} · {run} · {'; '.join(points)}"
        editor.written[page] = f"{text}{line}\n" if re.search(r"\)\n\Z", text[-3:]) else append(text, line)
