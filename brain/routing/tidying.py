"""Split, merge and rename our own notes, and take lines out of them. Nobody's words are lost."""

import re
from collections.abc import Callable, Sequence

from ..markdown import bare_lines, link_key, stem, wikilink
from ..pages import notes
from ..pages.cited import Line, with_lines
from ..pages.editor import PageEditor, Refusal
from ..text.front_matter import split_front_matter
from ..text.links import WIKILINK

Backlinks = Callable[[str], Sequence[str]]
"""The pages that link to a path."""
REMOVED = ""
"""What a desk holds for a page that is to be removed."""


def remove_lines(editor: PageEditor, lines: Sequence[Line]) -> None:
    """Lines of one page. A heading goes with its last line."""
    headings = {notes.heading_above(editor, line) for line in lines}
    for line in sorted(set(lines), key=lambda line: -line.number):
        editor.put(line)
    for path in {line.path for line in lines}:
        for heading in filter(None, headings):
            empty = rf"(?m)^## {re.escape(heading)}[ \t\r]*\n\s*(?=^## |\Z)"
            editor.written[path] = re.sub(empty, "", editor.text(path) or "")


def move_lines(editor: PageEditor, lines: Sequence[Line], to: str) -> None:
    for line in lines:
        if line.fact not in [there.fact for there in editor.lines(to)]:
            notes.add_fact(editor, to, line.fact, notes.heading_above(editor, line))
    remove_lines(editor, lines)


def remove_if_empty(editor: PageEditor, path: str, heir: str | None, backlinks: Backlinks) -> None:
    """A note stays while it holds anything but its title, or while a person's page links to it."""
    _, body = split_front_matter(editor.text(path) or "")
    if body.strip() == f"# {stem(path)}" and editor.is_ours(path) and not _theirs(editor, backlinks(path)):
        _retire(editor, path, heir, backlinks)


def rename(editor: PageEditor, path: str, to: str, backlinks: Backlinks) -> None:
    notes.require_new_path(editor.layout, to)
    if editor.text(to) or link_key(to) == link_key(path):
        raise Refusal(f"{to} exists already. To merge the two, `move` the lines.")
    if theirs := _theirs(editor, backlinks(path)):
        raise Refusal(f"{theirs[0]} links to {path}, and is not ours to mend. Keep the name.")
    text, title = editor.text(path) or "", f"# {stem(path)}"
    if title in (lines := bare_lines(text)):
        text = with_lines(text, lines.index(title) + 1, [f"# {stem(to)}"])
    editor.written[to] = text
    if notes.domain_of(editor.layout, to) != notes.domain_of(editor.layout, path):
        editor.set_value(to, "domain", [notes.domain_of(editor.layout, to) or ""])
    _retire(editor, path, to, backlinks)


def _retire(editor: PageEditor, path: str, heir: str | None, backlinks: Backlinks) -> None:
    """The heir keeps the old name as an alias, and our links follow it."""
    names = {link_key(name) for name in (path.removesuffix(".md"), stem(path))}

    def follow(link: re.Match[str]) -> str:
        target = re.match(r"!?\[\[([^\]|#]*)", link[0])
        if heir is None or target is None or link_key(target[1]) not in names:
            return link[0]
        return link[0].replace(target[1], heir.removesuffix(".md"), 1)

    old_link, aliases = wikilink(path, stem(path)), [*editor.values(path, "aliases"), stem(path)]
    editor.written[path] = REMOVED
    for page in dict.fromkeys([*backlinks(path), *editor.written]):
        if (
            (text := editor.text(page))
            and editor.layout.kind_of(page) in ("note", "memory")
            and editor.is_ours(page)
        ):
            if old_link in (links := editor.values(page, "links")):
                new = [wikilink(heir, stem(heir))] if heir and page != heir else []
                editor.set_value(
                    page, "links", [*(link for link in links if link not in (old_link, *new)), *new]
                )
                text = editor.text(page) or ""
            editor.written[page] = WIKILINK.sub(follow, text)
    if heir and (
        kept := [name for name in [*editor.values(heir, "aliases"), *aliases] if name != stem(heir)]
    ):
        editor.set_value(heir, "aliases", list(dict.fromkeys(kept)))


def _theirs(editor: PageEditor, pages: Sequence[str]) -> list[str]:
    written = (page for page in pages if editor.layout.kind_of(page) in ("note", "memory"))
    return [page for page in written if editor.text(page) and not editor.is_ours(page)]
