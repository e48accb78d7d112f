"""One document, from its bytes or its URL to a source note with figures."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta
from typing import Any, TypeVar

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError

from ..activities.ingest import IngestActivities as Steps
from ..schemas.documents import (
    Batch,
    BatchRead,
    Extraction,
    Figures,
    GivenUp,
    IngestEnding,
    IngestOutcome,
    Pages,
    Publication,
    Refused,
    Stage,
    Submission,
    batches_of,
)
from .policy import HEARTBEAT, PAID, PATIENT, Queue, ShowsProgress, cause_of, run_activity

Input = TypeVar("Input")
Result = TypeVar("Result")

BATCHES_AT_ONCE = 8
_READER_HEARTBEAT = timedelta(seconds=30)  # a reader beats every second, so a dead worker is soon noticed
_LONGEST_STEP = timedelta(hours=6)
# Priorities: every document's text comes before any document's figures.
_SURVEY, _FETCH, _FIGURES, _LINKS = 1, 2, 4, 5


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
                submission = await _run(Steps.fetch_document, submission, "Fetch", "documents", _FETCH, PAID)
        except ActivityError as error:
            return await _give_up(submission, cause_of(error))
        extraction: Extraction | None = None
        try:
            extraction = await _run(Steps.begin_ingest, submission, "Admit")
            if extraction.fresh:
                await self._extract(extraction)
            return await self._annotate(extraction)
        except ActivityError as error:
            if extraction and isinstance(error.cause, ApplicationError) and error.cause.type == "Unreadable":
                refused = Refused(extraction=extraction, cause=cause_of(error))
                return await _run(Steps.refuse_document, refused, "Refuse")
            cause = f"was not finished. {cause_of(error).rstrip('.')}. Ingest it again to carry on."
            outcome = await _give_up(submission, cause)
            raise ApplicationError(outcome.error or cause, non_retryable=True) from error

    async def _extract(self, extraction: Extraction) -> None:
        def read_pages(batch: Batch, summary: str) -> Awaitable[BatchRead]:
            return _run(Steps.read_pages, Pages(extraction=extraction, batch=batch), summary, "documents")

        def read_figures(batch: Batch | None, summary: str) -> Awaitable[None]:
            figures = Figures(extraction=extraction, batch=batch)
            return _run(Steps.read_figures, figures, summary, "documents", _FIGURES)

        self.step("Reading the text")
        survey = await _run(Steps.survey_document, extraction, "Survey", "documents", _SURVEY)
        if survey.has_text and not extraction.replaces and (survey.pages or survey.unread_figures):
            await _publish(extraction, "skimmed")

        batches = batches_of(survey.pages)
        read = await self._in_batches(read_pages, batches, "Reading pages")
        with_figures = [batch for batch, found in zip(batches, read, strict=True) if found.unread_figures]
        if with_figures and not extraction.replaces and any(found.scanned for found in read):
            await _publish(extraction, "read")

        await self._in_batches(read_figures, with_figures, "Reading the figures on pages")
        if survey.unread_figures:
            self.step("Reading the figures")
            await read_figures(None, "Read the figures")
        await _publish(extraction, "complete")

    async def _annotate(self, extraction: Extraction) -> IngestOutcome:
        self.step("Describing and linking")
        try:
            described = await _run(
                Steps.describe_figures, extraction, "Describe the figures", "models", retry=PAID
            )
            if extraction.fresh or described.ready:
                await _run(Steps.annotate_source, extraction, "Index and link", priority=_LINKS)
            waiting = described.waiting
        except ActivityError as error:  # the source is whole without them
            waiting = cause_of(error)
        return await _run(Steps.end_ingest, IngestEnding(extraction=extraction, waiting=waiting), "Finish")

    async def _in_batches(
        self, read: Callable[[Batch, str], Awaitable[Result]], batches: Sequence[Batch], doing: str
    ) -> list[Result]:
        room, done = asyncio.Semaphore(BATCHES_AT_ONCE), 0
        total = sum(batch.last - batch.first + 1 for batch in batches)

        async def one(batch: Batch) -> Result:
            nonlocal done
            async with room:
                self.step(f"{doing}: {done} of {total}")
                result = await read(batch, f"{doing} {batch.first} to {batch.last}")
                done += batch.last - batch.first + 1
                self.step(f"{doing}: {done} of {total}")
                return result

        return await asyncio.gather(*map(one, batches))


def _publish(extraction: Extraction, stage: Stage) -> Awaitable[None]:
    return _run(
        Steps.publish_source, Publication(extraction=extraction, stage=stage), f"Commit the {stage} note"
    )


def _give_up(submission: Submission, cause: str) -> Awaitable[IngestOutcome]:
    return _run(Steps.give_up_document, GivenUp(submission=submission, cause=cause), "Report")


def _run(
    method: Callable[[Any, Input], Result],
    input: Input,
    summary: str,
    queue: Queue = "vault",
    priority: int | None = None,
    retry: RetryPolicy = PATIENT,
) -> Awaitable[Result]:
    heartbeat = _READER_HEARTBEAT if queue == "documents" else HEARTBEAT
    return run_activity(
        method,
        input,
        summary=summary,
        queue=queue,
        retry=retry,
        limit=_LONGEST_STEP,
        heartbeat=heartbeat,
        priority=priority,
    )
