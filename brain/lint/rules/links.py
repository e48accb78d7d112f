"""Links that lead nowhere."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from urllib.parse import unquote

from ....schemas.errors import NightclerkError
from ...markdown import (
    Link,
    Note,
    can_link,
    link_key,
    matching_headings,
    parse_text,
    set_property,
    stem,
    wikilink,
)
from ...pages.sleeping_note import ORIGINAL
from ...sleep.merging import with_links_moved
from ...vault.changes.draft import Draft
from ...vault.layout import is_markdown
from ..note_set import Found, NoteSet, Repair, found

_OFTEN = 3
_PLACEHOLDER = re.compile(r"\{\{|<%|\$\{|\$[A-Z_]{4}")
_DEFINITION = re.compile(r"(?m)^ {0,3}\[([^\[\]\n]+)\]: +<?([^\s>]+)")
_ATTACHMENT = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,6}$")


def check_links(note_set: NoteSet) -> Iterator[Found]:
    wanted: defaultdict[str, dict[str, Link]] = defaultdict(dict)
    repairs = _LinkRepairs(note_set)
    for note in note_set.notes.values():
        for link, cites in _own_links(note_set, note):
            if target := note_set.resolver.resolve(link.target, note.path):
                yield from _check_part(note_set, note, link, target, cites)
            elif not repairs.works_elsewhere(note, link):
                advice, repair = repairs.mend(note, link)
                yield found(
                    "broken-link",
                    note.path,
                    link.line,
                    f"{_shown(link)} leads nowhere. {advice}",
                    link.target.removesuffix(".md"),
                    repair=repair,
                )
                if (
                    link.wiki
                    and not link.embed
                    and not cites
                    and not repair
                    and not _ATTACHMENT.search(link.target)
                ):
                    wanted[link_key(link.target)].setdefault(note.path, link)
    for sources in wanted.values():
        if len(sources) >= _OFTEN:
            path, link = next(iter(sources.items()))
            message = f"{len(sources)} notes link to “{link.target}”, which has no page. Consider writing it."
            yield found("missing-page", path, link.line, message, link.target)


def _own_links(note_set: NoteSet, note: Note) -> Iterator[tuple[Link, bool]]:
    """The links that the page itself makes, and whether each is a citation. Quoted words make none."""
    kind = note_set.kind(note.path)
    if kind in ("stream", "archive", "review", "template") or note_set.layout.is_generated(note.path):
        return
    facts = {line.number: line.fact for line in note_set.facts(note)} if note_set.is_managed(note) else {}
    for link in note.links:
        fact = facts.get(link.line)
        cites = fact is not None and link.raw in (*fact.citations, fact.replaced_by)
        verbatim = (kind == "source" and note_set.is_ours(note)) or (
            kind == "agent" and note_set.is_history(note)
        )
        quoted = not link.property and (fact is not None or verbatim) and not cites
        computed = _PLACEHOLDER.search(link.raw)
        if not computed and not (quoted and not (link.part or "").startswith("^")):
            yield link, cites


def _check_part(note_set: NoteSet, note: Note, link: Link, path: str, cites: bool) -> Iterator[Found]:
    target = note_set.note(path) if link.part and is_markdown(path) else None
    if not link.part or target is None or target.skipped or _has_part(target, link.part):
        return
    if note_set.is_asleep(target):
        advice = "It is asleep: `nightclerk wake` may bring the part back."
    else:
        advice = (
            "Check the line against its source, and cite it anew."
            if cites
            else "Point the link at one that it has."
        )
    what = "block" if link.part.startswith("^") else "heading"
    message = f"{'This note' if path == note.path else path} has no {what} “{link.part}”. {advice}"
    yield found(
        "source-moved" if cites else "broken-anchor",
        note.path,
        link.line,
        message,
        f"{link.target}#{link.part}",
    )


def _has_part(note: Note, part: str) -> bool:
    if part.startswith("^"):
        return part[1:] in note.block_ids or part[1:].lower() in map(str.lower, note.block_ids)
    if matching_headings(note.headings, part) or re.search(
        rf"""(?:id|name)=["']{re.escape(part)}["']|\{{#{re.escape(part)}}}""", note.text
    ):
        return True
    # Sites and editors each make their own slug of a heading, and number the repeats.
    slugs = {_letters(re.sub(r"\]\([^()]*\)", "", heading.text)) for heading in note.headings} | {"top"}
    return not slugs.isdisjoint({_letters(part), _letters(re.sub(r"-\d+$", "", part))})


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", link_key(text))


