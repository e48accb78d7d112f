"""Our documents and memories: where one may be, how it starts, and what goes with each new line."""

import re

from ...schemas.capture import Capture
from ...schemas.errors import BadInput
from ...schemas.plan import LineKind, NewNote, Remember
from ..base.ids import note_id
from ..markdown import bare_lines, can_link, parse_text, render_note, safe_name, stem, wikilink
from ..store import check_path
from ..text.tokens import estimate_tokens
from ..vault.layout import Layout
from .cited import CitedLine, as_text
from .editor import PageEditor, Refusal
from .facts import Fact

CAP_TOKENS = 4000
MOST_LINKS = 8
RELATED = 0.45
"""The similarity from which two notes are linked."""
REPLACED = "Replaced"
DECISIONS = ("Decision", "Decisions")
"""The headings under which only the person's words put a line."""
_BY_TYPE = {"decision": "Decision", "recipe": "Steps"}
_BY_KIND = {"fact": "Facts", "decision": "Decisions", "lesson": "Lessons", "step": "Steps"}
_LONGEST_OPEN_WHEN = 300
_FIRST_CONFIDENCE = 0.6
_SUPPORT = 0.3
"""The share of the remaining doubt that one more piece of evidence removes."""


def domain_of(layout: Layout, path: str) -> str | None:
    """The first folder below the notes."""
    folder, more, _ = path.removeprefix(f"{layout.notes}/").partition("/")
    return folder if more and path.startswith(f"{layout.notes}/") else None


def note_path(layout: Layout, domain: str, title: str) -> str:
    return f"{layout.notes}/{domain}/{safe_name(title)}.md"


def require_plain_path(layout: Layout, path: str) -> None:
    try:
        check_path(path)
    except BadInput as error:
        raise Refusal(str(error)) from error
    if layout.kind_of(path) == "internal" or not path.endswith(".md") or "\\" in path:
        raise Refusal(f"{path[:80]!r} is not the path of a note.")


def require_new_path(layout: Layout, path: str) -> None:
    require_plain_path(layout, path)
    if domain_of(layout, path) is None or path.count("/") > layout.notes.count("/") + 4:
        raise Refusal(f"A new note goes in {layout.notes}/<domain>/<Title>.md, not at {path[:80]!r}.")
    if safe_name(stem(path)) != stem(path) or not can_link(path):
        raise Refusal(f"{path[:80]!r} is not a safe name. Try {safe_name(stem(path))!r}.")


def as_open_when(sentence: str) -> str:
    if not 0 < len(flat := " ".join(sentence.split())) <= _LONGEST_OPEN_WHEN:
        raise Refusal(f"It must be one sentence of at most {_LONGEST_OPEN_WHEN} characters.")
    return flat


def start_note(editor: PageEditor, new: NewNote, capture: Capture) -> None:
    """Start a note of ours. The vault's template for the type gives the note its further properties."""
    require_new_path(editor.layout, new.path)
    properties: dict[str, str | list[str] | None] = {
        "id": note_id(new.path, capture.id),
        "type": new.type,
        "domain": [domain_of(editor.layout, new.path) or ""],
        "status": "active",
        "project": capture.project,
        "owner": capture.agent,
        "open_when": " ".join(new.open_when.split()),
        "created": capture.occurred.date().isoformat(),
        "updated": capture.occurred.date().isoformat(),
    }
    path = f"{editor.layout.templates}/{new.type.title()}.md"
    template = parse_text(path, editor.text(path) or "")
    for key, value in template.properties.items():
        given = template.values(key)
        if given and "{{" not in str(value) and "<%" not in str(value) and not isinstance(value, dict):
            properties.setdefault(key, value if isinstance(value, str) else given)
    editor.written[new.path] = render_note(properties, f"# {stem(new.path)}")


