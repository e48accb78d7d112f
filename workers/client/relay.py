"""Commit a change from wherever we are: here if this is the vault's home, else through its `Edit` workflow."""

from collections.abc import Mapping

from ...brain.vault import Vault
from ...brain.vault.changes.commit import commit, stage
from ...schemas.change import Change, Outcome
from ...schemas.errors import NotHome
from .up_address import cluster_configured


def commit_anywhere(vault: Vault, change: Change, contents: Mapping[str, bytes]) -> Outcome:
    """Commit a change here, or through the home.

    Raises `NotHome` if the home is elsewhere and there is no shared Temporal to reach it by.
    """
    try:
        return commit(vault, change, contents)
    except NotHome:
        if not cluster_configured():
            raise
    from .runs import run_blocking

    stage(vault, contents)
    return run_blocking(_through_home(vault, change))


async def _through_home(vault: Vault, change: Change) -> Outcome:
    from ...workflows.edit import Edit
    from .connection import connect
    from .runs import plain_outages, require_home_worker, result_of, start

    with plain_outages():
        await require_home_worker(client := await connect(), vault)
        summary = "An edit from another machine"
        return await result_of(
            await start(client, vault, Edit.run, change, summary=summary, agent=change.author)
        )
