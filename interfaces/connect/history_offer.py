"""`connect` says what history lies on this machine. It counts files and commits, and reads none of them."""

import os
import shlex
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from ...brain.backfill.commits import count_commits
from ...brain.backfill.sources import find_source, history_folders, parts_of
from ...brain.vault import Vault
from ...brain.vault.agent_options import agent_options
from ...brain.vault.ignored_projects import has_ignore_file, is_listed
from ...brain.vault.repositories import find_repository
from ...schemas.errors import BadInput


class History(NamedTuple):
    sources: list[str]
    description: str
    terms: str = (
        "Reading it copies the prompts, replies and commit messages into the vault, with secrets masked. "
        "If the vault has a model, the nights send it the conversations."
    )

    @property
    def next_step(self) -> str:
        return f"Nothing is read until you run: {shlex.join(['nightclerk', 'backfill', *self.sources])}"


def find_history(vault: Vault, client: str) -> History | None:
    """The client's past conversations, and the commits of the repository that the person is in."""
    found: dict[str, str] = {}
    if history_folders(client) and (parts := parts_of(find_source(client))):
        oldest = datetime.fromtimestamp(parts[0].modified, vault.zone)
        plural = "s" * (len(parts) > 1)
        found[client] = (
            f"{len(parts):,} past conversation{plural} of {client}, going back to {oldest:%Y-%m-%d}"
        )
    here = find_repository(os.curdir)
    if here and here.root not in (vault.store.root, os.path.expanduser("~")):
        ignored = agent_options(vault).ignore_projects
        with suppress(BadInput):
            is_ignored = has_ignore_file(here.root, here) or is_listed(ignored, here.root, here)
            if not is_ignored and (commits := count_commits(here.root)):
                found[here.root] = f"{commits:,} commit{'s' * (commits > 1)} in {here.name}"
    return History(list(found), f"Found {', and '.join(found.values())}.") if found else None
