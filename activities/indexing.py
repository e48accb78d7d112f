"""The steps of `Index`. Each asks the index what it lacks, so a repeat does only what is left."""

from dataclasses import dataclass

from temporalio import activity

from ..brain.vault import Vault
from ..schemas.indexing import EmbeddedSlice, Indexed, IndexJob


@dataclass(frozen=True)
class IndexActivities:
    vault: Vault

    @activity.defn
    def read_notes(self) -> Indexed:
        """Each batch of files is saved as it is read."""
        from ..brain.search import open_index

        report = open_index(self.vault).refresh(vectors=False)
        return Indexed(notes=report.notes, sections=report.sections, changed=report.changed)

    @activity.defn
    def embed_sections(self, job: IndexJob) -> EmbeddedSlice:
        """Only what lacks a vector gets one."""
        from ..brain.search import open_index

        return open_index(self.vault).embed_slice(job.sections_a_step)

    @activity.defn
    def optimise_index(self) -> Indexed:
        """It also takes in what was written meanwhile, and puts a bucket's vectors in the bucket."""
        from ..brain.search import open_index

        return Indexed.model_validate(open_index(self.vault).refresh(), from_attributes=True)
