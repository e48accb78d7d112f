"""Start `Ingest` runs and wait for them: the one way in for commands, drops and work that is owed."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

from temporalio.client import Client, WorkflowHandle

from ...brain.base.ids import short_id
from ...brain.documents import problems
from ...brain.documents.limits import Unreadable
from ...brain.documents.sources import document_of
from ...brain.documents.submitting import Missing, origin_of, submission_for
from ...brain.text.encoding import printable
from ...brain.vault import Vault
from ...schemas.documents import Document, IngestOutcome, Submission
from ...schemas.errors import NightclerkError
from ...workflows.ingest import Ingest
from .runs import result_of, start

DOCUMENTS_AT_ONCE = 100
_LONGEST_RUN = timedelta(days=7)  # a long scan, behind a queue of others


async def start_ingest(
    client: Client, vault: Vault, submission: Submission, agent: str | None = None
) -> WorkflowHandle[Any, IngestOutcome]:
    """Start an `Ingest` run. The same bytes, submitted twice at once, share one run."""
    id = f"ingest-{vault.id}-{(submission.hash or short_id(submission.name))[:16]}"
    summary = (
        "Ingest a dropped file" if submission.drop else "Ingest a file" if submission.hash else "Ingest a URL"
    )
    return await start(
        client, vault, Ingest.run, submission, summary=summary, agent=agent, id=id, timeout=_LONGEST_RUN
    )


async def ingest_all(
    client: Client,
    vault: Vault,
    sources: Sequence[str],
    *,
    again: bool,
    agent: str | None,
    author: str,
    progress: Callable[[str], None] | None,
) -> list[Document]:
    """One document for each source, in their order. No failure stops the rest."""
    room, turn, finished = asyncio.Semaphore(DOCUMENTS_AT_ONCE), asyncio.Lock(), 0
    seen: set[str] = set()

    async def outcome_of(source: str) -> IngestOutcome:
        async with turn:  # one file in memory at a time, and runs start in the order given
            try:
                submission = await asyncio.to_thread(
                    submission_for, vault, source, again=again, author=author
                )
            except Missing as error:
                return IngestOutcome(error=problems.line_for(Submission(name=printable(source)), str(error)))
            except Unreadable as error:
                name = printable(source).rstrip("/").rpartition("/")[2]
                return IngestOutcome(
                    error=problems.report(vault, Submission(name=name, origin=origin_of(source)), str(error))
                )
            repeated = (key := submission.hash or source) in seen
            seen.add(key)
            handle = await start_ingest(client, vault, submission, agent)
        outcome = await result_of(handle, progress if len(sources) == 1 else None)
        return outcome.model_copy(update={"duplicate": True}) if repeated and outcome.note else outcome

    async def one(source: str) -> Document:
        nonlocal finished
        async with room:
            try:
                outcome = await outcome_of(source)
            except NightclerkError as error:
                outcome = IngestOutcome(error=str(error))
        finished += 1
        if progress and len(sources) > 1:
            progress(f"{finished} of {len(sources)} documents finished")
        return await asyncio.to_thread(document_of, vault, printable(source), outcome)

    if progress and len(sources) > 1:
        progress(f"Reading {len(sources)} documents")
    return await asyncio.gather(*map(one, sources))
