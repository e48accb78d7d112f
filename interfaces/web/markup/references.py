"""Where a link leads, and the words that a citation stands for. One of these serves one request."""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from ....brain.markdown import LinkResolver, Note, matching_headings, parse_note
from ....brain.pages.reading import check_access
from ....brain.text.dates import short_day
from ....brain.text.tokens import clip
from ....brain.vault import Vault
from ....brain.vault.captures import stream
from ....brain.vault.layout import is_markdown
from ....schemas.errors import BadInput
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
    """Looking at a source here does not count as reading it, so it keeps no note awake."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._days: dict[str, dict[str, Quotation]] = {}
        self._notes: dict[str, Note] = {}

    def resolve(self, target: str, source: str) -> str | None:
        return self._resolver.resolve(target, source)

    def quotation(self, path: str, part: str) -> Quotation | None:
        known = path in self._days or path in self._notes
        if is_markdown(path) and (known or len(self._days) + len(self._notes) < _MOST_PAGES):
            with suppress(BadInput):
                check_access(self._vault, path, None)
                in_stream = self._vault.layout.kind_of(path) == "stream" and part.startswith("^")
                return self._captures(path).get(part[1:]) if in_stream else self._passage(path, part)
        return None

    @cached_property
    def _resolver(self) -> LinkResolver:
        from ....brain.search import open_index

        return open_index(self._vault).resolver()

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
                for said, _, _ in stream.read_page(self._vault, path)
            }
        return self._days[path]

    def _passage(self, path: str, part: str) -> Quotation | None:
        if path not in self._notes:
            self._notes[path] = parse_note(path, self._vault.store.read(path) or b"")
        note = self._notes[path]
        if (lines := lines_of(note, part)) is None:
            return None
        first = lines[0] - part.startswith("^")
        words = plain_words("\n".join(note.lines[first : min(lines[1], first + 40)]))
        return Quotation(clip(words, _QUOTED_TOKENS), note.title) if words else None
