"""Where a link leads, and the words that a citation stands for. One of these serves one request."""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from ....brain.markdown import LinkResolver, Note, matching_headings
from ....brain.text.dates import short_day
from ....brain.text.tokens import clip
from ....brain.vault.layout import is_markdown
from ....schemas.errors import BadInput
from ...verbs.views import Views
from .plain import plain_words

_QUOTED_TOKENS = 120
_MOST_PAGES = 400  # Past this, a citation is still a link.


class Quotation(NamedTuple):
    words: str
    origin: str


def lines_of(note: Note, part: str) -> tuple[int, int] | None:
    """The lines of a `^block`, or of the first heading that fits with all that is under it."""
    if part.startswith("^"):
        return note.block_ids.get(part[1:])
    return next(((found.line, found.end) for found in matching_headings(note.headings, part)), None)


class References:
    """Resolves links and quotes what they cite, reading each page once."""

    def __init__(self, views: Views) -> None:
        self._views = views
        self._days: dict[str, dict[str, Quotation]] = {}
        self._notes: dict[str, Note] = {}

    def resolve(self, target: str, source: str) -> str | None:
        return self._resolver.resolve(target, source)

    def quotation(self, path: str, part: str) -> Quotation | None:
        known = path in self._days or path in self._notes
        if is_markdown(path) and (known or len(self._days) + len(self._notes) < _MOST_PAGES):
            with suppress(BadInput):
                in_stream = self._views.layout.kind_of(path) == "stream" and part.startswith("^")
                return self._captures(path).get(part[1:]) if in_stream else self._passage(path, part)
        return None

    @cached_property
    def _resolver(self) -> LinkResolver:
        return self._views.resolver()

    def _captures(self, path: str) -> dict[str, Quotation]:
        if path not in self._days:
            self._days[path] = {
                said.id: Quotation(
                    clip(said.text, _QUOTED_TOKENS),
                    " · ".join(
                        filter(
                            None,
                            [said.agent, said.project, f"{short_day(said.occurred)}, {said.occurred:%H:%M}"],
                        )
                    ),
                )
                for said in self._views.captures_on(path)
            }
        return self._days[path]

    def _passage(self, path: str, part: str) -> Quotation | None:
        if path not in self._notes:
            self._notes[path] = self._views.note(path)
        note = self._notes[path]
        if (lines := lines_of(note, part)) is None:
            return None
        first = lines[0] - part.startswith("^")
        words = plain_words("\n".join(note.lines[first : min(lines[1], first + 40)]))
        return Quotation(clip(words, _QUOTED_TOKENS), note.title) if words else None
