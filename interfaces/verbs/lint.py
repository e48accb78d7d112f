"""Checking a vault."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .base import Verbs

if TYPE_CHECKING:
    from ...schemas.lint import LintReport


class LintVerbs(Verbs):
    def lint(self, *, fix: bool = False, rules: Sequence[str] = (), skip: Sequence[str] = ()) -> "LintReport":
        """Check every note, by all rules that are on or only by `rules`. Any folder of notes will do.

        No note is changed unless `fix` asks for the safe repairs, which are one change.
        """
        from ...brain.lint.passes import deep_pass

        if not fix:
            return deep_pass(self._readable_vault, rules=rules, skip=skip, agent=self.agent)

        from ...workers.client.relay import commit_anywhere

        repairs = (self._author, commit_anywhere)
        return deep_pass(self._vault, rules=rules, skip=skip, agent=self.agent, fix=repairs)
