"""What a model has yet to go over, and the changes that it has proposed, which wait to be applied."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date

from pydantic import BaseModel

from ...schemas.capture import Capture
from ...schemas.errors import Conflict
from ...schemas.routing import Filed
from ..base.ids import digest, random_id, short_id
from ..base.progress import beat
from ..vault import Vault, mended
from ..vault.captures import ledger, stream
from ..vault.captures.git_commit import is_commit
from ..vault.changes import log
from ..vault.changes.draft import Draft
from ..vault.changes.reverse_patch import diff
from ..vault.layout import internal
from ..vault.records import load_record, load_table, save_table
from .checks.evidence import project_of
from .filing.commit import wake_named, write_out
from .inputs.load_input import reading_editor
from .records import AUTHOR

_STAGED = internal("routing", "refile.json")
_READ = internal("routing", "read")


class Staged(BaseModel):
    """The pages as they would be. Applying writes exactly these."""

    scope: str = ""
    pages: dict[str, str] = {}
    before: dict[str, str | None] = {}
    """The hash that each page had."""
    results: dict[str, Filed] = {}


def staged(vault: Vault) -> Staged:
    return load_record(vault, _STAGED, Staged) or Staged()


def begin(vault: Vault, project: str | None, since: date | None) -> bool:
    """Carry on with what is staged, unless it is for other captures or a page has changed since.

    Returns False if something staged had to be dropped.
    """
    scope, found = f"{(project or '').casefold()} {since or ''}", staged(vault)
    if found.scope == scope and all(_hash(vault, path) == name for path, name in found.before.items()):
        return True
    _save(vault, Staged(scope=scope))
    return not found.pages


def stage(vault: Vault, pages: Mapping[str, str], results: Iterable[Filed]) -> None:
    found = staged(vault)
    found.before = {path: _hash(vault, path) for path in pages} | found.before
    found.pages = dict(pages)
    found.results |= {result.id: result for result in results}
    _save(vault, found)


def as_diff(vault: Vault) -> str:
    editor = reading_editor(vault)
    diffs = (diff(path, editor.text(path) or "", text) for path, text in sorted(staged(vault).pages.items()))
    return "\n".join(filter(None, diffs))


def apply(vault: Vault) -> str | None:
    """Commit what is staged as one change, and return its id. None if it changes no page."""
    found, draft, change = staged(vault), Draft(vault), random_id()
    for path in found.pages:
        draft.read(path)
    is_current = all(draft.hash_before(path) == found.before[path] for path in found.pages)
    wake_named(draft, found.pages)
    write_out(draft, found.pages)
    read = [name for name, result in found.results.items() if result.outcome != "waiting"]
    reason = f"Refile {len(read)} capture{'s' * (len(read) != 1)}"
    if not is_current or (
        draft.steps and draft.commit(author=AUTHOR, reason=reason, id=change).status != "done"
    ):
        raise Conflict(
            "A page has changed since the changes were shown. Run `nightclerk refile` to see them afresh."
        )
    mark_read(vault, read, change if draft.steps else "")
    vault.store.discard(_STAGED)
    return change if draft.steps else None


def mark_read(vault: Vault, names: Iterable[str], change: str = "") -> None:
    """Note that a model has planned these captures. `change` is the refiling, which may yet be undone."""
    shards: dict[str, dict[str, str]] = {}
    for name in names:
        shards.setdefault(f"{_READ}/{short_id(name)[0]}.json", {})[name] = change
    for path, marks in shards.items():
        save_table(vault, path, load_table(vault, path) | marks)


def dealt_with(vault: Vault) -> set[str]:
    """The ids of the captures that a model has planned, that are staged, or that somebody has mended."""
    marks = {
        name: change for e in vault.store.walk(_READ) for name, change in load_table(vault, e.path).items()
    }
    undone = {entry.change.undoes for entry in log.newest_first(vault)} if any(marks.values()) else set()
    return {name for name, change in marks.items() if change not in undone} | _settled(vault) | _mended(vault)


def owed(vault: Vault, project: str | None, since: date | None) -> Iterator[Capture]:
    """The filed captures that no model has read, that are not staged, and that nobody has mended."""
    read = dealt_with(vault)
    for page in stream.pages(vault):
        if since and (stream.day_of(page) or since) < since:
            return
        beat()
        captures = [entry.capture for entry in stream.read_page(vault, page) if entry.capture.id not in read]
        filed = ledger.look_up(vault.store, (capture.id for capture in captures))
        for capture in (capture for capture in captures if filed.get(capture.id) and not is_commit(capture)):
            if project is None or (project_of(capture) or "").casefold() == project.casefold():
                yield capture


def unread(vault: Vault, names: Sequence[str]) -> list[Capture]:
    settled, pages = _settled(vault) | _mended(vault), stream.Pages(vault)
    filed = ledger.look_up(vault.store, names)
    found = (pages.capture(filed[name], name) for name in names if filed.get(name) and name not in settled)
    return list(filter(None, found))


def _mended(vault: Vault) -> set[str]:
    return {name for item in mended.load(vault) for name in (item.capture, item.correction) if name}


def _settled(vault: Vault) -> set[str]:
    return {name for name, result in staged(vault).results.items() if result.outcome != "waiting"}


def _hash(vault: Vault, path: str) -> str | None:
    return None if (data := vault.store.read(path)) is None else digest(data)


def _save(vault: Vault, found: Staged) -> None:
    vault.store.put(_STAGED, found.model_dump_json().encode())