def _shown(link: Link) -> str:
    return f"[[{link.target}]]" if link.wiki else f"The link to {link.target}"


class _LinkRepairs:
    def __init__(self, note_set: NoteSet) -> None:
        self.note_set = note_set
        self.definitions: dict[str, dict[str, str]] = {}
        self.folders = {
            link_key(path[:at]) for path in note_set.files for at, mark in enumerate(path) if mark == "/"
        }
        self.aliases: defaultdict[str, set[str]] = defaultdict(set)
        for note in note_set.of_kind("note", "memory", "source"):
            for alias in note.aliases:
                self.aliases[link_key(alias)].add(note.path)

    def works_elsewhere(self, note: Note, link: Link) -> bool:
        """Other editors follow links that Obsidian does not: to folders, to dot files, and by definitions."""
        if self.note_set.behind_links.resolve(link.target, note.path):
            return True
        if link.wiki:
            if note.path not in self.definitions:
                self.definitions[note.path] = {
                    name.lower(): place for name, place in _DEFINITION.findall(note.text)
                }
            place = unquote(self.definitions[note.path].get(link.target.lower(), "")).partition("#")[0]
            return bool(place) and ("://" in place or bool(self.note_set.resolver.resolve(place, note.path)))
        path = posixpath.normpath(posixpath.join(posixpath.dirname(note.path), link.target)).lstrip("/")
        if path.startswith("..") or path == "." or link_key(path) in self.folders:
            return True  # What lies outside the vault is not ours to judge.
        try:
            return "/." in f"/{path}" and self.note_set.vault.store.stat(path) is not None
        except NightclerkError:
            return False

    def mend(self, note: Note, link: Link) -> tuple[str, Repair | None]:
        """What to do, and a repair if there is only one thing that the link can mean."""
        managed = self.note_set.is_managed(note)
        if link.property == ORIGINAL:
            return "The note cannot wake without it. Put the file back, or undo its removal.", None
        named = sorted(self.aliases.get(link_key(link.target), ()))
        moved = self.note_set.resolver.candidates(link.target.rpartition("/")[2], note.path)
        sure = named if len(named) == 1 else moved if managed and len(moved) == 1 and not named else []
        if sure and link.wiki and can_link(sure[0]):
            return f"Point it at {sure[0]}.", partial(_redirect, note.path, link.target, sure[0])
        if managed and link.property == "links" and link.raw == wikilink(link.target, stem(link.target)):
            return "Remove it.", partial(_unlink, note.path, link.raw)
        if near := named or moved:
            return f"Did you mean {' or '.join(near[:3])}?", None
        attached = bool(_ATTACHMENT.search(link.target)) and not is_markdown(link.target)
        missing = "Add the file" if attached else "Write the note"
        return f"{missing}, or correct the link.", None


def _redirect(path: str, broken: str, target: str, draft: Draft) -> None:
    """Every spelling of the link, since those on one line are one finding."""
    note = parse_text(path, draft.text(path) or "")
    if moved := {
        link: target for link in note.links if link.wiki and link_key(link.target) == link_key(broken)
    }:
        draft.write(path, with_links_moved(note, moved))


def _unlink(path: str, raw: str, draft: Draft) -> None:
    note = parse_text(path, draft.text(path) or "")
    if raw in note.values("links"):
        draft.write(
            path, set_property(note.text, "links", [link for link in note.values("links") if link != raw])
        )
