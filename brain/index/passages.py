"""One file as the rows that the index keeps for it. Pure: the same bytes always give the same rows."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, tzinfo
from typing import Literal, NamedTuple

from ...schemas.capture import Capture
from ..base.ids import capture_id, is_our_note
from ..markdown import Note, parse_note, parse_text, stem, too_large
from ..markdown.note import scalars
from ..pages.archive_names import live_path
from ..pages.facts import Fact, block_citations, parse_fact
from ..pages.source_links import surname_of
from ..pages.source_note import SourceOutline, outline
from ..store import Entry
from ..text.encoding import plain_text
from ..text.links import without_citations
from ..text.periods import day_in
from ..text.secrets import mask_secrets
from ..text.terms import content_words
from ..text.tokens import estimate_tokens
from ..vault.captures import stream
from ..vault.captures.capture_file import parse_capture
from ..vault.captures.exchange import is_exchange, is_fragment
from ..vault.captures.git_commit import commit_label, is_commit, without_labels
from ..vault.layout import Layout, project_folder
from .canvas import canvas_texts, is_canvas
from .exchanges import cut_exchange
from .facets import CONFINED, FIGURE, FRAGMENT, OURS, RECORD, REWIND, UNLISTED, facet, tag_facets
from .note_metadata import NoteCard, make_card
from .sections import cut_note, cut_plain

Role = Literal["prose", "capture", "exchange", "fact", "figure"]

_BOOKKEEPING = frozenset(
    """id title type domain status confidence tags tag aliases alias links owner created updated modified date
    cssclass cssclasses permalink publish basis run agent cap_tokens
    sleep_original sleep_tier slept sleep_seal merged_from""".split()  # noqa: SIM905
)
_OUR_FORMS = ("inbox", "stream", "state", "agent", "review")
_OF_ALL_PROJECTS = ("home", "map", "report", "review")
_WHOLE_COMMIT_TOKENS = 400  # A reason that is cut in two is recalled by halves.
_CHOICE_MARK = re.compile(r"(?m) <!--\[.*-->$")
_DATA_URL = re.compile(r"data:[\w/+.-]+;base64,[\w+/=]+")


class Passage(NamedTuple):
    """A section, a capture, a part of an exchange, a filed fact or a figure: what one hit shows."""

    first_line: int
    last_line: int
    text: str
    heading: str = ""
    role: Role = "prose"
    words: str | None = None  # what is searched, where that is not `text`
    context: str = ""  # the title and headings, searched along with it
    day: date | None = None
    occurred: float = 0.0  # with `captured`, orders the captures of one day
    captured: float = 0.0
    ids: tuple[str, ...] = ()  # the capture that it is, or those that it cites
    by: str | None = None
    project: str | None = None  # this and the next four are a capture's
    is_spoken: bool = False  # in a conversation, and not captured on purpose
    conversation: str | None = None
    continues: str | None = None
    replaces: str | None = None
    everywhere: bool = False  # a line that holds in every project, wherever it was said
    replaced_by: str | None = None
    likely: bool = False
    page: int | None = None
    figure: str | None = None  # JSON: label, caption and image
    facets: tuple[str, ...] = ()


class Indexed(NamedTuple):
    card: NoteCard
    passages: list[Passage]  # never empty, so that every note has a row
    listed: bool


def is_listed(layout: Layout, path: str) -> bool:
    """Pages that only restate others, and pages with no facts of their own, are not results by default."""
    return not layout.is_generated(path) and layout.kind_of(path) not in ("template", "conventions")


def read_file(layout: Layout, zone: tzinfo, entry: Entry, data: bytes | None) -> Indexed:
    """Cut a file into what the index holds of it. `data` is None for a file too large to read."""
    if is_canvas(entry.path):
        return _read_canvas(entry, data)
    kind = layout.kind_of(entry.path)
    note = too_large(entry.path) if data is None else parse_note(entry.path, data)
    if kind == "stream" and data and not note.text:  # Too long for a note.
        note = parse_text(entry.path, plain_text(data))
    if kind == "template":
        note = note._replace(warnings=[])  # Placeholders are what a template is for.
    lines = _without_secrets(note.lines)
    card = make_card(note, lines, entry, kind)
    shared = [facet("kind", kind)]
    if (kind == "inbox" or layout.is_private(entry.path)) and data and not note.skipped:
        passages = list(_inbox_passages(note, lines, data, datetime.fromtimestamp(int(entry.modified), zone)))
    elif kind == "conversation":  # Its exchanges are indexed where they were captured.
        passages = [Passage(1, 1, card.title, day=card.day)]
    else:
        passages = _note_passages(note, lines, card, live_path(layout, note.path) or note.path)
    if kind not in ("inbox", "stream") or not passages:
        shared += [*_note_facets(card, layout), *_scope_facets(card, layout)]
    elif kind == "stream":  # Loose text between entries may be what is left of any project's capture.
        passages = [item if item.ids else item._replace(facets=(CONFINED,)) for item in passages]
    if entry.path in (layout.state_page(name) for name in ("Profile", "Goals", "Rules")):
        passages = [passage._replace(everywhere=True) for passage in passages]
    # An empty note of a person's may be found by its name. An empty page of ours is only a form to fill in.
    blank = kind in _OUR_FORMS and all(map(_is_bare_heading, passages))
    listed = is_listed(layout, entry.path) and not note.skipped and not blank
    shared += [] if listed else [UNLISTED]
    shared += [RECORD] if _is_record(layout, card) else []
    passages = passages or [Passage(1, 1, "", context=card.title, day=card.day)]
    if kind not in ("inbox", "stream"):
        passages[0] = _named(passages[0], card)
    return Indexed(card, [item._replace(facets=(*item.facets, *shared)) for item in passages], listed)


def _read_canvas(entry: Entry, data: bytes | None) -> Indexed:
    """A canvas has a kind of its own, so that nothing takes it for a note and writes Markdown into it."""
    texts = None if data is None else canvas_texts(data)
    card = make_card(parse_text(entry.path, ""), [], entry, "canvas")._replace(
        title=posixpath.splitext(posixpath.basename(entry.path))[0],
        warnings=[f"{entry.path}: skipped. It cannot be read as a canvas."] if texts is None else [],
    )
    cuts = [cut.text for text in texts or () for cut in cut_plain(mask_secrets(text))]
    facets = (facet("kind", "canvas"), *([] if cuts else [UNLISTED]))
    passages = [Passage(1, 1, text, context=card.title, facets=facets) for text in cuts or [""]]
    return Indexed(card, passages, bool(cuts))


def _without_secrets(lines: list[str]) -> list[str]:
    """A key that a person typed in a note stays there, and is not handed to agents."""
    text = "\n".join(lines)
    return lines if (masked := mask_secrets(text)) == text else masked.split("\n")


def _is_record(layout: Layout, card: NoteCard) -> bool:
    """Journals and retired lines. A sleeping note's original is not one: it alone holds the details."""
    if card.kind == "archive":
        return live_path(layout, card.path) is None
    return card.kind == "agent" and ("/Journal/" in card.path or card.path.endswith("/History.md"))


