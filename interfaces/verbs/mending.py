"""Putting a filing or a note right. Each verb is one change that can be undone."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .base import Verbs

if TYPE_CHECKING:
    from ...schemas.mending import Fate, Verb, Whereabouts
    from ...schemas.notes import Written


class MendingVerbs(Verbs):
    def correct(self, id: str, text: str, *, line: str | None = None) -> "Written":
        """Put `text` in place of what was filed from a capture. The stream keeps what was said.

        Where several lines cite the capture, `line` is any part of the one that is meant.
        """
        return self._mend("correct", id, text, line)

    def move(self, id: str, note: str, *, line: str | None = None) -> "Written":
        """Send a capture's lines, or the one named, to a note, which is created if need be.

        A capture with no line gets one. Like captures follow it from the next night on.
        """
        return self._mend("move", id, note, line)

    def drop(self, id: str, *, line: str | None = None) -> "Written":
        """Take out a capture's lines, or the one named, and stop briefing and recalling those words."""
        return self._mend("drop", id, "", line)

    def rename(self, path: str, new: str) -> "Written":
        """Give a note another path, or another name in its folder, and mend every link to it."""
        return self._mend("rename", path, new, None)

    def merge(self, path: str, into: str) -> "Written":
        """Add all of one note to another, which keeps the old name as an alias, and mend every link."""
        return self._mend("merge", path, into, None)

    def whereabouts(self, ids: Sequence[str]) -> "list[Whereabouts]":
        """Where each of these captures is now."""
        from ...brain.base.ids import capture_id
        from ...brain.mending.whereabouts import whereabouts

        return whereabouts(self._vault, list(map(capture_id, ids)), self.agent)

    def fate(self, reference: str) -> "Fate | None":
        """What became of a note or a question that is gone, by its path or the question's id."""
        from ...brain.mending.whereabouts import fate

        return fate(self._vault, reference, self.agent)

    def _mend(self, verb: "Verb", target: str, to: str, line: str | None) -> "Written":
        from ...brain.mending.requests import carry_out
        from ...brain.text.encoding import printable
        from ...schemas.mending import Mend
        from ...workers.client.relay import commit_anywhere

        mend = Mend(do=verb, target=printable(target), to=printable(to), line=line, agent=self.agent)
        return carry_out(self._vault, mend, commit_anywhere)
