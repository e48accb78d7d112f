"""Asking the vault, and making it forget."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from ...schemas.errors import BadInput, Conflict, NightclerkError
from .base import Verbs

if TYPE_CHECKING:
    from ...brain.vault.changes.draft import Draft
    from ...schemas.answers import Answer
    from ...schemas.forget import Forgotten


class AskVerbs(Verbs):
    def ask(self, question: str, *, save: bool = False) -> "Answer":
        """A brief answer with checked quotes if a model is chosen, else the cited passages.

        `save` files the answer as a note.
        """
        from ...brain.ask import add_record, ask
        from ...brain.vault.changes.retry import commit_afresh
        from ...workers.client.relay import commit_anywhere

        vault = self._vault if save else self._readable_vault
        answer = ask(vault, question, self.agent)
        saved: list[str | None] = []

        def record(draft: "Draft") -> None:
            saved.append(add_record(draft, answer, author=self._author, save=save))

        try:
            reason = "Save an answer" if save and answer.known else "Log a question"
            if not commit_afresh(vault, record, author=self._author, reason=reason, through=commit_anywhere):
                raise Conflict("The vault kept changing. Ask again.")
            answer.saved = saved[-1]
        except NightclerkError as error:  # A vault that we may only read still gives its answer.
            if save:
                answer.notice = f"The answer was not saved: {error}"
        return answer

    def research(self, topic: str, *, project: str | None = None) -> "Answer":
        """Search in several rounds, and write a note of checked, cited claims and of what is not known.

        `project`, by default the enclosing git repository, leaves out other projects; "" covers them all.
        With no model there is no note, and the citations are the closest passages.
        """
        from ...brain.ask import add_research, research
        from ...brain.vault.changes.retry import commit_afresh
        from ...brain.vault.projects import project_of
        from ...brain.vault.scope import Scope
        from ...workers.client.relay import commit_anywhere

        if not topic.strip():
            raise BadInput("The topic is empty. Say what to research.")
        vault = self._readable_vault
        project = project_of(vault, os.curdir) if project is None else project
        found = research(vault, topic, Scope(self.agent, project or None))
        saved: list[str] = []

        def record(draft: "Draft") -> None:
            saved.append(add_research(draft, found, author=self._author))

        try:
            if found.claims:
                reason = "Write up research"
                if not commit_afresh(
                    self._vault, record, author=self._author, reason=reason, through=commit_anywhere
                ):
                    raise Conflict("The vault kept changing.")
                found.answer.saved = saved[-1]
        except NightclerkError as error:  # The answer has been paid for.
            found.answer.notice = f"The note was not saved: {error}"
        return found.answer

    def forget(self, id: str, *, apply: bool = False) -> "Forgotten":
        """Show everything that holds a capture's words; with `apply`, remove it all. That cannot be undone."""
        from ...brain.forget.forget import forget

        def in_temporal(holds: Callable[[bytes], bool]) -> list[str]:
            from ...workers.forgetting import forget_in_temporal

            return forget_in_temporal(self._vault, holds)

        return forget(self._vault, id, apply=apply, agent=self.agent, elsewhere=in_temporal)