def _is_ours(card: NoteCard) -> bool:
    """Our pages' comments and properties are bookkeeping, where a person's may say something."""
    return card.kind in (*_OUR_FORMS, "source") or is_our_note(card.value("id"))


def _is_bare_heading(passage: Passage) -> bool:
    return passage.role == "prose" and passage.text.lstrip("# ") == passage.heading.rpartition("#")[2]


def _note_facets(card: NoteCard, layout: Layout) -> Iterator[str]:
    inside = card.path.removeprefix(f"{layout.notes}/")
    folders = inside.split("/")[:-1][:1] if card.kind == "note" else []
    yield from (facet("domain", name) for name in (*card.domain, *folders))
    yield from (facet("type", name.strip("[]")) for name in card.values("type"))
    yield from (facet("project", name) for name in card.values("project"))
    yield from (facet("by", name) for key in ("owner", "agent") for name in card.values(key))
    yield from (term for tag in card.tags[:200] for term in tag_facets(tag))
    if card.kind == "agent":
        yield facet("by", card.path.removeprefix(f"{layout.agents}/").partition("/")[0])


def _scope_facets(card: NoteCard, layout: Layout) -> list[str]:
    """A page of ours belongs to its project. A person's own note may be seen in any."""
    if folder := layout.project_folder_of(card.path.removeprefix(f"{layout.archive}/")):
        return [OURS, CONFINED, facet("within", folder)]
    if card.kind == "conversation":
        return [OURS, CONFINED, facet("within", card.path.split("/")[-2])]
    if card.kind in _OF_ALL_PROJECTS:
        return [OURS, CONFINED]
    if not _is_ours(card):
        return []
    owners = [facet("within", project_folder(name)) for name in card.values("project")]
    return [OURS, CONFINED, *owners] if owners else [OURS]