def start_memory(editor: PageEditor, change: Remember, capture: Capture, fact: Fact) -> str:
    day = capture.occurred.date()
    name = f"{editor.layout.memories}/{day.year}/{day} {safe_name(change.title)}"
    path = f"{name}.md"
    if editor.text(path) is not None and not any(capture.id in line.cited for line in editor.lines(path)):
        path = f"{name} {capture.id[:12]}.md"
    if editor.text(path) is None:
        believed = _FIRST_CONFIDENCE if capture.confidence is None else capture.confidence
        properties = {
            "id": note_id(path, capture.id),
            "type": "memory",
            "basis": change.basis,
            "confidence": f"{believed:g}" if change.basis == "inferred" else None,
            "project": capture.project,
            "owner": capture.agent,
            "run": capture.run or day.isoformat(),
            "created": day.isoformat(),
            "updated": day.isoformat(),
        }
        editor.written[path] = render_note(properties, f"# {as_text(change.title)}")
    if not any(line.fact.words == fact.words for line in editor.lines(path)):
        editor.add(path, fact, heading_for(editor, path))
    return path


def heading_for(editor: PageEditor, path: str, kind: LineKind | None = None) -> str | None:
    """The heading that a new line goes under. A memory has only its title."""
    if editor.layout.kind_of(path) == "memory":
        return title[1].strip() if (title := re.search(r"(?m)^# (.+)$", editor.text(path) or "")) else None
    note_type = editor.value(path, "type") or ""
    return _BY_TYPE.get(note_type, "Facts") if kind in (None, note_type) else _BY_KIND[kind or "fact"]


def heading_above(editor: PageEditor, line: CitedLine) -> str | None:
    above = reversed(bare_lines(editor.text(line.path) or "")[: line.number])
    return next((text[3:].strip() for text in above if text.startswith("## ")), None)


def add_fact(editor: PageEditor, path: str, fact: Fact, heading: str | None = None) -> None:
    editor.add(path, fact, heading or heading_for(editor, path))
    require_room(editor, path)


def require_room(editor: PageEditor, path: str) -> None:
    if editor.is_ours(path) and estimate_tokens(editor.text(path) or "") > CAP_TOKENS:
        raise Refusal(f"{path} would pass the cap of {CAP_TOKENS} tokens. Start a narrower note.")


def strike(editor: PageEditor, old: CitedLine, replaced_by: str) -> None:
    """Keep a line that has been taken out of its place, struck out, at the foot of its note."""
    editor.add(old.path, old.fact._replace(replaced_by=replaced_by, likely=False, marks=()), REPLACED)


def record_update(editor: PageEditor, path: str, capture: Capture) -> None:
    if not editor.is_ours(path):
        return
    editor.set_value(path, "updated", max(editor.value(path, "updated") or "", str(capture.occurred.date())))
    if capture.tags:
        editor.set_value(
            path, "tags", list(dict.fromkeys([*editor.values(path, "tags"), *capture.tags]))[:20]
        )


def weigh_belief(editor: PageEditor, path: str, capture: Capture, *, revised: bool) -> None:
    """Update the confidence of an inferred memory.

    A belief rises with support, and starts afresh when it is revised.
    """
    if editor.layout.kind_of(path) != "memory" or editor.value(path, "basis") != "inferred":
        return
    written = editor.value(path, "confidence") or ""
    held = float(written) if re.fullmatch(r"[01](\.[0-9]+)?", written) else _FIRST_CONFIDENCE
    fresh = _FIRST_CONFIDENCE if capture.confidence is None else capture.confidence
    editor.set_value(path, "confidence", f"{round(fresh if revised else held + (1 - held) * _SUPPORT, 2):g}")


def link(editor: PageEditor, path: str, other: str) -> None:
    """Give each of the two notes that is ours a link to the other."""
    for source, target in ((path, other), (other, path)):
        if editor.is_ours(source):
            add_link(editor, source, target)


def add_link(editor: PageEditor, path: str, target: str) -> None:
    """Add to a note's `links` property, if it has room."""
    links, new = editor.values(path, "links"), wikilink(target, stem(target))
    has_room = editor.layout.kind_of(path) in ("note", "memory") and len(links) < MOST_LINKS
    if has_room and can_link(target) and new not in links:
        editor.set_value(path, "links", [*links, new])
