"""A weekly pass's line in the month's log."""

from .ids import short_id
from .routing.reports import log_line
from .vault import Vault
from .vault.draft import Draft

_ATTEMPTS = 5


def log_pass(vault: Vault, kind: str, text: str, run: str) -> None:
    """Once for each `run`, however often it is called."""
    for _ in range(_ATTEMPTS):  # The night may be adding its own line.
        draft = Draft(vault)
        log_line(draft, kind, text)
        if (
            draft.commit(author=kind, reason=f"Log the {kind} run", id=f"log-{short_id(kind, run)}").status
            != "stale"
        ):
            return
