"""One document, from its bytes or its URL to a source note with figures."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta
from typing import Any, TypeVar

from temporalio import workflow
from temporalio.common import Priority, RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError

from ..activities.ingest import Documents
from ..schemas.documents import Batch, BatchRead, Extraction, IngestOutcome, Stage, Submission, Survey
from ..schemas.page_batches import batches_of
from .policy import HEARTBEAT, PAID, PATIENT, Queue, ShowsProgress, cause_of, sibling_queue

Result = TypeVar("Result")

BATCHES_AT_ONCE = 8
_READER_HEARTBEAT = timedelta(seconds=30)  # a reader beats every second, so a dead worker is soon noticed
_LONGEST_STEP = timedelta(hours=6)
# Lower goes first, and 3 is the default: every document's text comes before any document's figures.
_URGENCY = {"fetch_document": 2, "survey_document": 1, "read_figures": 4, "annotate_source": 5}


@workflow.defn
class Ingest(ShowsProgress):
    """The note is committed as soon as there is text to search, and again as more is known.

    A document that cannot be read is a result. A fault fails the run, and leaves what was read for the next.
    """

    @workflow.run
    async def run(self, submission: Submission) -> IngestOutcome:
        try:
            if submission.hash is None:
                self.step("Fetching")
                submission = await _call(
                    Documents.fetch_document, "documents", "Fetch", submission, retry=PAID
                )
        except ActivityError as error:
            return await _call(Documents.give_up_document, "vault", "Report", submission, cause_of(error))
        extraction: Extraction | None = None
        try:
            extraction = admitted = await _call(Documents.admit_document, "vault", "Admit", submission)
            if admitted.fresh:
                await self._extract(admitted)
            return await self._annotate(admitted)
        except ActivityError as error:
            if extraction and isinstance(error.cause, ApplicationError) and error.cause.type == "Unreadable":
                return await _call(Documents.refuse_document, "vault", "Refuse", extraction, cause_of(error))
            cause = f"was not finished. {cause_of(error).rstrip('.')}. Ingest it again to carry on."
            outcome = await _call(Documents.give_up_document, "vault", "Report", submission, cause)
            raise ApplicationError(outcome.error or cause, non_retryable=True) from error

    async def _extract(self, extraction: Extraction) -> None:
        self.step("Reading the text")
        survey: Survey = await _call(Documents.survey_document, "documents", "Survey", extraction)
        if survey.has_text and not extraction.replaces and (survey.pages or survey.unread_figures):
            await self._publish(extraction, "skimmed")

        batches = batches_of(survey.pages)
        read: list[BatchRead] = await self._in_batches(
            Documents.read_pages, extraction, batches, "Reading pages"
        )
        with_figures = [batch for batch, found in zip(batches, read, strict=True) if found.unread_figures]
        if with_figures and not extraction.replaces and any(found.scanned for found in read):
            await self._publish(extraction, "read")

        await self._in_batches(
            Documents.read_figures, extraction, with_figures, "Reading the figures on pages"
        )
        if survey.unread_figures:
            self.step("Reading the figures")
            await _call(Documents.read_figures, "documents", "Read the figures", extraction, None)
        await self._publish(extraction, "complete")

    async def _annotate(self, extraction: Extraction) -> IngestOutcome:
        self.step("Describing and linking")
        try:
            described = await _call(
                Documents.describe_figures, "models", "Describe the figures", extraction, retry=PAID
            )
            if extraction.fresh or described.ready:
                await _call(Documents.annotate_source, "vault", "Index and link", extraction)
            waiting = described.waiting
        except ActivityError as error:  # the source is whole without them
            waiting = cause_of(error)
        return await _call(Documents.finish_document, "vault", "Finish", extraction, waiting)

    async def _publish(self, extraction: Extraction, stage: Stage) -> None:
        await _call(Documents.publish_source, "vault", f"Commit the {stage} note", extraction, stage)

    async def _in_batches(
        self, step: Callable[..., Result], extraction: Extraction, batches: Sequence[Batch], doing: str
    ) -> list[Result]:
        room, done = asyncio.Semaphore(BATCHES_AT_ONCE), 0
        total = sum(batch.last - batch.first + 1 for batch in batches)

        async def one(batch: Batch) -> Result:
            nonlocal done
            async with room:
                self.step(f"{doing}: {done} of {total}")
                result = await _call(
                    step, "documents", f"{doing} {batch.first} to {batch.last}", extraction, batch
                )
                done += batch.last - batch.first + 1
                self.step(f"{doing}: {done} of {total}")
                return result

        return await asyncio.gather(*map(one, batches))


def _call(
    step: Callable[..., Result], queue: Queue, summary: str, *arguments: Any, retry: RetryPolicy = PATIENT
) -> Awaitable[Result]:
    return workflow.execute_activity_method(
        step,
        args=arguments,
        task_queue=sibling_queue(queue),
        start_to_close_timeout=_LONGEST_STEP,
        heartbeat_timeout=_READER_HEARTBEAT if queue == "documents" else HEARTBEAT,
        retry_policy=retry,
        priority=Priority(priority_key=_URGENCY.get(step.__name__)),
        summary=summary,
    )
