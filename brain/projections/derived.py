"""Whether a derived line still follows from the section that it names."""

import re
from typing import Literal, NamedTuple

from ...schemas.errors import BadInput, NotFound
from ..base.ids import short_id
from ..markdown import Note, bare_lines, section
from ..pages.facts import parse_fact
from ..text.claims import changes_value
from ..text.comments import without_comments
from ..text.numbers import numbers
from ..text.overlap import overlap
from ..text.sentences import sentences

_SUPPORTS = 0.5


class Basis(NamedTuple):
    """Hashes of a section, and of those of its sentences that a line rests on."""

    section: str
    support: list[str]


class Verdict(NamedTuple):
    state: Literal["unchanged", "holds", "stale"]
    basis: Basis


def statements_in(note: Note, part: str) -> list[str] | None:
    """The sentences in force under a heading or in a block. None if there is no such part."""
    if part.startswith("^"):
        if (lines := note.block_ids.get(part[1:])) is None:
            return None
        text = "\n".join(note.lines[lines[0] - 1 : lines[1]])
    else:
        try:
            text = section(note.text, part) if part else note.body
        except NotFound:
            return None
        except BadInput:  # Several headings have that name.
            text = note.body
    kept = []
    for line in bare_lines(text):
        if (fact := parse_fact(line)) is None:
            plain = re.sub(r"~~.*?~~| \^[\w-]+$", "", without_comments(line))
            kept.append(re.sub(r"^\s*(?:[-*+>]|\d+[.)]|#+)\s+", "\n", plain) if plain.strip() else "\n")
        elif not fact.replaced_by and "stale" not in fact.marks:
            kept.append(f"\n{fact.words}\n")
    return [" ".join(sentence.split()) for sentence in sentences(" ".join(kept)) if sentence.strip()]


def judge(words: str, statements: list[str] | None, before: Basis | None) -> Verdict:
    """Decide whether a derived line still holds.

    With no `before`, the line is seen for the first time, and is doubted only where it plainly disagrees.
    """
    if statements is None:
        gone = Basis("", before.support if before else [])
        return Verdict("unchanged" if before == gone else "stale", gone)
    now = _basis(words, statements)
    if before and before.section == now.section:
        return Verdict("unchanged", before)
    whole = " ".join(statements)
    if re.search(rf"{re.escape(words.rstrip('.'))}(?!\w|[.,]\d)", whole):
        return Verdict("holds", now)
    if before and before.support and set(before.support) <= set(map(short_id, statements)):
        return Verdict("holds", Basis(now.section, before.support))
    if before is None and not (
        numbers(words) - numbers(whole) and any(changes_value(words, s) for s in statements)
    ):
        return Verdict("unchanged", now)
    return Verdict("stale", Basis(now.section, before.support if before else []))


def _basis(words: str, statements: list[str]) -> Basis:
    """Where a line has a number that its closest sentences lack, it rests on the whole section."""
    close = sorted(((overlap(words, s), s) for s in statements), key=lambda pair: -pair[0])[:3]
    support = [statement for share, statement in close if share >= _SUPPORTS]
    complete = numbers(words) <= numbers(" ".join(support))
    return Basis(short_id(*statements), list(map(short_id, support)) if complete else [])
