"""`rename` and `merge`: a note goes, and every link to it follows."""

import posixpath
import re
from collections.abc import Iterator

from ...schemas.errors import BadInput, Conflict, NightclerkError
from ...schemas.mending import Mend
from ..markdown import LinkResolver, Note, append, bare_lines, link_key, parse_note, parse_text, stem
from ..markdown.relinking import Moves, relinked, relinked_canvas
from ..pages import generated
from ..pages.archive_names import live_path
from ..pages.editor import PageEditor
from ..pages.reading import locate
from ..pages.sleeping_note import ORIGINAL
from ..pages.waking import wake_into
from ..pages.writing import is_private, require_linkable, writable_path
from ..routing.filing import tidying
from ..routing.filing.commit import editor_on, write_out
from ..search import open_index
from ..text.front_matter import front_matter, split_front_matter
from ..vault.changes.draft import Draft
from ..vault.layout import is_markdown
from ..vault.questions import open_questions
from .drafted import Drafted
from .whereabouts import MERGED, RENAMED

_MOVABLE = ("note", "memory", "source")
_SAID = ("stream", "inbox", "drop")
"""These keep their words as they were given."""
_LISTS = ("tags", "links", "domain")
_OWN = ("id", "type", "status", "project", "owner", "open_when", "created", "updated")
"""The properties with which we describe a note of ours. They end with it."""


def rename(draft: Draft, mend: Mend) -> Drafted:
    """Draft a rename. `mend.to` is a path, a folder that ends in a slash, or a bare name for the same folder."""
    path, given = _existing(draft, mend.target, mend.agent), mend.to.strip()
    if not given:
        raise BadInput("Give the note's new name.")
    if given.endswith("/"):
        given += posixpath.basename(path)
    elif "/" not in given and not is_markdown(given):
        given = posixpath.join(posixpath.dirname(path), given)
    new = _movable(draft, given, mend.agent)
    if new == path:
        return Drafted(path, "")
    require_linkable(new)
    _require_as_private(draft, path, new, mend.agent)
    files = open_index(draft.vault).files()
    if draft.read(new) is not None or any(link_key(f) == link_key(new) and f != path for f in files):
        raise Conflict(f"{new} exists already. Choose another name, or `merge` the two.")
    _follow(draft, files, path, new)
    draft.write(new, draft.read(path) or b"")
    draft.remove(path)
    if (editor := editor_on(draft)).is_ours(new):
        tidying.retitle(editor, new, path)
        write_out(draft, editor.written)
    return Drafted(new, RENAMED.format(path) + new, former=path)


def merge(draft: Draft, mend: Mend) -> Drafted:
    """Draft the merge of `mend.target` into `mend.to`."""
    path, into = (_existing(draft, name, mend.agent) for name in (mend.target, mend.to))
    if path == into:
        raise BadInput(f"Both names lead to {path}. Name two different notes.")
    _require_as_private(draft, path, into, mend.agent)
    _follow(draft, open_index(draft.vault).files(), path, into)
    editor = editor_on(draft)
    both_ours = editor.is_ours(path) and editor.is_ours(into)
    if both_ours and all(block.line == block.end for block in _note(editor, path).blocks):
        tidying.move_lines(editor, editor.lines(path), into)
    old = _note(editor, path)
    body = _with_own_footnotes(old.body, editor.text(into) or "").strip("\r\n")
    if not re.match(r"# ", body):
        body = f"## {stem(path)}\n\n{body}"
    elif both_ours and body.strip() == f"# {stem(path)}":
        body = ""
    if left := _carry_properties(editor, old, into):
        body += f"\n\nThe other properties of {stem(path)}:\n\n{left}"
    if body.strip():
        editor.written[into] = append(editor.text(into) or "", body)
    tidying.keep_names(editor, into, [*old.aliases, stem(path)])
    if stem(path) not in (stem(into), *editor.values(into, "aliases")):
        raise BadInput(f"The properties of {into} cannot take an alias. Mend the top of it by hand first.")
    write_out(draft, editor.written)
    draft.remove(path)
    return Drafted(into, MERGED.format(path) + into, former=path)


def _existing(draft: Draft, reference: str, agent: str | None) -> str:
    """The path of a note that may be moved, awake."""
    path, data, _ = locate(draft.vault, reference, agent)
    path = _movable(draft, path, agent)
    if parse_note(path, data).skipped:
        raise BadInput(f"{path} is too large, or is not text. Move it by hand.")
    wake_into(draft, path)
    if ORIGINAL in parse_text(path, draft.text(path) or "").properties:
        raise BadInput(f"{path} is asleep, and cannot be woken as it is. Run `nightclerk wake` on it first.")
    return path


