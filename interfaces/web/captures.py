"""Captures as the pages list them: each in a line, with where it is now."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from ...brain.text.tokens import clip
from ...schemas.capture import Capture
from ...schemas.mending import Standing, Whereabouts
from ..views import CitedLine, Views
from ..views.browse import Conversation
from .markup.typed import capture_html
from .visit import Visit

_GIST_TOKENS = 45


class Row(NamedTuple):
    views: Views
    capture: Capture
    state: Standing
    lines: list[CitedLine]
    """Those that cite it now."""

    @property
    def gist(self) -> str:
        """Its opening words. For an exchange, those of whoever spoke first."""
        opening = "".join(turn.text for turn in self.views.exchange(self.capture).turns[:1])
        return clip(" ".join(opening[:2000].split()), _GIST_TOKENS)

    @property
    def html(self) -> Markup:
        return capture_html(self.views, self.capture)

    @property
    def conversation(self) -> Conversation | None:
        return (
            self.views.browse.conversation(self.capture.conversation) if self.capture.conversation else None
        )


def rows(visit: Visit, captures: Sequence[Capture]) -> list[Row]:
    places = visit.brain.whereabouts([said.id for said in captures]) if captures else []
    return [
        Row(visit.views, said, place.standing, list(_lines(visit, place)))
        for said, place in zip(captures, places, strict=True)
    ]


def rows_of(visit: Visit, ids: Sequence[str]) -> list[Row]:
    """One that was forgotten is left out."""
    found = visit.views.captures(ids)
    return rows(visit, [found[name] for name in ids if name in found])


def _lines(visit: Visit, place: Whereabouts) -> Iterator[CitedLine]:
    for found in place.lines:
        if (note := visit.references.note(found.path)) and (
            line := visit.views.filed_lines(note).get(found.line)
        ):
            yield line
