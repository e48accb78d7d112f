"""Pages being edited in memory. Checking a plan and applying it make the same edits, each in its own editor."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from functools import cache

from ...schemas.errors import BadInput, NotFound
from ..base.ids import is_our_note
from ..markdown import Note, append, line_ending, parse_text, set_property
from ..text.front_matter import split_front_matter
from ..vault.layout import Layout
from .cited import CitedLine, find_line, lines_of, with_lines
from .facts import Fact, render_fact


class Refusal(Exception):
    """Why a change cannot be made, in words for the planner and for the morning report."""


class Outdated(Refusal):
    """The change names a line or a note that is no longer as the planner saw it."""


class PageEditor:
    def __init__(
        self,
        layout: Layout,
        today: date,
        read: Callable[[str], str | None],
        projects: Callable[[], list[str]] = list,
    ) -> None:
        """`projects` lists the folders of the projects that have pages."""
        self.projects = cache(projects)
        self.layout = layout
        self.today = today
        self.written: dict[str, str] = {}
        self._read = read
        self._stored: dict[str, str | None] = {}
        self._heads: dict[str, Note] = {}

    def text(self, path: str) -> str | None:
        if path in self.written:
            return self.written[path]
        if path not in self._stored:
            self._stored[path] = self._read(path)
        return self._stored[path]

    def lines(self, path: str) -> list[CitedLine]:
        return lines_of(path, self.text(path))

    def line(self, path: str, name: str) -> CitedLine:
        if (line := find_line(self.lines(path), name)) is None:
            raise Outdated(f"{path} has no line {name}: it changed while it was being filed.")
        return line

    def value(self, path: str, key: str) -> str | None:
        return next(iter(self.values(path, key)), None)

    def values(self, path: str, key: str) -> list[str]:
        head = split_front_matter(self.text(path) or "")[0]
        if head not in self._heads:
            self._heads[head] = parse_text(path, head + "\n")
        return self._heads[head].values(key)

    def is_ours(self, path: str) -> bool:
        return is_our_note(self.value(path, "id"))

    def set_value(self, path: str, key: str, value: str | list[str]) -> None:
        """Set a property. A note whose properties were broken by hand keeps them as they are."""
        if self.values(path, key) != ([value] if isinstance(value, str) else value):
            try:
                self.written[path] = set_property(self.text(path) or "", key, value)
            except BadInput:
                return

    def add(self, path: str, fact: Fact, heading: str | None = None, *, start: str = "") -> None:
        """Add a line under `heading`, which is made if need be. `start` is the text of a page that is absent."""
        text, line = self.text(path) or start, render_fact(fact)
        if _ends_in_list(text, heading):  # The usual case, and one that a long page need not be parsed for.
            self.written[path] = text + line + line_ending(text[-2:])
            return
        try:
            self.written[path] = append(text, line, heading)
        except NotFound:
            self.written[path] = append(text, f"## {heading}\n\n{line}")
        except BadInput:  # Two headings of that name.
            self.written[path] = append(text, line)

    def put(self, line: CitedLine, *facts: Fact) -> None:
        """Write `facts` in place of a line; none removes it."""
        new = [render_fact(fact) for fact in facts]
        self.written[line.path] = with_lines(self.text(line.path) or "", line.number, new)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        before = dict(self.written)
        try:
            yield
        except Refusal:
            self.written = before
            raise


def _ends_in_list(text: str, heading: str | None) -> bool:
    under = heading is None or text[text.rfind("\n#") + 1 :].startswith(f"## {heading}\n")
    return under and text.endswith("\n") and text[text.rfind("\n", 0, -1) + 1 :].startswith("- ")
