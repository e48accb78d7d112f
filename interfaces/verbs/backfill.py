"""Reading history."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from ...schemas.errors import BadInput
from .base import Verbs

if TYPE_CHECKING:
    from datetime import date

    from ...schemas.backfill import Backfilled, BackfillJob

Source = str | os.PathLike[str]
_MOST_SOURCES = 2000


class BackfillVerbs(Verbs):
    def backfill(
        self,
        *sources: Source | Iterable[Source],
        project: str | None = None,
        since: "date | str | None" = None,
        dry_run: bool = False,
        progress: Callable[[str], None] | None = None,
    ) -> "Backfilled":
        """Read past conversations and commits, under their own dates. Only what is new is added.

        A source is claude-code, codex or gemini, a repository, a transcript, a folder of them, or an export of
        ChatGPT or Claude. `project` chooses one project of a client's history, and names that of any other source.
        A file that cannot be read is named in its source's `error`, and does not stop the rest.
        """
        from ...brain.backfill.reading import preview, read_some
        from ...brain.backfill.sources import find_source
        from ...brain.text.dates import day_given
        from ...brain.text.encoding import printable
        from ...brain.vault.home import is_home
        from ...schemas.backfill import Backfilled, BackfillJob

        groups = ([group] if isinstance(group, str | os.PathLike) else group for group in sources)
        named = [os.fspath(source) for group in groups for source in group]
        if not named or not all(source.strip() for source in named):
            raise BadInput("Name a client, a repository, a transcript, a folder of them or an export.")
        if len(named) > _MOST_SOURCES:
            raise BadInput(f"That is over {_MOST_SOURCES:,} sources. Name the folder that holds them.")
        if project is not None and not 0 < len(project.strip()) <= 200:
            raise BadInput("A project's name has from 1 to 200 characters.")
        vault = self._vault
        job = BackfillJob(
            sources=list(map(find_source, named)),
            project=project and " ".join(printable(project).split()),
            since=day_given(since),
            here=printable(os.getcwd()),
        )
        if dry_run or not any(source.paths for source in job.sources):
            return Backfilled(
                sources=[source.read for source in preview(vault, job).sources], dry_run=dry_run
            )
        if is_home(vault):
            return self._run_backfill(job, progress)
        while not job.is_read:  # The home's workers cannot see this machine's files.
            if progress:
                progress(job.progress)
            job = read_some(vault, job)
        notice = "This is not the vault's home, so it all waits in the inbox for the next night there."
        return Backfilled(sources=[source.read for source in job.sources], notice=notice)

    def _run_backfill(self, job: "BackfillJob", progress: Callable[[str], None] | None) -> "Backfilled":
        """The same request joins a run that is under way, and an interruption cancels it."""
        import asyncio

        from ...brain.base.ids import short_id
        from ...workers.client.runs import result_of, run_blocking, start
        from ...workers.runner import temporal_for
        from ...workflows.backfill import Backfill

        vault = self._vault

        async def run() -> "Backfilled":
            async with temporal_for(vault) as client:
                id = f"backfill-{vault.id}-{short_id(job.model_dump_json())}"
                handle = await start(
                    client, vault, Backfill.run, job, summary="Backfill", agent=self.agent, id=id
                )
                try:
                    return await result_of(handle, progress)
                except asyncio.CancelledError:
                    await handle.cancel()
                    raise

        return run_blocking(run())
