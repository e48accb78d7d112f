"""Searching one vault's index."""

import threading
from functools import lru_cache, partial

from ...schemas.errors import BadInput, NotFound, Unavailable
from ...schemas.search import Filters, NoteLinks, Related, SearchResult
from ..base import telemetry
from ..index.columns import Wanted
from ..index.index import SectionIndex
from ..index.reader import Reader
from ..models.transformer import Reranker
from ..vault.scope import Scope
from ..vault.vault import Vault
from . import graph
from .query import Request, answer
from .ranking import CANDIDATES

DEFAULT_LIMIT = 10
MAX_LIMIT = 1000
MAX_QUERY_CHARACTERS = 20_000
KINDS = (
    "note", "inbox", "stream", "memory", "state", "agent", "review", "source", "archive",
    "home", "map", "report", "template", "conventions", "conversation", "canvas",
)  # fmt: skip

_OPEN_AT_ONCE = 8
_SUBJECTS = ("note", "source", "memory")
_open: dict[tuple[object, ...], "Index"] = {}
_opening = threading.Lock()
_reranker = lru_cache(maxsize=1)(Reranker)


def open_index(vault: Vault) -> "Index":
    """The vault's index, shared by every thread of this process."""
    key = (vault.state, vault.layout, vault.config.timezone, vault.reachable)
    with _opening:
        _open[key] = _open.pop(key, None) or Index(vault)
        if len(_open) > _OPEN_AT_ONCE:
            del _open[next(iter(_open))]
        return _open[key]


class Index(SectionIndex):
    def search(
        self,
        query: str,
        *,
        limit: int | None = None,
        budget: int | None = None,
        rerank: bool = False,
        figures: bool = False,
        agent: str | None = None,
        project: str | None = None,
        filters: Filters | None = None,
    ) -> SearchResult:
        """The best passages: `limit` of them (10 unless there is a budget), within `budget` tokens.

        `agent` and `project` say who asks and where, as in `Scope`.
        """
        filters = filters or Filters()
        query = query.encode("utf-8", "replace").decode()
        _check(query, limit, budget, filters)
        request = Request(query, limit or (MAX_LIMIT if budget else DEFAULT_LIMIT), budget, self.vault.now())
        scope, wanted = Scope(agent, project), Wanted(filters, figures)
        with telemetry.span("index search", timed="nightclerk.search.duration") as measured:
            try:
                result = self._search(request, scope, wanted, rerank)
            except Unavailable as fault:
                # While a bucket is down, the captures waiting to be sent are all that can be vouched for.
                if self.vault.store.root or not (hits := answer(self.outbox(scope, wanted), request, None)):
                    raise
                notice = f"{fault} Only the captures in this machine's outbox were searched."
                result = SearchResult(query=query, mode="keyword", hits=hits, notice=notice)
            measured["nightclerk.hits"] = len(result.hits)
        return result

    def _search(self, request: Request, scope: Scope, wanted: Wanted, rerank: bool) -> SearchResult:
        if self.vault.fault:
            raise Unavailable(str(self.vault.fault))
        reranker, notices = self._load_reranker() if rerank else (None, [])
        ask = partial(answer, request=request, reranker=reranker)
        hits, outcome = self.answer(scope, wanted, ask, lambda hits: (hit.path for hit in hits))
        if not hits:
            where = " within these filters" if wanted != Wanted() else ""
            notices.insert(0, f"Nothing in the vault answers this{where}.")
        mode, told = "hybrid" if outcome.by_meaning else "keyword", " ".join([*notices, *outcome.notices])
        return SearchResult(query=request.query, mode=mode, hits=hits, notice=told or None)

    def links_of(self, path: str, agent: str | None = None) -> NoteLinks:
        resolver = self.resolver()
        with self.catalogue(Scope(agent)) as reader:
            return graph.links_of(reader, resolver, path)

    def related(self, text: str | None = None, path: str | None = None, limit: int = 5) -> list[Related]:
        """Notes, sources and memories on the subject of `text`, or of the note at `path`, but not that note."""

        def ask(reader: Reader) -> list[Related]:
            subject = text
            if subject is None:
                if not (own := reader.within(Scope()).sections([path or ""])):
                    raise NotFound(f"There is no note at {path}. Check the path.")
                subject = "\n".join(section.embedded for section in own[:3])
            vector = reader.embedder.embed_query(subject[:2000]) if reader.embedder else None
            evidence = reader.evidence(subject[:2000], vector, max(CANDIDATES, 20 * limit))
            return graph.related_notes(reader, evidence, limit)

        return self.answer(Scope(kinds=_SUBJECTS), Wanted(except_path=path), ask, lambda _: ())[0]

    def _load_reranker(self) -> tuple[Reranker | None, list[str]]:
        name = self.vault.settings.search.reranker
        try:
            return _reranker(name), []
        except Unavailable as error:
            return None, [f"Not reranked: {name} is not in use, because {error}. Check `search.reranker`."]


def _check(query: str, limit: int | None, budget: int | None, filters: Filters) -> None:
    if not query.strip():
        raise BadInput("The query is empty. Give some words to search for.")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise BadInput(
            f"The query is longer than {MAX_QUERY_CHARACTERS:,} characters. Search for a part of it."
        )
    if limit is not None and not 1 <= limit <= MAX_LIMIT:
        raise BadInput(f"The limit must be from 1 to {MAX_LIMIT:,}, not {limit}.")
    if budget is not None and budget < 1:
        raise BadInput(f"The budget must be at least 1 token, not {budget}.")
    if unknown := [kind for kind in filters.kind if kind.lower() not in KINDS]:
        raise BadInput(f"There is no kind {unknown[0]!r}. Choose from {', '.join(KINDS)}.")
    if filters.since and filters.until and filters.since > filters.until:
        raise BadInput(f"`since` ({filters.since}) is after `until` ({filters.until}). Swap them.")
