"""The night shift."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError

from ..activities.nightly import Routing
from ..schemas.routing import BatchRef, Ending, NightOptions, NightSummary, Snapshot
from .policy import HEARTBEAT, PAID, PATIENT, QUICK, ShowsProgress, cause_of

_LONGEST_STEP = timedelta(hours=6)
"""A first night embeds the whole vault. A step that stops making progress is noticed by its heartbeat."""


@workflow.defn
class Nightly(ShowsProgress):
    """File whatever is in the inbox now. Later captures wait for the next run."""

    @workflow.run
    async def run(self, options: NightOptions | None = None) -> NightSummary:
        night = f"{workflow.now():%Y%m%d-%H%M%S-%f}-{workflow.info().run_id[-6:]}"
        ending = Ending(night=night)
        try:
            await self._do("Catch up with the vault", Routing.begin_night, night)
            inbox: Snapshot = await self._do(
                "Copy the inbox to the stream", Routing.snapshot_inbox, night, options or NightOptions()
            )
            for number in range(inbox.batches):
                batch, part = BatchRef(night=night, number=number), f"part {number + 1} of {inbox.batches}"
                await self._do(f"Plan {part}", Routing.plan_batch, batch, retries=PAID)
                await self._do(f"File {part}", Routing.file_batch, batch)
            await self._do("Sweep, and rewrite the maps", Routing.rewrite_projections, night)
            await self._do("Lint what changed", Routing.lint_night, night)
            await self._do("Refresh the index", Routing.index_night)
        except ActivityError as error:
            ending.failure = cause_of(error)
            raise
        finally:
            self.step("Write the morning report")
            summary = await workflow.execute_activity_method(
                Routing.report_night,
                ending,
                start_to_close_timeout=QUICK,
                retry_policy=PATIENT,
                summary="Write the morning report",
            )
        counts = ", ".join(f"{count} {outcome}" for outcome, count in summary.outcomes.items())
        self.step(f"Done: {counts or 'the inbox was empty'}")
        return summary

    async def _do(
        self,
        summary: str,
        method: Callable[..., Any],
        *arguments: Any,
        retries: RetryPolicy = PATIENT,
    ) -> Any:
        self.step(summary)
        return await workflow.execute_activity_method(
            method,
            args=arguments,
            start_to_close_timeout=_LONGEST_STEP,
            heartbeat_timeout=HEARTBEAT,
            retry_policy=retries,
            summary=summary,
        )
