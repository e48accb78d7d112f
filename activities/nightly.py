"""The night's steps. What passes between them is in the store, under the night's id."""

from dataclasses import dataclass

from temporalio import activity

from ..brain.vault import Vault
from ..schemas.routing import BatchRef, Ending, NightOptions, NightSummary, Snapshot


@dataclass(frozen=True)
class Routing:
    """The library loads inside each step, so a worker that files nothing does not wait for it."""

    vault: Vault

    @activity.defn
    def begin_night(self, night: str) -> None:
        """An answer or a tick leaves its page in the change that applies it, so a repeat finds none."""
        from ..brain.night.steps import begin

        info = activity.info()
        begin(self.vault, night, info.workflow_id or "", info.workflow_run_id or "")

    @activity.defn
    def snapshot_inbox(self, night: str, options: NightOptions) -> Snapshot:
        """The stream takes each id once, and the first stored snapshot wins."""
        from ..brain.night.steps import snapshot

        return snapshot(self.vault, night, options)

    @activity.defn
    def plan_batch(self, batch: BatchRef) -> None:
        """The first stored plan wins."""
        from ..brain.night.steps import plan

        plan(self.vault, batch.night, batch.number)

    @activity.defn
    def file_batch(self, batch: BatchRef) -> None:
        """Only captures that are still in the inbox, and not in the ledger, are filed."""
        from ..brain.night.steps import file

        file(self.vault, batch.night, batch.number)

    @activity.defn
    def rewrite_projections(self, night: str) -> None:
        """Pages are written only where they differ."""
        from ..brain.night.finish import project

        project(self.vault, night)

    @activity.defn
    def lint_night(self, night: str) -> None:
        """It changes no note."""
        from ..brain.night.finish import lint

        lint(self.vault, night)

    @activity.defn
    def index_night(self) -> None:
        """The index only catches up with the store."""
        from ..brain.night.finish import refresh_index

        refresh_index(self.vault)

    @activity.defn
    def report_night(self, ending: Ending) -> NightSummary:
        """A night that has been reported is only summed up again."""
        from ..brain.night.finish import report

        return report(self.vault, ending)
