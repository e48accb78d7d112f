"""The packet that every model planner reads: some captures of one project, and the notes that they bear on."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ....schemas.capture import Capture
from ...base.ids import is_our_note
from ...markdown import link_key, safe_name, stem
from ...pages import notes, state
from ...pages.cited import CitedLine
from ...pages.editor import PageEditor
from ...pages.facts import block_citations
from ...search import open_index
from ...text.terms import content_words
from ...text.tokens import clip, estimate_tokens
from ...vault import Vault
from ...vault.captures import stream
from ...vault.captures.exchange import is_exchange, standing
from ...vault.layout import project_folder
from ...vault.scope import Scope
from ..checks.evidence import is_talk, project_of
from ..inputs import precedents
from ..inputs.planner_input import Neighbour, PlannerInput
from ..records import Refused
from .shown import shown

PACKET_TOKENS = 40_000
"""For a planner whose size is not known."""
_INSTRUCTION_TOKENS = 3200
_NOTES_READ = 80
_CARRIED = 2
_RELATED = 0.25
_STATE_LINES = 60


class Prompt(NamedTuple):
    system: str
    content: str


class _Card(NamedTuple):
    path: str
    type: str
    about: str


def room_for_captures(packet_tokens: int) -> int:
    """The tokens that a packet's captures may take. The rest is for instructions, state pages and notes."""
    return max(500, (packet_tokens - _INSTRUCTION_TOKENS) * 4 // 5)


def instructions(name: str) -> str:
    return Path(__file__).with_name(f"{name}.md").read_text("utf-8")


@dataclass
class Packet:
    vault: Vault
    day: PlannerInput
    editor: PageEditor
    name: str
    tokens: int = PACKET_TOKENS
    agent: str | None = None
    """Who reads it, if not the night or the person."""
    refused: Sequence[Refused] = ()
    refiling: bool = False

    def prompt(self) -> Prompt:
        threshold = f"{self.vault.settings.routing.threshold:g}"
        system = instructions("plan").replace("{threshold}", threshold)
        system += f"\n{instructions('refile')}" if self.refiling else ""
        parts = [self._head(), self._state(), self._notes(), self._precedents(), self._said, self._refusals()]
        return Prompt(system, "\n\n".join(filter(None, parts)))

    @cached_property
    def _project(self) -> str | None:
        return next(filter(None, map(project_of, self.day.captures)), None)

    @cached_property
    def _words(self) -> set[str]:
        return set(content_words(self._said.replace("\\n", " ")))

    @cached_property
    def _carried(self) -> dict[str, list[Capture]]:
        """For each conversation that began before this packet, its earlier exchanges."""
        own, firsts = {capture.id for capture in self.day.captures}, dict[str, Capture]()
        for capture in filter(is_exchange, self.day.captures):
            firsts.setdefault(capture.conversation or "", capture)
        layout = self.vault.layout
        pages = {stream.page_of(layout, capture) for capture in firsts.values()}
        began = filter(None, (stream.day_of(f"{(capture.run or '')[:10]}.md") for capture in firsts.values()))
        found: dict[str, list[Capture]] = {}
        for page in sorted(pages | set(map(layout.stream_page, began))):
            for item in (entry.capture for entry in stream.read_page(self.vault, page)):
                first = firsts.get(item.conversation or "")
                if first and item.id not in own and item.occurred <= first.occurred:
                    found.setdefault(item.conversation or "", []).append(item)
        return {name: sorted(items, key=lambda item: item.occurred) for name, items in found.items()}

    @cached_property
    def _said(self) -> str:
        lines = []
        for name, run in groupby(standing(self.day.captures), lambda capture: capture.conversation):
            captures = list(run)
            if name is None:
                lines += ["", "## Captures"]
            else:
                lines += ["", f"## Conversation of {captures[0].occurred:%Y-%m-%d %H:%M}"]
                if earlier := self._carried.get(name):
                    lines += [
                        "Its last exchanges so far, already filed:",
                        *map(shown, earlier[-_CARRIED:]),
                        "New:",
                    ]
            lines += map(shown, captures)
        return "\n".join(["# What was said, in order", *lines])

    def _head(self) -> str:
        lines = [f"# Packet {self.name}", ""]
        folder = "<domain>"
        if self._project:
            wanted = safe_name(self._project)
            folder = next((name for name in self.day.domains if link_key(name) == link_key(wanted)), wanted)
            lines.append(f"Project: {json.dumps(self._project, ensure_ascii=False)}")
        elif self.day.domains:
            lines.append(f"Domains: {clip(', '.join(sorted(self.day.domains)), 600)}")
        return "\n".join([*lines, f"A new note's path: {self.vault.layout.notes}/{folder}/<Title>.md"])

    def _state(self) -> str:
        layout, lines = self.vault.layout, ["# State"]
        for path, filed in self.day.state.items():
            is_here = self._project or not layout.project_folder_of(path)
            is_own = layout.project_folder_of(path) and "/More/" not in path
            if is_here and layout.readable_by(self.agent, path) and (filed or is_own):
                room = (
                    ""
                    if state.is_worklist(layout, path)
                    else f" (room for {max(0, self.day.room[path])} tokens)"
                )
                own = [line for line in filed if not self._is_of_another_project(line)]
                lines += [f"{path}{room}", *map(self._line, own[-_STATE_LINES:])]
        return "\n".join(lines) if lines[1:] else ""

    def _is_of_another_project(self, line: CitedLine) -> bool:
        """On a board and on the page of projects, a project's line has its name for a subject."""
        if Scope(project=self._project).admits(line.subject) or stem(line.path) not in ("Projects", "Board"):
            return False
        return stem(line.path) == "Projects" or project_folder(line.subject) in self.vault.projects()

    def _notes(self) -> str:
        """Every note that fits is named. Of ours, the lines most like what was said are shown."""
        share = self.tokens - _INSTRUCTION_TOKENS
        cards, room = list[_Card](), share // 20
        for card in self._cards():
            if (room := room - estimate_tokens(" ".join(card))) >= 0:
                cards.append(card)
        ours = [card.path for card in cards if card.type != "personal"][:_NOTES_READ]
        lines = {path: [line for line in self.editor.lines(path) if not line.is_struck] for path in ours}
        chosen, room = set[CitedLine](), share // 7
        for line in sorted(
            (line for filed in lines.values() for line in filed), key=self._bearing, reverse=True
        ):
            if (room := room - estimate_tokens(line.fact.words) - 3) >= 0:
                chosen.add(line)
        passages = {n.path: n.text for n in reversed(self._near) if n.similarity >= _RELATED}
        blocks = []
        for card in sorted(cards):
            filed = lines.get(card.path, [])
            block = [f"{card.path} ({card.type}) {card.about}"]
            for heading, run in groupby(
                (x for x in filed if x in chosen), lambda x: notes.heading_above(self.editor, x)
            ):
                block += [f"{heading}:"] * bool(heading) + [*map(self._line, run)]
            if hidden := sum(line not in chosen for line in filed):
                block.append(f"({hidden} more lines)")
            if not filed and card.path in passages:
                block.append(json.dumps(clip(passages[card.path], 120), ensure_ascii=False))
            blocks.append("\n".join(block))
        return "\n\n".join(["# Notes", *blocks]) if blocks else ""

    def _cards(self) -> list[_Card]:
        """The notes in scope, the likeliest to matter first."""
        editor, found = self.editor, dict[str, tuple[_Card, str | None]]()
        for card in open_index(self.vault).notes(Scope(self.agent, self._project, ("note", "memory"))):
            kind = (card.type or "note") if is_our_note(card.value("id")) else "personal"
            found[card.path] = (
                _Card(card.path, kind, clip(card.open_when or card.summary, 40)),
                card.value("project"),
            )
        for path in (
            path for path in editor.written if self.vault.layout.kind_of(path) in ("note", "memory")
        ):
            card = _Card(path, editor.value(path, "type") or "note", editor.value(path, "open_when") or "")
            found[path] = card, editor.value(path, "project")
        near = {item.path for item in self._near} | {
            x.path for lines in self.day.replaced.values() for x in lines
        }
        only_talk = all(map(is_talk, self.day.captures))

        def ranked() -> Iterator[tuple[float, _Card]]:
            for card, project in found.values():
                is_own = (project or "").casefold() == (self._project or "").casefold()
                if editor.written.get(card.path) != "" and (is_own or not project):
                    overlap = self._overlap(f"{card.path.rpartition('/')[2][:-3]} {card.about}")
                    if is_own or not only_talk or overlap >= 0.5:
                        # A conversation writes only into its project's notes.
                        theirs = card._replace(type="personal") if only_talk and not is_own else card
                        yield overlap + is_own + 2 * (card.path in near), theirs

        return [card for _, card in sorted(ranked(), key=lambda pair: (-pair[0], pair[1]))]

    @cached_property
    def _near(self) -> list[Neighbour]:
        found = (item for around in self.day.around.values() for item in around.neighbours)
        return sorted(found, key=lambda item: -item.similarity)

    @cached_property
    def _concluded(self) -> set[str]:
        """A line that cites one of these is what an earlier part of the talk came to."""
        earlier = (item.id for items in self._carried.values() for item in items)
        return {*earlier, *(name for c in self.day.captures for name in (c.id, c.replaces) if name)}

    @cached_property
    def _alike(self) -> dict[str, float]:
        return {item.line.handle: item.similarity for item in reversed(self._near) if item.line}

    def _bearing(self, line: CitedLine) -> float:
        own = not self._concluded.isdisjoint(line.cited)
        return 4 * own + 2 * self._alike.get(line.handle, 0) + self._overlap(line.fact.words)

    def _overlap(self, text: str) -> float:
        words = set(content_words(text))
        return len(words & self._words) / max(1, len(words))

    def _line(self, line: CitedLine) -> str:
        marks = [
            *([f"due {due}"] if (due := line.fact.due) else []),
            *line.fact.marks,
            *(["likely replaced"] if line.fact.replaced_by else []),
        ]
        days = [citation.day for citation in block_citations(" ".join(line.fact.citations)) if citation.day]
        if days and self.day.captures and max(days) > self.day.captures[0].occurred.date():
            marks.append(f"said {max(days)}")
        if (
            self.refiling
            and line.cited
            and {capture.id for capture in self.day.captures}.issuperset(line.cited)
        ):
            marks.append("to review")
        return f"[{line.handle}] {line.fact.words}{''.join(f' ({mark})' for mark in marks)}"

    def _precedents(self) -> str:
        cases = [] if all(map(is_talk, self.day.captures)) else precedents.recent(self.vault)
        lines = [
            f"- {json.dumps(clip(entry.capture.text, 30), ensure_ascii=False)} → {note or 'stream only'}"
            for entry, note in cases
            if entry.capture.project in (None, self._project)
        ]
        return "\n".join(["# How a person answered before", "", *lines[-15:]]) if lines else ""

    def _refusals(self) -> str:
        blocks = [
            "\n".join(filter(None, [item.given, *(f"- {why}" for why in item.reasons)]))
            for item in self.refused
        ]
        advice = (
            "The rest of the last plan is filed. Send these changes again, mended, or leave them out. "
            "There is no third try."
        )
        return "\n\n".join(["# Refused last time", advice, *blocks]) if blocks else ""
