"""Searching."""

from collections.abc import Callable, Sequence
from datetime import UTC, date
from typing import TYPE_CHECKING

from .base import Verbs

if TYPE_CHECKING:
    from ...schemas.recall import Recall
    from ...schemas.search import IndexReport, SearchResult

Names = str | Sequence[str] | None
Day = date | str | None


class SearchVerbs(Verbs):
    def search(
        self,
        query: str,
        *,
        limit: int | None = None,
        budget: int | None = None,
        rerank: bool = False,
        figures: bool = False,
        kind: Names = None,
        type: Names = None,
        domain: Names = None,
        tag: Names = None,
        by: Names = None,
        project: Names = None,
        folder: Names = None,
        since: Day = None,
        until: Day = None,
        as_of: Day = None,
    ) -> "SearchResult":
        """The passages that best answer `query`, each with why it matched; none if nothing does.

        There are at most `limit` (10, unless there is a budget), within `budget` tokens. A filter takes one
        value or several. `by` is the agent that said it. `as_of` answers with what was held true on that day.
        """
        from ...brain.search import Filters, open_index

        filters = Filters(
            kind=_names(kind),
            type=_names(type),
            domain=_names(domain),
            tag=_names(tag),
            by=_names(by),
            project=_names(project),
            folder=_names(folder),
            since=as_day(since),
            until=as_day(until),
            as_of=as_day(as_of),
        )
        return open_index(self._readable_vault).search(
            query,
            limit=limit,
            budget=budget,
            rerank=rerank,
            figures=figures,
            agent=self.agent,
            filters=filters,
        )

    def recall(self, prompt: str, *, project: str | None = None, conversation: str | None = None) -> "Recall":
        """The few passages that bear on `prompt`, as a block of at most 6,000 characters. Most prompts get none.

        With `project`, nothing of another project is recalled. `conversation` names the one that is running:
        its own exchanges are left out, and no passage is given to it twice.
        """
        from ...brain.conversations.recall import recall
        from ...brain.vault.scope import Scope

        return recall(self._readable_vault, prompt, Scope(self.agent, project), conversation)

    def index(
        self, *, rebuild: bool = False, progress: Callable[[str, int, int], None] | None = None
    ) -> "IndexReport":
        """Read what has changed and embed it. It changes no note, and goes on from where it was stopped.

        `progress` is called with the stage, how many are done, and of how many.
        """
        from ...brain.search import open_index

        return open_index(self._readable_vault).refresh(rebuild=rebuild, progress=progress)


def _names(given: Names) -> list[str]:
    return [name for name in ([given] if isinstance(given, str) else given or ()) if name]


def as_day(given: Day) -> date | None:
    from ...brain.text.dates import parse_moment

    return parse_moment(str(given), UTC).date() if given else None
