"""What every summary keeps whoever writes it, and the check that it did."""

from collections.abc import Collection
from typing import NamedTuple

from ..markdown import Note, matching_headings, parse_text
from ..pages.facts import parse_fact
from ..pages.sleeping_note import NOTICE
from ..text.links import CITATION
from ..text.literals import invented


class Essentials(NamedTuple):
    title: str | None
    """The note's opening heading, as a line."""
    headings: dict[int, str]
    """Those that links lead to, as lines, by their place."""
    passages: dict[int, str]
    """Open tasks, and blocks that links lead to, by their place."""
    citations: list[str]


def essentials_of(note: Note, linked: Collection[str]) -> Essentials:
    """`linked` has the part after `#` of every link to this note."""
    lines = note.lines
    top = note.headings[0] if note.headings and note.headings[0].line == note.blocks[0].line else None
    top = top if top and top.level == 1 else None
    wanted = [found for part in linked if part[:1] != "^" for found in matching_headings(note.headings, part)]
    # A link may name a heading by way of those above it.
    nested = {step for part in linked if "#" in part for step in part.split("#")}
    wanted += [found for step in nested for found in matching_headings(note.headings, step)]
    headings = {item.line: f"{'#' * item.level} {item.text}" for item in wanted if item != top}
    passages = {
        task.line: _task(lines[task.line - 1], task.mark, task.text) for task in note.tasks if not task.done
    }
    for name in (part[1:] for part in linked if part[:1] == "^" and part[1:] in note.block_ids):
        first, last = note.block_ids[name]
        block = "\n".join(lines[first - 1 : last]).strip()
        passages = {line: text for line, text in passages.items() if not first <= line <= last}
        passages[first] = block if f"^{name}" in block else f"{block}\n\n^{name}"
    return Essentials(f"# {top.text}" if top else None, headings, passages, citations_of(note))


def _task(line: str, mark: str, text: str) -> str:
    """As it was written, but not nested under a line that may be gone."""
    return line.strip() if line.lstrip()[:1] in "-*+" else f"- [{mark}] {text}"


def citations_of(note: Note) -> list[str]:
    lines = note.lines
    links = [link for link in note.links if link.part and link.target and not link.property]
    found = [link.raw for link in links if CITATION.search(link.raw)]
    facts = (parse_fact(lines[line - 1]) for line in sorted({link.line for link in links}))
    return list(dict.fromkeys([*found, *(link for fact in facts if fact for link in fact.citations)]))


def assemble(head: str, essentials: Essentials, points: dict[tuple[int, int], str]) -> str:
    """A summary's file. `head` is the note's properties as written; `points` are lines, by their place."""
    placed = {(line, -1): text for line, text in (essentials.headings | essentials.passages).items()} | points
    body = essentials.title or ""
    for _, piece in sorted(placed.items()):
        joins = piece.startswith("- ") and body.rpartition("\n")[2].startswith("- ")
        body += ("\n" if joins else "\n\n") + piece
    if rest := [link for link in essentials.citations if link not in body]:
        body += "\n\nAlso cited: " + " ".join(rest)
    return f"{head}{body.lstrip()}\n\n{NOTICE}\n"


def problems(original: Note, summary: str, linked: Collection[str]) -> list[str]:
    """Why `summary`, a whole file, cannot stand for `original`."""
    made = parse_text(original.path, summary)
    found = [f"it invents {word}" for word in invented(made.body.replace(NOTICE, ""), original.text)]
    found += [
        f"it changes the property {key}"
        for key in {*original.properties, *made.properties}
        if made.properties.get(key) != original.properties.get(key)
    ]
    was, now = ({task.text.strip() for task in note.tasks if not task.done} for note in (original, made))
    found += [f"it drops the task “{task}”" for task in sorted(was - now)]
    found += [f"it invents the task “{task}”" for task in sorted(now - was)]
    found += [f"it drops the citation {link}" for link in citations_of(original) if link not in summary]
    targets = {link.target for link in original.links}
    found += [f"it invents a link to {link.target}" for link in made.links if link.target not in targets]
    return found + [f"it drops #{part}" for part in linked if _has(original, part) and not _has(made, part)]


def _has(note: Note, part: str) -> bool:
    return part[1:] in note.block_ids if part[:1] == "^" else bool(matching_headings(note.headings, part))
