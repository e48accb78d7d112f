"""Split, merge and rename our own notes, and take lines out of them. Nobody's words are lost."""

import re
from collections.abc import Callable, Sequence

from ..markdown import bare_lines, link_key, stem, wikilink
from ..pages import notes
from ..pages.cited import Line, with_lines
from ..pages.editor import Desk, Refusal
from ..text.front_matter import split_front_matter
from ..text.links import WIKILINK

Backlinks = Callable[[str], Sequence[str]]
"""The pages that link to a path."""
REMOVED = ""
"""What a desk holds for a page that is to be removed."""


def remove_lines(desk: Desk, lines: Sequence[Line]) -> None:
    """Lines of one page. A heading goes with its last line."""
    headings = {notes.heading_above(desk, line) for line in lines}
    for line in sorted(set(lines), key=lambda line: -line.number):
        desk.put(line)
    for path in {line.path for line in lines}:
        for heading in filter(None, headings):
            empty = rf"(?m)^## {re.escape(heading)}[ \t\r]*\n\s*(?=^## |\Z)"
            desk.written[path] = re.sub(empty, "", desk.text(path) or "")


def move_lines(desk: Desk, lines: Sequence[Line], to: str) -> None:
    for line in lines:
        if line.fact not in [there.fact for there in desk.lines(to)]:
            notes.add_fact(desk, to, line.fact, notes.heading_above(desk, line))
    remove_lines(desk, lines)


def remove_if_empty(desk: Desk, path: str, heir: str | None, backlinks: Backlinks) -> None:
    """A note stays while it holds anything but its title, or while a person's page links to it."""
    _, body = split_front_matter(desk.text(path) or "")
    if body.strip() == f"# {stem(path)}" and desk.is_ours(path) and not _theirs(desk, backlinks(path)):
        _retire(desk, path, heir, backlinks)


def rename(desk: Desk, path: str, to: str, backlinks: Backlinks) -> None:
    notes.require_new_path(desk.layout, to)
    if desk.text(to) or link_key(to) == link_key(path):
        raise Refusal(f"{to} exists already. To merge the two, `move` the lines.")
    if theirs := _theirs(desk, backlinks(path)):
        raise Refusal(f"{theirs[0]} links to {path}, and is not ours to mend. Keep the name.")
    text, title = desk.text(path) or "", f"# {stem(path)}"
    if title in (lines := bare_lines(text)):
        text = with_lines(text, lines.index(title) + 1, [f"# {stem(to)}"])
    desk.written[to] = text
    if notes.domain_of(desk.layout, to) != notes.domain_of(desk.layout, path):
        desk.set_value(to, "domain", [notes.domain_of(desk.layout, to) or ""])
    _retire(desk, path, to, backlinks)


def _retire(desk: Desk, path: str, heir: str | None, backlinks: Backlinks) -> None:
    """The heir keeps the old name as an alias, and our links follow it."""
    names = {link_key(name) for name in (path.removesuffix(".md"), stem(path))}

    def follow(link: re.Match[str]) -> str:
        target = re.match(r"!?\[\[([^\]|#]*)", link[0])
        if heir is None or target is None or link_key(target[1]) not in names:
            return link[0]
        return link[0].replace(target[1], heir.removesuffix(".md"), 1)

    old_link, aliases = wikilink(path, stem(path)), [*desk.values(path, "aliases"), stem(path)]
    desk.written[path] = REMOVED
    for page in dict.fromkeys([*backlinks(path), *desk.written]):
        if (
            (text := desk.text(page))
            and desk.layout.kind_of(page) in ("note", "memory")
            and desk.is_ours(page)
        ):
            if old_link in (links := desk.values(page, "links")):
                new = [wikilink(heir, stem(heir))] if heir and page != heir else []
                desk.set_value(
                    page, "links", [*(link for link in links if link not in (old_link, *new)), *new]
                )
                text = desk.text(page) or ""
            desk.written[page] = WIKILINK.sub(follow, text)
    if heir and (kept := [name for name in [*desk.values(heir, "aliases"), *aliases] if name != stem(heir)]):
        desk.set_value(heir, "aliases", list(dict.fromkeys(kept)))


def _theirs(desk: Desk, pages: Sequence[str]) -> list[str]:
    written = (page for page in pages if desk.layout.kind_of(page) in ("note", "memory"))
    return [page for page in written if desk.text(page) and not desk.is_ours(page)]
