"""Commit a vault that is a git repository, where the setting asks for it. Nothing is ever pushed."""

import os
import signal
from contextlib import suppress

from ...schemas.errors import NightclerkError
from ..base.locks import Busy, file_lock
from ..vault import Vault, health
from ..vault.agent_options import agent_options
from ..vault.layout import internal

_PROBLEM = "git"
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
# Git keeps old versions itself, and the home marker belongs to one machine. A clone needs only the ledger.
_IGNORED = b"*\n!ledger/\n!ledger/*\n"


class _Failed(Exception):
    pass


def commit_to_git(vault: Vault, message: str, *, seconds: float = 120) -> bool:
    """True if a commit was made. Never raises: a failure shows in the next brief.

    Only a vault that is itself the top of a repository is committed, never a project around it.
    """
    root = vault.store.root
    if root is None or not agent_options(vault).git_commit or not os.path.exists(f"{root}/.git"):
        return False
    try:
        vault.store.create(internal(".gitignore"), _IGNORED)
        with file_lock(os.path.join(vault.identity, "git.lock"), "committing to git", wait=seconds / 4):
            committed = _commit(root, message, seconds)
    except Busy:  # The other process is committing the same files.
        return False
    except (_Failed, NightclerkError, OSError) as error:
        advice = "Run `git status` in the vault, or turn off agents.git_commit."
        health.report(vault, _PROBLEM, f"The vault was not committed to git: {error}. {advice}")
        return False
    health.clear(vault, _PROBLEM)
    return committed


def _commit(root: str, message: str, seconds: float) -> bool:
    def git(*arguments: str) -> str:
        return _run(root, arguments, seconds)

    if not git("status", "--porcelain"):
        return False
    folder = git("rev-parse", "--absolute-git-dir")
    if any(os.path.exists(f"{folder}/{name}") for name in _UNDER_WAY):
        raise _Failed("a merge or rebase is under way")
    identity: list[str] = []
    if not git("config", "--default", "", "user.email"):
        identity = ["-c", "user.name=nightclerk", "-c", "user.email=nightclerk@localhost"]
    git("add", "--all")
    git(*identity, "commit", "--quiet", "--message", message)
    return True


def _run(root: str, arguments: tuple[str, ...], seconds: float) -> str:
    import subprocess

    # An agent's own repository may be named in the environment; and upkeep would outlive the hook.
    ours = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG", "GIT_EXEC_PATH")
    env = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name.startswith(ours)}
    quiet = ("-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsmonitor=false")
    with subprocess.Popen(
        ["git", "-C", root, *quiet, *arguments],
        env={**env, "NIGHTCLERK_NO_HOOKS": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired as error:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)  # Git then removes its own lock files.
            raise _Failed(f"git took over {seconds:.0f} seconds") from error
    if process.returncode:
        raise _Failed((errors or output).strip().partition("\n")[0].rstrip(".") or "git refused")
    return output.strip()
