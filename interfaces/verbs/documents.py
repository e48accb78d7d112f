"""The verbs of documents."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ...schemas.errors import BadInput
from .base import Verbs

if TYPE_CHECKING:
    from ...schemas.documents import Cited, Ingested

Source = str | os.PathLike[str]


class DocumentVerbs(Verbs):
    def ingest(
        self,
        *sources: Source | Iterable[Source],
        again: bool = False,
        progress: Callable[[str], None] | None = None,
    ) -> "Ingested":
        """Make a source note of each file, of each file in a folder, or of each URL, and wait until all are done.

        A paper can be named by its DOI or its arXiv, PubMed or PMC id.

        A document that cannot be read has an `error`, and does not stop the rest. With `again`, a document
        that is a source already is extracted anew; it can be named by its note.
        """
        from ...brain.documents.submitting import expand
        from ...schemas.documents import Ingested
        from ...workers.client.ingestion import ingest_all
        from ...workers.client.runs import run_blocking
        from ...workers.runner import temporal_for

        groups = ([group] if isinstance(group, str | os.PathLike) else group for group in sources)
        named = [os.fspath(source) for group in groups for source in group]
        if not named or not all(source.strip() for source in named):
            raise BadInput("Name a file, a folder or a URL to ingest.")
        found = list(expand(self._vault, named))

        async def ingest() -> Ingested:
            async with temporal_for(self._vault) as client:
                documents = await ingest_all(
                    client,
                    self._vault,
                    found,
                    again=again,
                    agent=self.agent,
                    author=self._author,
                    progress=progress,
                )
            return Ingested(documents=documents)

        return run_blocking(ingest())

    def cite(self, *paths: str | Iterable[str]) -> "Cited":
        """BibTeX for each source, from the properties of its note. Name it as for `read`, or by its folder or title."""
        from ...brain.documents.bibtex import cite

        named = [path for group in paths for path in ([group] if isinstance(group, str) else group)]
        if not named:
            raise BadInput("Name a source note to cite.")
        return cite(self._readable_vault, named, self.agent)
