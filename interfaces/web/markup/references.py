"""Where a link leads, and the words that a citation stands for. One of these serves one request."""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from ....brain.markdown import LinkResolver, Note, matching_headings
from ....brain.text.dates import short_day
from ....brain.text.tokens import clip
from ....brain.vault.layout import is_markdown
from ....schemas.capture import Capture
from ....schemas.errors import BadInput
from ...views import Views
from .plain import plain_words

_QUOTED_TOKENS = 120
_MOST_PAGES = 400  # Past this, a citation is still a link.
_MOST_EMBEDS = 60  # And so is an embed.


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
        self.views = views
        self._days: dict[str, dict[str, Capture]] = {}
        self._notes: dict[str, Note] = {}
        self.embeds_left = _MOST_EMBEDS

    def resolve(self, target: str, source: str) -> str | None:
        return self._resolver.resolve(target, source)

    def quotation(self, path: str, part: str) -> Quotation | None:
        if said := self.capture(path, part):
            origin = [said.agent, said.project, f"{short_day(said.occurred)}, {said.occurred:%H:%M}"]
            words = "\n".join(turn.text for turn in self.views.exchange(said).turns)
            return Quotation(clip(words, _QUOTED_TOKENS), " · ".join(filter(None, origin)))
        if (note := self.note(path)) is None or (lines := lines_of(note, part)) is None:
            return None
        first = lines[0] - part.startswith("^")
        words = plain_words("\n".join(note.lines[first : min(lines[1], first + 40)]))
        return Quotation(clip(words, _QUOTED_TOKENS), note.title) if words else None

    def capture(self, path: str, part: str) -> Capture | None:
        """The capture that `^id` names on a page of the stream."""
        if path not in self._days and self._may_read(path) and self.views.layout.kind_of(path) == "stream":
            with suppress(BadInput):
                self._days[path] = {entry.capture.id: entry.capture for entry in self.views.stream_page(path)}
        return self._days.get(path, {}).get(part.removeprefix("^"))

    def note(self, path: str) -> Note | None:
        if path not in self._notes and self._may_read(path) and self.views.layout.kind_of(path) != "stream":
            with suppress(BadInput):
                self._notes[path] = self.views.note(path)
        return self._notes.get(path)

    @cached_property
    def _resolver(self) -> LinkResolver:
        return self.views.resolver()

    def _may_read(self, path: str) -> bool:
        return is_markdown(path) and len(self._days) + len(self._notes) < _MOST_PAGES
