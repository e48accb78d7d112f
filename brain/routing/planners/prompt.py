"""The brief that every model planner reads, whether it is Claude, a command or the user's own agent."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ....schemas.capture import Capture
from ....schemas.plan import Plan
from ...base.ids import is_our_note
from ...index.note_metadata import NoteCard
from ...pages.cited import Line
from ...pages.editor import Desk
from ...projections import maps
from ...search import open_index
from ...text.tokens import clip, estimate_tokens
from ...vault import Vault
from ..load_input import reading_desk
from ..planner_input import Day

CAPTURE_TOKENS = 1500
"""A longer capture is shown cut short, and can be embedded whole."""
_CATALOG_TOKENS = 3000
_RELATED_TOKENS = 6000
_NOTE_TOKENS = 700
_RELATED = 0.25
_RELATED_OURS = 0.12
"""Lower, because a line that is not shown cannot be replaced."""


class Brief(NamedTuple):
    """The most stable part comes first, for the cache."""

    instructions: str
    catalog: str
    day: str

    def whole(self) -> str:
        schema = json.dumps(plan_schema(), separators=(",", ":"))
        answer = f"# Your answer\n\nOne JSON object, and nothing else, in this schema:\n\n{schema}"
        return "\n\n".join([*self, answer]) + "\n"


def plan_schema() -> dict[str, Any]:
    return _untitled(Plan.model_json_schema())


def make_brief(vault: Vault, day: Day) -> Brief:
    prompt = Path(__file__).with_name("prompt.md").read_text("utf-8")
    threshold = f"{vault.settings.routing.threshold:g}"
    instructions = prompt.replace("{notes}", vault.layout.notes).replace("{threshold}", threshold)
    parts = [_state(day), _related(day, reading_desk(vault)), _precedents(day), _captures(day)]
    return Brief(instructions, _catalog(day, open_index(vault).notes()), "\n\n".join(filter(None, parts)))


def repair_request(proposal: Plan, problems: Mapping[str, str]) -> str:
    refused = "\n".join(f"- {name}: {why}" for name, why in problems.items())
    return (
        f"# Your first plan\n\n{proposal.model_dump_json(exclude_defaults=True)}\n\n# What was refused\n\n{refused}\n\n"
        "The rest stands. Return a plan for these captures only, with any notes that it creates."
    )


def _catalog(day: Day, cards: list[NoteCard]) -> str:
    notes = [card for card in cards if card.kind in ("note", "memory")]
    lines, room = [], _CATALOG_TOKENS
    for card in maps.newest(notes, _CATALOG_TOKENS // 10):
        kind = (card.type or "note") if is_our_note(card.value("id")) else "personal"
        line = f"- {card.path} ({kind}) {clip(card.open_when or card.summary, 25)}"
        if (room := room - estimate_tokens(line)) < 0:
            break
        lines.append(line)
    more = [f"({len(notes) - len(lines):,} older notes are not listed.)"] if len(lines) < len(notes) else []
    domains = clip(", ".join(sorted(day.domains)), 600) or "none yet"
    return "\n".join(["# Catalog", "", f"Domains: {domains}", *sorted(lines), *more])


def _state(day: Day) -> str:
    lines = ["# State"]
    for path, filed in day.state.items():
        if filed or "/More/" not in path:
            lines += ["", f"{path} (room for {max(0, day.room[path])} tokens)", *map(_line, filed[-60:])]
    return "\n".join(lines)


def _related(day: Day, desk: Desk) -> str:
    """Each capture's best neighbours come before any capture's lesser ones."""
    ranked = sorted(
        ((rank, near) for around in day.around.values() for rank, near in enumerate(around.neighbours)),
        key=lambda pair: (pair[0], -pair[1].similarity),
    )
    wanted: dict[str, list[str]] = {
        line.path: [line.handle] for lines in day.replaced.values() for line in lines
    }
    passages: dict[str, str] = {}
    for _, near in ranked:
        if near.similarity >= (_RELATED_OURS if near.line else _RELATED) and not (
            day.sections and day.layout.kind_of(near.path) == "source"
        ):
            wanted.setdefault(near.path, []).extend([near.line.handle] if near.line else [])
            passages.setdefault(near.path, near.text)
    blocks, room = [], _RELATED_TOKENS
    for path, handles in wanted.items():
        note = day.known_as(path)
        if path in day.state or note is None or day.layout.kind_of(path) not in ("note", "memory", "source"):
            continue
        editable = note.ours and day.layout.kind_of(path) != "source"
        filed = [line for line in desk.lines(path) if not line.is_struck] if editable else []
        if sum(estimate_tokens(line.fact.words) for line in filed) > _NOTE_TOKENS:
            filed = [line for line in filed if line.handle in handles]
        body = list(map(_line, filed)) or [json.dumps(clip(passages.get(path, ""), 120), ensure_ascii=False)]
        block = "\n".join([f"{path} ({note.type if note.ours else 'personal'})", *body])
        if (room := room - estimate_tokens(block)) < 0:
            break
        blocks.append(block)
    return "\n\n".join(["# Related notes", *blocks]) if blocks else ""


def _precedents(day: Day) -> str:
    lines = [
        f"- {json.dumps(clip(case.text, 30), ensure_ascii=False)} → " + (case.note or "stream only")
        for case in day.precedents[-15:]
    ]
    return (
        "\n".join(["# How a person answered before", "", "Treat like cases alike.", *lines]) if lines else ""
    )


def _captures(day: Day) -> str:
    """As JSON, so that no text in one can pass for a part of the brief."""
    lines = [
        "# Captures, in order",
        "",
        *(_capture(item) for item in day.captures if item.id not in day.sections),
    ]
    if day.sections:
        lines += ["", "# Sections of new sources", ""]
        shown = (
            {"id": c.id, "source": c.source, "text": c.text} for c in day.captures if c.id in day.sections
        )
        lines += [json.dumps(section, ensure_ascii=False) for section in shown]
    return "\n".join(lines)


def _capture(capture: Capture) -> str:
    given = {
        name: getattr(capture, name)
        for name in ("run", "project", "type", "basis", "tags", "source", "replaces")
    }
    fields = {"id": capture.id, "at": f"{capture.occurred:%Y-%m-%d %H:%M}", "agent": capture.agent}
    fields |= {name: value for name, value in given.items() if value}
    return json.dumps(fields | {"text": clip(capture.text, CAPTURE_TOKENS)}, ensure_ascii=False)


def _line(line: Line) -> str:
    marks = [*line.fact.marks, *(["likely replaced"] if line.fact.replaced_by else [])]
    return f"[{line.handle}] {line.fact.words}{''.join(f' ({mark})' for mark in marks)}"


def _untitled(schema: Any) -> Any:
    """Titles repeat the names, at a cost in tokens."""
    if isinstance(schema, dict):
        return {
            key: _untitled(value)
            for key, value in schema.items()
            if key != "title" or isinstance(value, dict)
        }
    return [_untitled(item) for item in schema] if isinstance(schema, list) else schema
