"""Commit a vault that is a git repository, where the setting asks for it. Nothing is ever pushed."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...schemas.errors import NightclerkError
from ..base.git import GitFailed, run_git
from ..base.ids import digest, short_id
from ..base.locks import Busy, file_lock
from ..vault import Vault, health, trust
from ..vault.agent_options import agent_options
from ..vault.home import keep_bookkeeping_from_git

_PROBLEM = "git"
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
# Git can be told to run a program in dozens of ways, so this lists the keys that cannot.
_HARMLESS = re.compile(
    r"core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks"
    r"|autocrlf|eol|safecrlf|quotepath|longpaths|untrackedcache)|extensions\.(objectformat|refstorage)"
    r"|user\.(name|email)|remote\..*\.(url|pushurl|fetch|push)|submodule\..*\.(url|active)"
    r"|(branch|pull|push|init|color|advice)\..*"
)


def commit_to_git(vault: Vault, message: str, *, seconds: float = 120) -> bool:
    """Commit the vault's files to its git repository.

    True if a commit was made. Never raises: a failure shows in the next brief.

    Only a vault that is itself the top of a repository is committed, never a project around it.
    """
    if (root := _repository(vault)) is None:
        return False
    try:
        if withheld := trust.unagreed(list(_asked(root, root)), vault.state):
            health.report(vault, _PROBLEM, f"The vault was not committed to git. {trust.advice(withheld)}")
            return False
        keep_bookkeeping_from_git(vault)
        with file_lock(os.path.join(vault.identity, "git.lock"), "committing to git", wait=seconds / 4):
            committed = _commit(root, message, seconds)
    except Busy:  # The other process is committing the same files.
        return False
    except (GitFailed, NightclerkError, OSError) as error:
        advice = "Run `git status` in the vault, or turn off agents.git_commit."
        health.report(vault, _PROBLEM, f"The vault was not committed to git: {error}. {advice}")
        return False
    health.clear(vault, _PROBLEM)
    return committed


def requests(vault: Vault) -> list[trust.Request]:
    """What a commit would run or obey. A vault that was copied or synced brings its `.git` along."""
    with suppress(GitFailed, OSError):
        return list(_asked(root, root)) if (root := _repository(vault)) else []
    return []


def _repository(vault: Vault) -> str | None:
    root = vault.store.root
    return root if root and agent_options(vault).git_commit and os.path.exists(f"{root}/.git") else None


def _asked(root: str, repository: str) -> Iterator[trust.Request]:
    def request(part: str, shown: list[str], hashes: list[str], meaning: str) -> trust.Request:
        name = os.path.relpath(f"{repository}/.git/{part}", root)
        return trust.Request(ascii(name)[1:-1], json.dumps(shown), meaning, short_id(*shown, *hashes))

    fields = run_git(repository, "config", "--list", "--show-scope", "--null").split("\0")
    pairs = [
        entry.partition("\n")[::2]
        for scope, entry in zip(fields[::2], fields[1::2], strict=False)
        if scope in ("local", "worktree")
    ]
    odd = [(key, value) for key, value in pairs if not _HARMLESS.fullmatch(key)]
    folder, hooks = (
        os.path.join(repository, run_git(repository, "rev-parse", *question).removesuffix("\n"))
        for question in (["--git-common-dir"], ["--git-path", "hooks"])
    )
    if not _within(root, folder):
        odd.append(("gitdir", os.path.realpath(folder)))
    if odd:
        scripts = [name for _, value in odd for name in trust.named_files(value, root)]
        yield request("config", list(map("=".join, odd)), scripts, "have git obey this when it commits")
    if os.path.isdir(hooks) and (odd or _within(root, os.path.dirname(hooks))):
        paths = (
            os.path.join(hooks, name) for name in sorted(os.listdir(hooks)) if not name.endswith(".sample")
        )
        if found := [path for path in paths if os.path.isfile(path)]:
            texts = [Path(path).read_bytes() for path in found]
            scripts = [name for text in texts for name in trust.named_files(text.decode("latin-1"), root)]
            shown = [os.path.relpath(path, root) for path in found]
            yield request(
                "hooks", shown, [*map(digest, texts), *scripts], "run these programs when git commits"
            )
    # Git looks into each nested repository that it tracks, and obeys that one's configuration there.
    for entry in run_git(repository, "ls-files", "--stage", "-z").split("\0"):
        if entry.startswith("160000 "):
            nested = os.path.join(repository, entry.partition("\t")[2])
            if os.path.exists(f"{nested}/.git") and not os.path.islink(nested):
                yield from _asked(root, nested)


def _within(root: str, path: str) -> bool:
    return Path(path).resolve().is_relative_to(Path(root).resolve())


def _commit(root: str, message: str, seconds: float) -> bool:
    def git(*arguments: str) -> str:
        return run_git(root, *arguments, seconds=seconds).strip()

    if not git("status", "--porcelain"):
        return False
    folder = git("rev-parse", "--absolute-git-dir")
    if any(os.path.exists(f"{folder}/{name}") for name in _UNDER_WAY):
        raise GitFailed("a merge or rebase is under way")
    identity: list[str] = []
    if not git("config", "--default", "", "user.email"):
        identity = ["-c", "user.name=nightclerk", "-c", "user.email=nightclerk@localhost"]
    git("add", "--all")
    git(*identity, "commit", "--quiet", "--message", message)
    return True