def _movable(draft: Draft, given: str, agent: str | None) -> str:
    path = writable_path(draft.vault, given, agent)
    if draft.vault.layout.kind_of(path) not in _MOVABLE:
        raise BadInput(f"{path} is among the pages that nightclerk finds by their paths. Choose a note.")
    return path


def _require_as_private(draft: Draft, path: str, to: str, agent: str | None) -> None:
    if agent and is_private(draft.vault, path) and not is_private(draft.vault, to):
        raise BadInput(f"{path} is kept out of git, and {to} is not. Only the person can move it there.")


def _follow(draft: Draft, files: list[str], path: str, to: str) -> None:
    """Mend the links to `path`, those in it, and those that the new name would take over."""
    vault, layout = draft.vault, draft.vault.layout
    moves = Moves({path: to}, LinkResolver(files), LinkResolver({*files, to} - {path}))
    for page in dict.fromkeys([path, *_linking(draft, files, path, to)]):
        source = live_path(layout, page) or page
        try:
            if (text := draft.text(page)) is None:
                continue
        except NightclerkError:  # A file that cannot be read stops no other. Lint names it.
            continue
        if page.endswith(".canvas"):
            draft.write(page, relinked_canvas(text, moves, page))
        elif (new := tidying.relinked_page(text, moves, source)) == text:
            continue
        elif layout.is_generated(page):
            draft.write(page, generated.restamped(text, new))
        elif ORIGINAL in text and wake_into(draft, page):  # An edit to a summary might not survive waking.
            draft.write(page, relinked(draft.text(page) or "", moves.respell(source)))
        else:
            draft.write(page, new)
    for page, question in open_questions(vault).items():
        if any(path in choice.value for choice in question.choices):
            text = (draft.text(page) or "").replace(f'"{path}', f'"{to}')
            draft.write(page, text.replace(f" {path.removesuffix('.md')} <!--", f" {to[:-3]} <!--"))


def _linking(draft: Draft, files: list[str], *paths: str) -> Iterator[str]:
    """The pages that name either file, and those whose links the index does not know."""
    known = (index := open_index(draft.vault)).versions()
    with index.catalogue() as reader:
        pages = {mention.card.path for path in paths for mention in reader.mentions(path)}
    pages.update(f for f in files if f.endswith(".canvas") or (is_markdown(f) and f not in known))
    return (page for page in sorted(pages) if draft.vault.layout.kind_of(page) not in _SAID)


def _note(editor: PageEditor, path: str) -> Note:
    return parse_text(path, editor.text(path) or "")


def _carry_properties(editor: PageEditor, old: Note, into: str) -> str:
    """Give `into` the properties that fit. Returns the rest as Markdown."""
    head, left = front_matter(old.text).strip(), list[str]()
    if head and not old.properties:
        return "\n".join(f"    {line}" for line in bare_lines(head))
    skipped = ("aliases", "alias", *(_OWN if editor.is_ours(old.path) else ()))
    if editor.is_ours(old.path) and not editor.is_ours(into):
        skipped += ("domain",)
    for key, value in old.properties.items():
        own, theirs = old.values(key), editor.values(into, key)
        is_flat = isinstance(value, str) or (all(isinstance(item, str) for item in value) and value == own)
        if key in skipped or set(own) <= set(theirs) or (key == "links" and editor.is_ours(old.path)):
            continue
        if is_flat and key in _LISTS:
            editor.set_value(into, key, list(dict.fromkeys([*theirs, *own])))
        elif is_flat and not theirs and key not in ("id", "title"):
            editor.set_value(into, key, value if isinstance(value, str) else own)
        if not set(own) <= set(editor.values(into, key)):
            entry = re.search(rf"(?m)^\W?{re.escape(key)}\W?:.*(?:\n[ \t-].*)*", head)
            left.append("- " + "\n  ".join(bare_lines(entry[0] if entry else f"{key}: {', '.join(own)}")))
    return "\n".join([*left, *(f"- {line.strip('# ')}" for line in bare_lines(head) if line.startswith("#"))])


def _with_own_footnotes(body: str, other: str) -> str:
    """Relabel the footnotes of `body` that `other` has too."""
    for label in set(re.findall(r"(?m)^\[\^([^\]\s]+)\]:", split_front_matter(other)[1])):
        if f"[^{label}]:" in body:
            free = next(n for n in range(2, len(body + other)) if f"[^{label}-{n}]" not in body + other)
            body = body.replace(f"[^{label}]", f"[^{label}-{free}]")
    return body