def _named(first: Passage, card: NoteCard) -> Passage:
    """A note's other names and its tags lead to its first passage."""
    names = list(dict.fromkeys([card.title, stem(card.path), *card.aliases[:50]]))
    extra = [*names[1:], *card.values("tags")[:50], *card.values("tag")[:50], *card.values("open_when")[:1]]
    extra += [*card.values("authors")[:20], *card.values("source")[:1]] if _is_ours(card) else []
    if "source" in (card.kind, card.type):
        extra += [value for key in ("year", "venue", "doi") for value in card.values(key)[:1]]
        extra += ["et al."] if card.values("authors")[1:] else []
        names += _cited_as(card)
    context = " · ".join([first.context, *extra])[:1000]
    return first._replace(
        context=context, facets=(*first.facets, *(facet("name", " ".join(content_words(n))) for n in names))
    )


def _cited_as(card: NoteCard) -> list[str]:
    surnames = map(surname_of, card.values("authors")[:20])
    year = card.value("year")
    return [f"{name}{others} {year}" for name in surnames for others in ("", " et al.")] if year else []


def _inbox_passages(note: Note, lines: Sequence[str], data: bytes, modified: datetime) -> Iterator[Passage]:
    if capture := parse_capture(note.path, data, modified):
        last = next((number for number in range(len(lines), 0, -1) if lines[number - 1].strip()), 1)
        first = max(1, last - capture.text.count("\n"))
        context = "" if capture.id == stem(note.path) else stem(note.path)
        for passage in _capture_passages(capture._replace(tags=(*capture.tags, *note.tags)), first):
            yield passage._replace(context=passage.context or context)


def _capture_passages(capture: Capture, first_line: int) -> Iterator[Passage]:
    facets = [facet("id", capture.id), facet("by", capture.agent)]
    facets += [term for tag in capture.tags for term in tag_facets(tag)]
    facets += [facet("type", capture.type)] if capture.type else []
    facets += [facet("project", capture.project)] if capture.project else []
    replaces = capture_id(capture.replaces) if capture.replaces else None
    is_spoken = is_exchange(capture) or is_fragment(capture)
    facets += [facet("replaces", replaces)] if replaces else []
    facets += [facet("within", project_folder(capture.project))] if capture.project else []
    facets += [CONFINED] if capture.project or is_spoken else []
    facets += [FRAGMENT] if is_fragment(capture) else []
    facets += [facet("conversation", capture.conversation)] if capture.conversation else []
    facets += [facet("continues", capture.continues)] if capture.continues else []
    facets += [REWIND] if replaces and is_exchange(capture) else []
    if is_exchange(capture):
        cuts = list(cut_exchange(capture.text))
    elif is_commit(capture):
        cuts = _commit_cuts(mask_secrets(capture.text))
    else:
        cuts = [(cut.first, cut.last, cut.text, "") for cut in cut_plain(mask_secrets(capture.text))]
    for first, last, text, subject in cuts:
        yield Passage(
            first_line + first - 1,
            first_line + last - 1,
            text,
            heading=commit_label(capture) if is_commit(capture) else subject,
            words=without_labels(text) if is_commit(capture) else None,
            role="exchange" if is_exchange(capture) else "capture",
            context=subject,
            day=capture.occurred.date(),
            occurred=capture.occurred.timestamp(),
            captured=capture.captured.timestamp(),
            ids=(capture.id,),
            by=capture.agent,
            project=capture.project,
            is_spoken=is_spoken,
            conversation=capture.conversation,
            continues=capture.continues,
            replaces=replaces,
            facets=tuple(facets),
        )


def _commit_cuts(text: str) -> list[tuple[int, int, str, str]]:
    """The later parts of a long message are searched along with its subject."""
    if estimate_tokens(text) <= _WHOLE_COMMIT_TOKENS:
        return [(1, text.count("\n") + 1, text, "")]
    subject = text.partition("\n")[0][:200]
    return [(cut.first, cut.last, cut.text, subject * (cut.first > 1)) for cut in cut_plain(text)]


def _note_passages(note: Note, lines: Sequence[str], card: NoteCard, home: str) -> list[Passage]:
    """Captures, figures and facts each stand alone. The lines that are left are cut as prose."""
    source = outline(home, note.text)  # An archived note's figures stay where the note was.
    taken = {line for line, _ in source.page_starts}
    if _is_ours(card):
        taken.update(_hints(note, lines))
    alone: list[Passage] = []
    if card.kind == "stream":
        for entry in stream.parse_page(note.path, note.text):
            alone += _capture_passages(entry.capture, entry.lines[0] + 1)
            taken.update(range(entry.lines[0], entry.lines[1] + 1))
    else:
        alone += [*_figures(source), *_facts(note, lines)]
        taken.update(line for item in alone for line in range(item.first_line, item.last_line + 1))
    passages = []
    for cut in cut_note(note, lines, taken):
        text = f"{cut.table_header}\n{cut.text}" if cut.table_header else cut.text
        text = _CHOICE_MARK.sub("", text) if card.kind == "review" else text
        words = _only_words(text)
        passages.append(Passage(cut.first, cut.last, text, words=None if words == text else words))
    passages = sorted([*passages, *alone], key=lambda item: item.first_line)
    if not _is_ours(card):
        passages += _properties(note, lines, bool(passages))
    return list(_placed(passages, note, card, source))


