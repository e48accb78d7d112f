"""Split, merge and rename our own notes, and take lines out of them. Nobody's words are lost."""

import re
from collections.abc import Callable, Sequence

from ...markdown import LinkResolver, bare_lines, link_key, parse_text, stem, wikilink
from ...markdown.relinking import Moves, relinked
from ...pages import notes
from ...pages.cited import CitedLine, with_lines
from ...pages.editor import PageEditor, Refusal
from ...text.front_matter import front_matter, split_front_matter

Backlinks = Callable[[str], Sequence[str]]
"""The pages that link to a path."""
REMOVED = ""
"""What an editor holds for a page that is to be removed."""


def remove_lines(editor: PageEditor, lines: Sequence[CitedLine]) -> None:
    """Take lines out of one page. A heading goes with its last line."""
    headings = {notes.heading_above(editor, line) for line in lines}
    for line in sorted(set(lines), key=lambda line: -line.number):
        editor.put(line)
    for path in {line.path for line in lines}:
        for heading in filter(None, headings):
            empty = rf"(?m)^## {re.escape(heading)}[ \t\r]*\n\s*(?=^## |\Z)"
            editor.written[path] = re.sub(empty, "", editor.text(path) or "")


def move_lines(editor: PageEditor, lines: Sequence[CitedLine], to: str) -> None:
    for line in lines:
        if line.fact not in [there.fact for there in editor.lines(to)]:
            notes.add_fact(editor, to, line.fact, notes.heading_above(editor, line))
    remove_lines(editor, lines)


def remove_if_empty(editor: PageEditor, path: str, heir: str | None, backlinks: Backlinks) -> None:
    """Remove a note of ours that holds only its title, unless a person's page links to it."""
    _, body = split_front_matter(editor.text(path) or "")
    if body.strip() == f"# {stem(path)}" and editor.is_ours(path) and not _theirs(editor, backlinks(path)):
        _retire(editor, path, heir, backlinks)


def rename(editor: PageEditor, path: str, to: str, backlinks: Backlinks) -> None:
    notes.require_new_path(editor.layout, to)
    if editor.text(to) or link_key(to) == link_key(path):
        raise Refusal(f"{to} exists already. To merge the two, `move` the lines.")
    if theirs := _theirs(editor, backlinks(path)):
        raise Refusal(f"{theirs[0]} links to {path}, and is not ours to mend. Keep the name.")
    editor.written[to] = editor.text(path) or ""
    retitle(editor, to, path)
    _retire(editor, path, to, backlinks)


def retitle(editor: PageEditor, path: str, former: str) -> None:
    """Make the title and the domain of a note of ours follow its new path."""
    text, title = editor.text(path) or "", f"# {stem(former)}"
    if title in (lines := bare_lines(text)):
        editor.written[path] = with_lines(text, lines.index(title) + 1, [f"# {stem(path)}"])
    if (domain := notes.domain_of(editor.layout, path)) != notes.domain_of(editor.layout, former):
        editor.set_value(path, "domain", [domain] if domain else [])


def keep_names(editor: PageEditor, heir: str, names: Sequence[str]) -> None:
    """Add to a note's aliases."""
    known = parse_text(heir, split_front_matter(editor.text(heir) or "")[0]).aliases
    if new := [name for name in names if name not in (stem(heir), *known)]:
        editor.set_value(heir, "aliases", list(dict.fromkeys([*known, *new])))


def relinked_page(text: str, moves: Moves, source: str) -> str:
    """As `relinked`. On our own pages a link's label is the note's name, and follows too."""
    text = relinked(text, moves.respell(source))
    if re.search(r"(?m)^(?:id: nc-|generated: )", front_matter(text)):
        for old, new in moves.paths.items():
            text = text.replace(wikilink(new, stem(old)), wikilink(new, stem(new)))
    return text


def _retire(editor: PageEditor, path: str, heir: str | None, backlinks: Backlinks) -> None:
    """The heir keeps the old name as an alias, and our links follow it."""
    old_link, aliases = wikilink(path, stem(path)), [*editor.values(path, "aliases"), stem(path)]
    editor.written[path] = REMOVED
    for page in dict.fromkeys([*backlinks(path), *editor.written]):
        if editor.text(page) and editor.layout.kind_of(page) in ("note", "memory") and editor.is_ours(page):
            if old_link in (links := editor.values(page, "links")):
                new = [wikilink(heir, stem(heir))] if heir and page != heir else []
                editor.set_value(
                    page, "links", [*(link for link in links if link not in (old_link, *new)), *new]
                )
            if heir:  # A plan does not know the other files, so it spells the whole path.
                moves = Moves({path: heir}, LinkResolver([path]), LinkResolver(()))
                editor.written[page] = relinked_page(editor.text(page) or "", moves, page)
    if heir:
        keep_names(editor, heir, aliases)


def _theirs(editor: PageEditor, pages: Sequence[str]) -> list[str]:
    written = (page for page in pages if editor.layout.kind_of(page) in ("note", "memory"))
    return [page for page in written if editor.text(page) and not editor.is_ours(page)]
