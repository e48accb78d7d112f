"""The unique name of a repository's project.

A page under `State/Repositories/` lists what is known of each project's repository, so that every machine that
shares the vault agrees. Like a capture, one is created without a lock, and the first to ask for a name gets it.
This machine also remembers the pages, so that a name stays taken when a rollback of the vault removes its page.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ...schemas.errors import NightclerkError, Unavailable
from ..base.ids import digest, short_id
from ..text.encoding import plain_text, printable
from .layout import project_folder
from .repositories import Repository, find_repository, same_remote
from .vault import Vault, local_store

Marks = list[tuple[str, str]]
_MOST_MARKS = 40
_KNOWN = "repositories.json"
_UNSENT = ("unsent", "")
_EXPLANATION = (
    "What is said in these repositories belongs to this project. Move a line to another page to change that."
)


def project_of(vault: Vault, folder: str, *, register: bool = False) -> str | None:
    """The project of the repository around `folder`. Whatever will store the name should `register` it."""
    repository = find_repository(folder)
    return project_name(vault, repository, register=register) if repository else None


def project_name(vault: Vault, repository: Repository, *, register: bool) -> str:
    """Name a repository's project. For a remote vault, this machine's memory spares requests and outlasts an outage."""
    known, is_local = _remembered(vault), vault.store.root is not None
    name = _match(repository, known)
    if name and not (is_local or _new_marks(repository, known[name]) or _UNSENT in known[name]):
        return name
    try:
        if vault.fault and not is_local:
            raise vault.fault
        pages = _read_pages(vault)
        name = _resolve(vault, repository, pages, _lost(known, pages), register)
        latest = pages | _lost(known, pages)
    except Unavailable:
        if is_local:
            raise
        name, latest = name or next(_free_names(repository, [repository.name], known)), dict(known)
        if register and name not in known:
            latest[name] = [*_new_marks(repository, []), _UNSENT]
    if latest != known:
        with suppress(NightclerkError, OSError):  # A sandbox may allow writing to the vault alone.
            local_store(vault.location, "seen").put(_KNOWN, json.dumps(latest).encode())
    return name


def name_of_gone(vault: Vault, repository: Repository, taken: Iterable[str]) -> str:
    """Name a repository of which only the path is known: as the project that was there, or else anew."""
    pages = _read_pages(vault)
    pages |= _lost(_remembered(vault), pages)
    there = (name for place in repository.places for name in pages if ("place", place) in pages[name])
    free = _free_names(repository, [repository.name], {name: [] for name in (*pages, *taken)})
    return next(there, None) or next(free)


def _remembered(vault: Vault) -> dict[str, Marks]:
    with suppress(NightclerkError, OSError, ValueError, TypeError, AttributeError):
        saved = json.loads(local_store(vault.location, "seen").read(_KNOWN) or b"{}")
        return {name: [(kind, value) for kind, value in marks] for name, marks in saved.items()}
    return {}


def _lost(known: dict[str, Marks], pages: dict[str, Marks]) -> dict[str, Marks]:
    """The remembered projects that have no page."""
    present = set(map(str.casefold, pages))
    return {name: marks for name, marks in known.items() if name.casefold() not in present}


def _resolve(
    vault: Vault, repository: Repository, pages: dict[str, Marks], lost: dict[str, Marks], register: bool
) -> str:
    if name := _match(repository, pages):
        if register and (new := _new_marks(repository, pages[name])):
            with suppress(NightclerkError):
                old = vault.store.read(path := _path(vault, name)) or b""
                if vault.store.replace(path, old.rstrip() + b"\n" + _lines(new), expected=digest(old)):
                    pages[name] += new
        return name
    free = _free_names(repository, _plain_names(vault, repository), pages | lost)
    for name in filter(None, (_match(repository, lost), *free)):
        marks = _new_marks(repository, [])
        page = f"# {name}\n\n<!-- {_EXPLANATION} -->\n\n".encode() + _lines(marks)
        if not register:
            return name
        if vault.store.create(_path(vault, name), page):
            pages[name] = marks
            return name
        if rival := _match(repository, _read_pages(vault)):  # Another hook registered it just now.
            return rival
    return repository.name


def _match(repository: Repository, pages: dict[str, Marks]) -> str | None:
    """The project with its remote, else with this very `.git` folder, else one with no remote at its path."""
    remotes = {name: [value for kind, value in marks if kind == "remote"] for name, marks in pages.items()}
    for name in pages:
        if repository.remote and any(same_remote(repository.remote, other) for other in remotes[name]):
            return name
    for name, marks in pages.items():
        # Under a new remote and another folder name, a clone of a starter has become a project of its own.
        is_renamed = re.sub(r" \(.*\)$", "", name).casefold() != repository.name.casefold()
        has_left = repository.remote and remotes[name] and is_renamed
        if not has_left and any(("copy", copy) in marks for copy in repository.copies):
            return name
    for name, marks in pages.items():
        if not remotes[name] and any(("place", place) in marks for place in repository.places):
            return name
    return None


def _new_marks(repository: Repository, known: Marks) -> Marks:
    """Every new container is another copy, so there is a limit to those."""
    local = [("copy", copy) for copy in repository.copies]
    local += [("place", place) for place in repository.places]
    marks = [("remote", repository.remote)] * bool(repository.remote) + local * (len(known) < _MOST_MARKS)
    return [mark for mark in marks if mark not in known]


def _plain_names(vault: Vault, repository: Repository) -> list[str]:
    """The folder's name, unless only the remote's is one that the vault already has notes under."""

    def is_used(name: str) -> bool:
        folders = (vault.layout.projects, vault.layout.notes)
        return any(name.lower() in map(str.lower, vault.store.children(folder)) for folder in folders)

    other = repository.remote.rpartition("/")[2]
    is_clone = other and other != repository.name.lower() and is_used(other) and not is_used(repository.name)
    return [other, repository.name] if is_clone else [repository.name]


def _free_names(repository: Repository, plain: list[str], taken: dict[str, Marks]) -> Iterator[str]:
    owner = (
        repository.remote.split("/")[-2]
        if repository.remote
        else os.path.basename(os.path.dirname(repository.home))
    )
    unique = short_id(repository.remote, *repository.copies, *repository.places)
    for name in (*plain, *(f"{repository.name} ({detail})" for detail in (owner, unique[:4], unique))):
        name = " ".join(printable(name).split()) or "root"
        if name.casefold() not in map(str.casefold, taken):
            yield name


def _read_pages(vault: Vault) -> dict[str, Marks]:
    pages = dict[str, Marks]()
    for file in vault.store.children(folder := _folder(vault)):
        text = plain_text(vault.store.read(f"{folder}/{file}") or b"") if file.endswith(".md") else ""
        if title := re.search(r"(?m)^# (.+)", text):
            marks = re.findall(r"(?m)^[-*+] +(remote|copy|place): *`?([^`\s]+)", text)
            pages.setdefault(title[1].strip(), []).extend(marks)
    return pages


def _folder(vault: Vault) -> str:
    return f"{vault.layout.state}/Repositories"


def _path(vault: Vault, name: str) -> str:
    """The ending keeps a project called "rules" from passing for that state page."""
    return f"{_folder(vault)}/{project_folder(name)} repository.md"


def _lines(marks: Marks) -> bytes:
    return "".join(f"- {kind}: `{printable(value)}`\n" for kind, value in marks).encode()