def _only_words(text: str) -> str:
    return without_citations(_DATA_URL.sub("", text) if "base64," in text else text)


def _hints(note: Note, lines: Sequence[str]) -> Iterator[int]:
    """The lines of the comments in which our own pages explain themselves."""
    for block in note.blocks:
        if lines[block.line - 1].startswith("<!--") and lines[block.end - 1].rstrip().endswith("-->"):
            yield from range(block.line, block.end + 1)


def _placed(
    passages: Sequence[Passage], note: Note, card: NoteCard, source: SourceOutline
) -> Iterator[Passage]:
    """Give each passage what its place in the note says about it: headings, date and page."""
    upcoming, path, day = list(reversed(note.headings)), (), card.day
    for passage in passages:
        while upcoming and upcoming[-1].line <= passage.first_line:
            path = upcoming.pop().path
            day = next(filter(None, map(day_in, reversed(path))), card.day)
        if passage.first_line < note.body_line:
            path, day = (), card.day
        if passage.role in ("capture", "exchange"):
            yield passage
            continue
        yield passage._replace(
            heading="#".join(path)[:500],
            context=" · ".join(dict.fromkeys([card.title, *path]))[:500],
            page=passage.page or source.page_at(passage.first_line),
            day=passage.day or day,
        )


def _properties(note: Note, lines: Sequence[str], has_body: bool) -> Iterator[Passage]:
    """Some notes are nothing but properties, and in others they say who or what the note is about."""
    block = "\n".join(lines[1 : max(1, note.body_line - 2)])[:4000]
    said = [
        f"{key}: {', '.join(texts)}"
        for key, value in note.properties.items()
        if key.lower() not in _BOOKKEEPING and key not in note.dates and (texts := scalars(value))
    ]
    unread = block.strip() and not note.properties
    if said or unread or (block.strip() and not has_body):
        words = block if unread else _only_words(mask_secrets("\n".join(said)[:4000]))
        yield Passage(2, note.body_line - 2, block, words=words)


def _figures(source: SourceOutline) -> Iterator[Passage]:
    for figure in source.figures:
        shown = [figure.caption or figure.label]
        shown += [f"In the picture: {figure.text}"] if figure.text else []
        shown += [f"Described by a model: {figure.description}"] if figure.description else []
        words = [figure.label, figure.caption, figure.text, figure.description, *figure.mentions]
        yield Passage(
            *figure.lines,
            "\n".join(filter(None, shown)),
            role="figure",
            words="\n".join(filter(None, words)),
            page=figure.page,
            figure=json.dumps({"label": figure.label, "caption": figure.caption, "image": figure.image}),
            facets=(FIGURE,),
        )


def _facts(note: Note, lines: Sequence[str]) -> Iterator[Passage]:
    if "#^" not in note.text and "replaced by" not in note.text:
        return
    code = {line for first, last in note.code for line in range(first, last + 1)}
    for number, line in enumerate(lines[note.body_line - 1 :], note.body_line):
        if "]]" in line and number not in code and (fact := parse_fact(line)):
            yield from _fact_passage(fact, line.strip(), number)


def _fact_passage(fact: Fact, line: str, number: int) -> Iterator[Passage]:
    cited = [citation for citation in block_citations(" ".join(fact.citations)) if citation.day]
    if not cited and not fact.replaced_by:
        return
    replacement = None
    if fact.replaced_by:
        page, mark, part = fact.replaced_by.strip("[]").partition("|")[0].rstrip("\\").partition("#")
        replacement = f"{page}{'' if posixpath.splitext(page)[1] == '.md' else '.md'}{mark}{part}"
    yield Passage(
        number,
        number,
        line,
        role="fact",
        words=fact.words,
        day=min((citation.day for citation in cited if citation.day), default=None),
        ids=tuple(citation.id for citation in cited),
        replaced_by=replacement,
        likely=fact.likely,
        facets=tuple(facet("cites", citation.id) for citation in cited),
    )
