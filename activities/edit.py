"""The step of `Edit`."""

from dataclasses import dataclass

from temporalio import activity

from ..brain.vault import Vault
from ..brain.vault.changes.commit import commit
from ..schemas.change import Change, Outcome


@dataclass(frozen=True)
class EditActivities:
    vault: Vault

    @activity.defn
    def commit_change(self, change: Change) -> Outcome:
        """Commit a change from another machine. The log remembers its id, so a repeat gives the first outcome."""
        return commit(self.vault, change)
