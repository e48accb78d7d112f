"""Facts that stand twice, stand though replaced, or stand on nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...pages.cited import CitedLine
from ...pages.facts import block_citations
from ...sleep.passages import passages
from ...text.links import without_wikilinks
from ...text.near_duplicates import near_duplicates
from ...text.terms import content_words
from ...vault.captures import stream
from ..note_set import DATED, Found, NoteSet, found

_SAME_NOTE = 0.9
_LEAST_WORDS = 12
_DAYS_TO_CONFIRM = 30
_ATTRIBUTES = re.compile(
    r"(?i)\w (?:(?:has |have |had )?(?:decided|agreed|approved|signed off)|prefers|insists|wants us)\b"
    r"""|\b(?:said|says|wrote|told \w+)[:,]? ["“]|^(?:decision|decided|preference):"""
)
_SOURCE = re.compile(r"\[\[|\]\(|https?://")


def check_duplicate_facts(note_set: NoteSet) -> Iterator[Found]:
    """Find one fact in two notes.

    A line that cites the note which owns the fact is a reference, not a second owner.
    """
    owners: dict[tuple[str, ...], CitedLine] = {}
    for note in filter(note_set.is_ours, note_set.current()):
        for line in note_set.facts(note):
            first_hand = all("#^" in citation for citation in line.fact.citations)
            words = tuple(content_words(line.statement))
            if line.fact.replaced_by or not first_hand or len(words) < 3:
                continue
            said = (note.value("project") or "", *re.findall(r"\w+", line.statement.casefold()))
            if (owner := owners.setdefault(said, line)).path != note.path:
                message = f"{owner.path} states this too, at line {owner.number}. Keep one, and link to it."
                yield found("duplicate-fact", note.path, line.number, message, owner.path)


def check_duplicate_notes(note_set: NoteSet) -> Iterator[Found]:
    notes = [note for note in note_set.current() if note_set.kind(note.path) in ("note", "memory")]
    reported = set()
    for first, second, share in near_duplicates([note.body for note in notes], _SAME_NOTE, _LEAST_WORDS):
        if second not in reported:
            reported.add(second)
            message = f"It shares {share:.0%} of its wording with {notes[first].path}. Merge the two."
            yield found("duplicate-note", notes[second].path, 1, message, notes[first].path)


def check_superseded(note_set: NoteSet) -> Iterator[Found]:
    replaced = {
        entry.capture.replaces: stream.citation(note_set.layout, entry.capture)
        for page in note_set.of_kind("stream")
        if '"replaces"' in page.text
        for entry in stream.parse_page(page.path, page.text)
        if entry.capture.replaces
        and note_set.vault.store.stat(f"{note_set.layout.inbox}/{entry.capture.id}.md") is None
    }
    struck: defaultdict[str, list[CitedLine]] = defaultdict(list)
    for note in note_set.of_kind("note", "memory", "archive"):
        for line in (line for line in note_set.facts(note) if line.is_struck):
            struck[line.statement].append(line)
    for note in filter(note_set.is_managed, note_set.current()):
        for line in (line for line in note_set.facts(note) if not line.is_struck and line.cited):
            twins = (
                old.fact.replaced_by
                for old in struck.get(line.statement, ())
                if set(line.cited) <= set(old.cited)
            )
            successor = replaced.get(line.cited[0]) if all(name in replaced for name in line.cited) else None
            if successor := successor or next(twins, None):
                message = f"This was replaced by {successor}, and still reads as current. Strike it out or remove it."
                yield found("superseded", note.path, line.number, message, _target(successor))
            elif (likely := line.fact.replaced_by) and _days_since(note_set, likely) >= _DAYS_TO_CONFIRM:
                message = f"This was likely replaced by {likely}. Strike it out, or remove the mark."
                yield found("superseded", note.path, line.number, message, _target(likely), severity="notice")


def check_derived(note_set: NoteSet) -> Iterator[Found]:
    for note in filter(note_set.is_managed, note_set.current()):
        for line in note_set.facts(note):
            if "stale" in line.fact.marks and not line.is_struck:
                source = line.fact.citations[-1]
                message = f"Its source {source} has changed. Check the line against it, and remove “(stale)”."
                yield found("source-moved", note.path, line.number, message, _target(source))


def check_attributions(note_set: NoteSet) -> Iterator[Found]:
    for note in note_set.current():
        if note_set.is_managed(note) and not note_set.is_asleep(note):
            for line, passage in passages(note):
                if _ATTRIBUTES.search(passage) and not (_SOURCE.search(passage) and _is_dated(passage)):
                    message = (
                        "A decision, quote or preference needs its date and a link to its source. Add them."
                    )
                    yield found("unsourced-claim", note.path, line, message)


def _is_dated(passage: str) -> bool:
    """A link to a section is as good as a date: the page that it leads to has one."""
    return bool(DATED.search(passage) or without_wikilinks(passage, "#") != passage)


def _days_since(note_set: NoteSet, link: str) -> int:
    days = [citation.day for citation in block_citations(link) if citation.day]
    return (note_set.today - days[0]).days if days else 0


def _target(link: str) -> str:
    return link.strip("[]").partition("|")[0]
