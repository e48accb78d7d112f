"""Asking the vault, and making it forget."""

from typing import TYPE_CHECKING

from ...schemas.errors import Conflict, NightclerkError
from .base import Verbs

if TYPE_CHECKING:
    from ...schemas.answers import Answer
    from ...schemas.forget import Forgotten


class RecallVerbs(Verbs):
    def ask(self, question: str, *, save: bool = False) -> "Answer":
        """A brief answer with checked quotes if Claude is turned on, else the cited passages.

        `save` files the answer as a note.
        """
        from ...brain.answers import ask, draft_record
        from ...workers.relay import commit_anywhere

        vault = self._vault if save else self._readable_vault
        answer = ask(vault, question, self.agent)
        try:
            draft, path = draft_record(vault, answer, author=self._author, save=save)
            change = draft.change(author=self._author, reason="Save an answer" if path else "Log a question")
            if commit_anywhere(vault, change, draft.contents).status != "done":
                raise Conflict("The vault changed meanwhile. Ask again.")
            answer.saved = path
        except NightclerkError as error:  # A vault that we may only read still gives its answer.
            if save:
                answer.notice = f"The answer was not saved: {error}"
        return answer

    def forget(self, id: str, *, apply: bool = False) -> "Forgotten":
        """Show everything that holds a capture's words; with `apply`, remove it all. That cannot be undone."""
        from ...brain.forget import forget

        return forget(self._vault, id, apply=apply, author=self._author)
