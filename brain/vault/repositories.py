"""What tells one git repository from another, read from its files without running git."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from ..base.ids import short_id
from ..text.secrets import mask_secrets

_MOST_CLONES = 5


class Repository(NamedTuple):
    root: str
    """The top of the working tree."""
    home: str
    """The top of the main working tree, or of the one that this was cloned from on this machine."""
    remote: str
    """Host and path, in one spelling and without credentials. Empty if there is none."""
    copies: tuple[str, ...]
    """Hashes of this `.git` folder and of any that it was cloned from. They stay when a folder is moved."""
    places: tuple[str, ...]
    """Hashes of their paths."""

    @property
    def name(self) -> str:
        return os.path.basename(self.home).removesuffix(".git")


def repository_root(folder: str) -> str | None:
    """The top of the working tree around `folder`."""
    folder = os.path.abspath(folder)
    while not os.path.exists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def find_repository(folder: str) -> Repository | None:
    if (root := repository_root(folder) or repository_root(os.path.realpath(folder))) is None:
        return None
    git = _git_folder(root)
    home = root if git == _git_folder(root, own=True) else _main_tree(git)
    copies, places, remote = list[str](), list[str](), ""
    for _ in range(_MOST_CLONES):
        places.append(short_id(git))
        with suppress(OSError):  # `git init` writes this file, and nothing changes it.
            made = os.stat(os.path.join(git, "description"))
            copies.append(short_id(str(made.st_ino), str(made.st_mtime_ns)))
        url = _origin(git).removeprefix("file://")
        if not url or re.match(r"[^/]+:", url):
            remote = remote_name(url)
            break
        source = os.path.join(home, os.path.expanduser(url))
        git = (
            _git_folder(source) if os.path.exists(os.path.join(source, ".git")) else os.path.realpath(source)
        )
        if os.path.basename(git) == ".git":
            home = os.path.dirname(git)
    return Repository(root, home, remote, tuple(copies), tuple(places))


def remote_name(url: str) -> str:
    """Spell a remote's address in one way.

    `git@Host:a/b.git` and `https://user:token@host/a/b/` are both `host/a/b`.
    """
    scheme, _, rest = url.rpartition("://")
    rest = rest.rpartition("@")[2] if scheme else rest.split("@", 1)[-1]
    host, path = [*re.split(r"(?::\d+)?/" if scheme else ":", rest, maxsplit=1), ""][:2]
    # The forms that ssh aliases, Azure DevOps and Bitbucket give to one address.
    host = re.sub(r"^(?:ssh|altssh|www)\.|(?<=\.com|\.org)[-_][^.]*$", "", host.lower())
    path = re.sub(r"^/*(?:v3/|scm/)?|/_git(?=/)|(?:\.git)?/*(?:[?#].*)?$", "", mask_secrets(path).lower())
    return "-".join(f"{host}/{path}".split()) if host else ""


def same_remote(one: str, other: str) -> bool:
    """Whether two remotes are one. A host with no dot is an alias of this machine's own, which may stand for any."""
    (host, _, path), (other_host, _, other_path) = one.partition("/"), other.partition("/")
    is_alias = ("." in host) != ("." in other_host) and "/" in path
    return path == other_path and (host == other_host or is_alias)


def _git_folder(root: str, *, own: bool = False) -> str:
    """The one that all worktrees share, or with `own` this worktree's."""
    git = os.path.join(root, ".git")
    if (link := _text(git)).startswith("gitdir:"):
        git = os.path.join(root, link.removeprefix("gitdir:").strip())
    return os.path.realpath(git if own else os.path.join(git, _text(os.path.join(git, "commondir")).strip()))


def _main_tree(git: str) -> str:
    """A bare repository stands for its own tree, unless it is hidden in a folder of worktrees."""
    return os.path.dirname(git) if os.path.basename(git).startswith(".") else git


def _origin(git: str) -> str:
    """The address of `origin`, or else of the first remote."""
    pattern = r'(?im)^\s*\[remote "([^"]+)"\]\s*\n(?:(?!\s*\[).*\n)*?[ \t]*url\s*=\s*"?([^"\r\n]*)'
    remotes = dict(reversed(re.findall(pattern, _text(os.path.join(git, "config")))))
    return remotes.get("origin", next(reversed(remotes.values()), "")).strip()


def _text(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read(1 << 20)
    except OSError:
        return ""
