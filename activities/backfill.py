"""The steps of `Backfill`. The words go from the files to the store, and only the cursor passes here."""

from dataclasses import dataclass

from temporalio import activity

from ..brain.vault import Vault
from ..schemas.backfill import BackfillJob, Embedding


@dataclass(frozen=True)
class BackfillActivities:
    """The library loads inside each step, so a worker that reads no history does not wait for it."""

    vault: Vault

    @activity.defn
    def begin_backfill(self) -> None:
        """It only brings the bookkeeping into line with the files."""
        from ..brain.night.backfill_steps import begin

        begin(self.vault)

    @activity.defn
    def read_history(self, job: BackfillJob) -> BackfillJob:
        """An id follows from its source, and the stream takes each id once."""
        from ..brain.backfill.reading import read_some

        return read_some(self.vault, job)

    @activity.defn
    def publish_history(self) -> None:
        """Pages are written only where they differ, and the index only catches up."""
        from ..brain.night.backfill_steps import publish

        publish(self.vault)

    @activity.defn
    def embed_history(self) -> Embedding:
        """Only what lacks a vector gets one."""
        from ..brain.night.backfill_steps import embed

        return embed(self.vault)
