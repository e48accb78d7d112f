"""What is done before and after a backfill reads, and the share of it that a night takes up."""

from ...schemas.backfill import Embedding
from ...schemas.routing import Planner
from ..admin.upgrade import upgrade
from ..base.progress import beat
from ..models.llm.spending import spent_today
from ..projections.conversations import refresh_conversations
from ..routing import backlog, batches
from ..routing.filing.commit import commit_edit
from ..search import open_index
from ..vault import Vault
from ..vault.captures import inbox
from ..vault.captures.git_commit import ID_PREFIX, is_commit
from ..vault.captures.leaving import copy_to_stream
from ..vault.captures.reconcile import reconcile
from ..vault.changes.commit import recover
from ..vault.changes.draft import Draft

_EMBEDDED_AT_ONCE = 2000
"""Passages. More would keep the person waiting for minutes, and `up` or the night embeds them anyway."""
_COMMITS_A_CHANGE = 500
_SPENT_FOR_A_TOKEN = 3
"""Beside its captures, a packet costs instructions, notes, an answer and a check."""


def begin(vault: Vault) -> None:
    """Bring the vault and its ledger up to date, since the ledger decides what is new."""
    recover(vault)
    upgrade(vault)
    reconcile(vault)


def publish(vault: Vault) -> None:
    """Write the conversations' pages and endings, and index it all by keyword."""
    refresh_conversations(vault)
    open_index(vault).refresh(vectors=False)


def embed(vault: Vault) -> Embedding:
    index = open_index(vault)
    if index.embedder is None:
        return Embedding()
    if (waiting := index.refresh(vectors=False).without_vectors) > _EMBEDDED_AT_ONCE:
        return Embedding(waiting=waiting)
    return Embedding(waiting=index.refresh().without_vectors)


def take_up(vault: Vault, planner: Planner | None) -> None:
    """Put backfilled work in the inbox. A model gets what today's work leaves of half the day's budget."""
    _file_commits(vault)
    if planner == "offline":
        backlog.draw_rules(vault)
    elif planner and backlog.newest_day(vault):
        todays = sum(item.tokens for item in batches.list_inbox(vault, for_model=True))
        left = vault.settings.claude.token_budget // 2 - spent_today(vault)
        backlog.draw_for_model(vault, left // _SPENT_FOR_A_TOKEN - todays)


def _file_commits(vault: Vault) -> None:
    """Those that a backfill on another machine left in the inbox. No planner is asked about a commit."""
    named = [entry for entry in inbox.entries(vault) if entry.path.rpartition("/")[2].startswith(ID_PREFIX)]
    for start in range(0, len(named), _COMMITS_A_CHANGE):

        def move(draft: Draft, start: int = start) -> None:
            waiting = inbox.waiting(vault, named[start : start + _COMMITS_A_CHANGE])
            copy_to_stream(draft, commits := [item for item in waiting if is_commit(item.capture)])
            for item in (item for item in commits if draft.read(item.path) is not None):
                draft.file(item)

        commit_edit(vault, "Move commits to the stream", move)
        beat()
