"""The folders and projects of which nothing is kept, whether a hook or `backfill` comes across them."""

import os
from collections.abc import Collection

from .repositories import Repository

IGNORE_FILE = ".nightclerk-ignore"


def has_ignore_file(folder: str, repository: Repository | None) -> bool:
    """Whether the folder, or one above it, has the file that keeps it out."""
    return any(os.path.exists(os.path.join(above, IGNORE_FILE)) for above in _around(folder, repository))


def is_listed(ignored: Collection[str], folder: str, repository: Repository | None) -> bool:
    """Whether `agents.ignore_projects` has its repository's name, or the path of a folder around it."""
    names = {os.path.basename(repository.root), repository.name} if repository else set()
    paths = {os.path.realpath(os.path.expanduser(name)) for name in ignored if "/" in name}
    return not names.isdisjoint(ignored) or not paths.isdisjoint(_around(folder, repository))


def enclosing(folder: str) -> list[str]:
    """The folder, and then each one above it."""
    folders = [os.path.realpath(folder)]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _around(folder: str, repository: Repository | None) -> set[str]:
    return {*enclosing(folder), *(enclosing(repository.home) if repository else ())}
