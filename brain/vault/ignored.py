"""The notes that a person keeps out of git. Their words and names stay out of the pages that git does take."""

import os
from contextlib import suppress
from typing import NamedTuple

from ..base.git import GitFailed, run_git
from .repositories import repository_root
from .vault import Vault


class Ignored(NamedTuple):
    files: frozenset[str] = frozenset()
    folders: tuple[str, ...] = ()

    def covers(self, path: str) -> bool:
        return path in self.files or path.startswith(self.folders)


def ignored_by_git(vault: Vault, page: str) -> Ignored:
    """What must stay out of `page`: nothing, if git ignores that too."""
    with suppress(GitFailed, OSError):
        if (root := vault.store.root) and (place := _repository_options(vault, root)) is not None:
            with suppress(GitFailed):  # That is how git says no.
                run_git(root, *place, "check-ignore", "--", f"./{page}")
                return Ignored()
            listing = ("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")
            paths = [path for path in run_git(root, *place, *listing).split("\0") if path]
            return Ignored(frozenset(paths), tuple(path for path in paths if path.endswith("/")))
    return Ignored()


def _repository_options(vault: Vault, root: str) -> list[str] | None:
    """A `.gitignore` counts before `git init` too, so an empty repository in the state folder stands in."""
    if repository_root(root):
        return []
    if not os.path.isfile(os.path.join(root, ".gitignore")):
        return None
    if not os.path.isdir(empty := os.path.join(vault.state, "empty.git")):
        run_git(vault.state, "init", "--bare", "--template=", empty)
    return [f"--git-dir={empty}", f"--work-tree={root}"]
