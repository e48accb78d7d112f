"""Make an edit afresh until nobody else's comes between the reading and the writing."""

from collections.abc import Callable, Sequence
from itertools import count

from ...base.ids import short_id
from ..vault import Vault
from . import log
from .commit import Commit, commit, recover_if_home
from .draft import Draft

_ATTEMPTS = 6


def commit_afresh(
    vault: Vault,
    fill: Callable[[Draft], object],
    *,
    author: str,
    reason: str,
    key: Sequence[str] = (),
    through: Commit = commit,
) -> bool:
    """Fill a draft and commit it, starting again if a page changed meanwhile.

    False if the pages kept changing, or one was refused. With a `key` the edit is made only once.
    """
    for _ in range(_ATTEMPTS):
        recover_if_home(vault)
        identity = _open_id(vault, key) if key else None
        if key and identity is None:
            return True
        fill(draft := Draft(vault))
        outcome = draft.commit(author=author, reason=reason, id=identity, through=through)
        if outcome.status == "done" or outcome.refusal:
            return outcome.status == "done"
    return False


def _open_id(vault: Vault, key: Sequence[str]) -> str | None:
    """The id for the next try at `key`, or None if one is done. A try that was stopped has used its id."""
    for attempt in count():
        if (outcome := log.outcome(vault, identity := short_id(*key, str(attempt)))) is None:
            return identity
        if outcome.status == "done":
            return None
