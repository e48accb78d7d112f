"""A note, with its properties, backlinks and history; a day of the stream; a conversation."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from markupsafe import Markup, escape
from starlette.responses import Response

from ....brain.markdown import Note, Value, parse_text
from ....brain.markdown.note import scalars
from ....brain.text.links import WIKILINK
from ....schemas.capture import Capture
from ....schemas.errors import BadInput, NotFound
from ....schemas.notes import Page
from ..captures import rows
from ..markup.links import Links
from ..markup.markdown import render_markdown, render_note
from ..markup.references import lines_of
from ..markup.syntax import hide_comments
from ..urls import obsidian_url
from ..visit import Paged, Visit
from .changes import what_became_of

_PAGE_CHARACTERS = 150_000
_CAPTURES_A_PAGE = 10
_RECENT_CHANGES = 6
_BOOKKEEPING = ("id", "generated", "body_hash", "title", "trace")


def show(visit: Visit) -> Response:
    views, asked = visit.views, visit.named["path"]
    try:
        found = visit.brain.read(asked)
    except NotFound as error:
        return what_became_of(visit, asked, error)
    if found.lines:  # The id of a filed capture names a passage of the stream.
        return visit.redirect(f"/note/{found.path}", "here", lines="-".join(map(str, found.lines)))
    kind = views.layout.kind_of(found.path)
    if kind == "inbox" and (waiting := views.waiting_at(found.path)):
        return _show_captures(visit, "In the inbox", [waiting], None, path=found.path)
    if kind == "conversation" and (conversation := views.browse.conversation(found.path)):
        return visit.redirect(f"/conversation/{conversation.id}")
    note = parse_text(found.path, found.text)
    return _show_day(visit, note) if kind == "stream" else _show_note(visit, found, note)


def show_conversation(visit: Visit) -> Response:
    browse = visit.views.browse
    if (conversation := browse.conversation(visit.named["id"])) is None:
        raise NotFound("There is no such conversation. It may have been forgotten.")
    said = browse.exchanges(conversation.id)
    at = next((index for index, one in enumerate(said) if one.id == visit.given("at")), None)
    return _show_captures(
        visit, conversation.title, said, at, path=conversation.path, conversation=conversation
    )


def _show_day(visit: Visit, note: Note) -> Response:
    entries, marked = visit.views.stream_page(note.path), _marked(visit, note)
    at = next((index for index, entry in enumerate(entries) if marked and entry.lines[1] >= marked[0]), None)
    rest = note.lines
    for first, last in (*(entry.lines for entry in entries), *((h.line, h.line) for h in note.headings[:1])):
        rest[first - 1 : last] = [""] * (last - first + 1)
    by_hand = render_markdown("\n".join(rest[note.body_line - 1 :]), Links(visit.references, note.path))
    return _show_captures(
        visit, note.title, [e.capture for e in entries], at, path=note.path, by_hand=by_hand
    )


def _show_captures(
    visit: Visit, title: str, said: Sequence[Capture], at: int | None, **more: object
) -> Response:
    part, here = visit.paged(said, _CAPTURES_A_PAGE, at=at), None if at is None else said[at].id
    return visit.page(
        "said", title=title, total=len(said), part=part, rows=rows(visit, part.items), here=here, **more
    )


def _show_note(visit: Visit, found: Page, note: Note) -> Response:
    views, links = visit.views, Links(visit.references, found.path)
    marked, starts, root = _marked(visit, note), _page_starts(note), views.folder
    page = max(1, bisect_right(starts, marked[0])) if marked else min(visit.number("page"), len(starts))
    span = starts[page - 1], starts[page] - 1 if page < len(starts) else None
    return visit.page(
        "note",
        note=found,
        body=render_note(note, links, span, marked=marked, original=views.pdf_of(found.path)),
        comments=0 if views.layout.is_generated(found.path) else hide_comments(note.body)[1],
        editable=views.is_editable(found.path),
        movable=views.layout.kind_of(found.path) in ("note", "memory", "source"),
        properties=_property({k: v for k, v in note.properties.items() if k not in _BOOKKEEPING}, links),
        backlinks=sorted(found.backlinks, key=lambda link: views.layout.is_generated(link.path)),
        # On S3 each entry of the log is a request.
        changes=views.recent_changes(found.path, _RECENT_CHANGES) if root else [],
        obsidian=obsidian_url(root, found.path) if root else None,
        part=Paged([], page, page < len(starts)),
    )


def _property(value: Value, links: Links) -> Markup:
    if isinstance(value, dict):
        pair = Markup("<dt>{}</dt><dd>{}</dd>")
        pairs = [
            pair.format(name, _property(inner, links)) for name, inner in value.items() if scalars(inner)
        ]
        return Markup('<dl class="properties">{}</dl>').format(Markup("").join(pairs)) if pairs else Markup()
    if isinstance(value, list):
        between = "" if any(isinstance(inner, dict) for inner in value) else ", "
        return Markup(between).join(_property(inner, links) for inner in value)
    return Markup("").join(
        links.wikilink(piece, embed=False) if at % 3 == 2 else escape(piece)
        for at, piece in enumerate(WIKILINK.split(value))
    )


def _marked(visit: Visit, note: Note) -> tuple[int, int] | None:
    if part := visit.query.get("at"):
        lines = lines_of(note, part)
        return lines if lines is None or part.startswith("^") else (lines[0], lines[0])
    if not (given := visit.query.get("lines")):
        return None
    if not (span := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", given)):
        raise BadInput("`lines` must be a line's number, or two such as 12-18.")
    return int(span[1]), int(span[2] or span[1])


def _page_starts(note: Note) -> list[int]:
    """A long note is shown in parts, cut between blocks."""
    starts, lines, size = [note.body_line], note.lines, 0
    for block in note.blocks:
        if size > _PAGE_CHARACTERS:
            starts.append(block.line)
            size = 0
        size += sum(map(len, lines[block.line - 1 : block.end]))
    return starts
