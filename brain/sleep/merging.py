"""One note from several that say nearly the same. Whatever only one of them says is kept."""

import re

from ..markdown import Link, Note, append, parse_text, set_property, split_lines, stem, wikilink
from ..pages.cited import lines_of, with_lines
from ..pages.facts import Fact, parse_fact, render_fact
from ..pages.sleeping_note import MERGED_FROM

_JOINED = ("tags", "domain")


def merged_text(keeper: Note, others: dict[str, Note]) -> str:
    """The kept note with what the others add. `others` are by their paths in the archive, which the result cites."""
    text = keeper.text
    for other in others.values():
        text = _with_blocks_of(text, other)
    notes = [keeper, *others.values()]
    names = [name for note in others.values() for name in (stem(note.path), *note.aliases)]
    wanted = {key: [value for note in notes for value in note.values(key)] for key in _JOINED}
    wanted["aliases"] = [*keeper.aliases, *(name for name in names if name != stem(keeper.path))]
    wanted[MERGED_FROM] = [link for note in notes for link in note.values(MERGED_FROM)]
    wanted[MERGED_FROM] += map(wikilink, others)
    for key, values in wanted.items():
        if (distinct := list(dict.fromkeys(values))) != keeper.values(key):
            text = set_property(text, key, distinct)
    return text


def with_links_moved(note: Note, moved: dict[Link, str]) -> str:
    """Each link of `moved` leads to its new path, and reads as it did."""
    lines = split_lines(note.text)
    for link, path in sorted(moved.items(), key=lambda item: -item[0].column):
        new = "!" * link.embed + wikilink(
            path, link.label or (None if link.embed else stem(link.target)), link.part
        )
        line = lines[link.line - 1]
        new = new.replace("|", "\\|") if line.lstrip().startswith("|") else new
        if link.property == "links":
            new = wikilink(path, stem(path))
        lines[link.line - 1] = line[: link.column] + line[link.column :].replace(link.raw, new, 1)
    return "".join(lines)


def _with_blocks_of(text: str, other: Note) -> str:
    own = parse_text("", text)
    known = {_wording(block) for _, block in _blocks(own)}
    for line, block in _blocks(other):
        fact = parse_fact(block) if "\n" not in block else None
        twins = [held for held in lines_of("", text) if fact and _claim(held.fact) == _claim(fact)]
        if fact and twins:
            citations = tuple(dict.fromkeys((*twins[0].fact.citations, *fact.citations)))
            text = with_lines(
                text, twins[0].number, [render_fact(twins[0].fact._replace(citations=citations))]
            )
        elif _wording(block) not in known:
            above = [heading.text for heading in other.headings if heading.line < line][-1:]
            same = [heading.text for heading in own.headings if [heading.text] == above]
            text = append(text, block, same[0] if len(same) == 1 else None)
    return text


def _blocks(note: Note) -> list[tuple[int, str]]:
    lines = note.lines
    return [
        (block.line, "\n".join(lines[block.line - 1 : block.end]).rstrip())
        for block in note.blocks
        if block.kind not in ("heading", "rule")
    ]


def _claim(fact: Fact) -> tuple[object, ...]:
    return _wording(fact.words), fact.replaced_by, fact.done


def _wording(text: str) -> str:
    return re.sub(r"\s+", " ", text).strip().rstrip(".").casefold()
