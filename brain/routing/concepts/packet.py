"""What a model is shown for one part of a source."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from ....schemas.concepts import RefusedClaim, SourcePart
from ...base.ids import is_our_note
from ...index.note_metadata import NoteCard
from ...pages.cited import lines_of
from ...pages.notes import CAP_TOKENS, domain_of
from ...pages.waking import whole_text
from ...search import open_index
from ...text.links import links_as_words
from ...text.tokens import clip, estimate_tokens
from ...vault import Vault
from ...vault.layout import Layout
from ...vault.scope import Scope
from .parts import Source, load_source, part_id

_INSTRUCTION_TOKENS = 1400
_MOST_TEXT_TOKENS = 20_000
_MOST_NOTE_TOKENS = 9000
_MOST_NOTES = 150
_REPAIR = """# What was refused

The rest of your plan is filed. Answer with these claims only, mended. Leave out any that you cannot mend."""


def text_tokens(packet_tokens: int) -> int:
    """How much of a source one packet holds."""
    return min(_MOST_TEXT_TOKENS, (packet_tokens - _INSTRUCTION_TOKENS) * 2 // 3)


def takes_claims(
    layout: Layout, path: str, identity: str | None, kind: str | None, project: str | None
) -> bool:
    """Whether a source may add to the note: only to one of ours, of general knowledge and of no project."""
    general = kind == "knowledge" and not project and domain_of(layout, path) not in ("research", "answers")
    return general and is_our_note(identity) and layout.kind_of(path) == "note"


def source_packet(
    vault: Vault, part: SourcePart, packet_tokens: int, refused: Sequence[RefusedClaim] = ()
) -> tuple[str, str]:
    """The instructions, and the notes and passages. With what was `refused`, it asks for a repair."""
    instructions = (
        Path(__file__).with_name("prompt.md").read_text("utf-8").replace("{notes}", vault.layout.notes)
    )
    source = load_source(vault, part.path)
    text = "\n".join(_passages(source, part))
    if refused:
        listed = clip("\n".join(f"{item.given}\n{item.reason}" for item in refused), packet_tokens // 8)
        text += f"\n\n{_REPAIR}\n\n{listed}"
    room = min(_MOST_NOTE_TOKENS, packet_tokens - _INSTRUCTION_TOKENS - estimate_tokens(text))
    return instructions, f"{_notes(vault, source, part, room)}\n\n{text}"


def _passages(source: Source, part: SourcePart) -> Iterator[str]:
    """As JSON, so that no text in one can pass for a part of the instructions."""
    passages, total = source.within(part), len(source.passages)
    about = {"source": part_id(part), "title": source.title, "cited as": source.name}
    yield f"# The source: passages {part.first} to {part.last} of {total}\n\n{json.dumps(about, ensure_ascii=False)}"
    for passage in passages:
        under = {"under": passage.heading} if passage is passages[0] and part.first > 1 else {}
        yield json.dumps({"passage": passage.number, **under, "text": passage.text}, ensure_ascii=False)


def _notes(vault: Vault, source: Source, part: SourcePart, room: int) -> str:
    """The closest notes line by line, and as many others as fit by name."""
    cards = open_index(vault).notes(Scope(kinds=("note",)))
    domains = sorted(
        {domain_of(vault.layout, card.path) or "" for card in cards} - {"", "research", "answers"}
    )
    blocks = ["# Notes so far", f"Domains: {clip(', '.join(domains), 200) or 'none yet'}"]
    named, detail = list[str](), room * 3 // 4
    for card in _closest_first(vault, source, part, cards)[:_MOST_NOTES]:
        name = f"{card.path}{' (full)' * (card.tokens > CAP_TOKENS * 0.9)}: {clip(card.value('open_when') or '', 25)}"
        lines = lines_of(card.path, whole_text(vault, card.path)) if detail > 200 else []
        shown = (
            f"[{line.handle}] {line.fact.words} ({'; '.join(map(links_as_words, line.fact.citations))})"
            for line in lines
            if not line.fact.replaced_by
        )
        if lines and (size := estimate_tokens(block := "\n".join([name, *shown]))) <= min(detail, room):
            blocks.append(block)
            detail, room = detail - size, room - size
        elif (room := room - estimate_tokens(name)) > 0:
            named.append(name)
    return "\n\n".join([*blocks, *(["\n".join(["Others, by name only:", *named])] if named else [])])


def _closest_first(vault: Vault, source: Source, part: SourcePart, cards: list[NoteCard]) -> list[NoteCard]:
    """Those that this source already feeds, those like its passages, and then those made from other sources."""
    passages, index, likeness = source.within(part), open_index(vault), dict[str, float]()
    for passage in passages[:: max(1, len(passages) // 8)]:
        for near in index.related(f"{source.title}\n{passage.text}", limit=20):
            likeness[near.path] = likeness.get(near.path, 0) + near.similarity
    own, sources = source.path.removesuffix(".md"), f"{vault.layout.sources}/"
    ranked = []
    for card in cards:
        if takes_claims(vault.layout, card.path, card.value("id"), card.type, card.value("project")):
            cited = {link.target for link in card.links if link.target.startswith(sources)}
            if cited or card.path in likeness:
                ranked.append(((own in cited, likeness.get(card.path, 0), card.modified), card))
    return [card for _, card in sorted(ranked, key=lambda pair: pair[0], reverse=True)]
