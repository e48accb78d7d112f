"""Reading and editing notes, and taking edits back."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ...brain.text.tokens import estimate_tokens
from ...schemas.errors import BadInput
from .base import Verbs

if TYPE_CHECKING:
    from ...schemas.change import History, Undone
    from ...schemas.notes import Page, Written


class NoteVerbs(Verbs):
    def read(
        self, path: str, *, section: str | None = None, tier: str | None = None, links: bool = True
    ) -> "Page":
        """A note by its path or name, or a capture by its id or citation. This counts as use of the note.

        `tier` is "large", "base" or "small" for a summary, or "full" for the whole of a sleeping note.
        `links=False` leaves out links and backlinks, which need the search index.
        """
        from ...brain.pages.reading import read_page
        from ...brain.vault.usage import record_read

        if section and tier:
            raise BadInput("A tier is of the whole note. Ask for a section or a tier, not both.")
        vault = self._readable_vault
        page = read_page(vault, path, agent=self.agent, section=section)
        if tier:
            from ...brain.sleep.reading import text_at

            page.text, page.lines = text_at(vault, page.path, tier), None
            page.tokens = estimate_tokens(page.text)
        record_read(vault, page.path)
        if links:
            from ...brain.search import open_index

            found = open_index(vault).links_of(page.path, agent=self.agent)
            page.links, page.backlinks = found.links, found.backlinks
        return page

    def write(
        self,
        path: str,
        text: str | None = None,
        *,
        append: bool = False,
        section: str | None = None,
        properties: Mapping[str, str | Sequence[str]] | None = None,
        expect: str | None = None,
        allow_similar: bool = False,
        reason: str | None = None,
    ) -> "Written":
        """Create a note, `append` to it, replace a `section` (or append to one), or set `properties`.

        `expect` is the hash from `read`: the write is refused if the note has changed since. Replacing a whole
        note needs it.
        """
        from ...brain.pages.writing import write
        from ...schemas.notes import Edit
        from ...workers.client.relay import commit_anywhere

        values = {
            key: list(map(str, value)) if isinstance(value, list | tuple) else str(value)
            for key, value in (properties or {}).items()
        }
        edit = Edit(
            path=path,
            text=text,
            append=append,
            section=section,
            properties=values,
            expect=expect,
            allow_similar=allow_similar,
        )
        return write(self._vault, edit, agent=self.agent, reason=reason, through=commit_anywhere)

    def history(self, path: str | None = None, *, limit: int | None = None, diff: bool = False) -> "History":
        """The changes to the vault, or to one file or folder in it, newest first."""
        from ...brain.pages.reading import relative_path
        from ...brain.vault.changes.history import history

        path = relative_path(self._vault, path.rstrip("/")) if path else None
        return history(self._vault, path, limit=limit, diffs=diff, agent=self.agent)

    def undo(self, id: str, *, dry_run: bool = False) -> "Undone":
        """Reverse a change's lines, keeping later edits. Each capture that it filed gets a question in Review.

        `dry_run` gives the same account, and changes nothing.
        """
        from ...brain.lint.passes import after_undo
        from ...brain.mending.undoing import undo
        from ...workers.client.relay import commit_anywhere

        undone = undo(self._vault, id, agent=self.agent, commit=commit_anywhere, dry_run=dry_run)
        if undone.applied and not undone.already:
            after_undo(self._vault, id)
        return undone
