"""The commit protocol. Every edit of a note goes through here.

The order of writes keeps two invariants. Whatever the log names can be restored, because images are stored
before the entry. And a crash never leaves words nowhere, because additions come before removals.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from posixpath import dirname

from ....schemas.change import Change, LogEntry, Outcome, Step
from ....schemas.errors import BadInput, NotFound, NotHome
from ...base.ids import digest
from ...store.base import Denied
from ...text.encoding import printable
from .. import health
from ..captures import ledger
from ..captures.capture_file import parse_capture, render_capture
from ..home import require_home, vault_lock
from ..layout import internal, is_markdown
from ..records import load_table, save_table
from ..vault import Vault
from . import blobs, log

Commit = Callable[[Vault, Change, Mapping[str, bytes]], Outcome]
"""`commit`, or a function that has the vault's home do it."""
_REFUSED_FOLDERS = internal("refused-writes.json")


def commit(vault: Vault, change: Change, contents: Mapping[str, bytes] | None = None) -> Outcome:
    """Apply `change` once, however often it is called. `contents` has the new bytes, by hash, unless `stage` did."""
    with settled(vault, f"committing {change.id}") as last:
        if recorded := log.outcome(vault, change.id):
            return recorded
        if not change.steps:
            return Outcome(id=change.id, status="done")
        if change.era != log.era(vault):
            return Outcome(id=change.id, status="stale", conflict=change.steps[0].path)
        current = {step.path: vault.store.read(step.path) for step in change.steps}
        for step in change.steps:
            if _hash(current[step.path]) != step.before:
                return Outcome(id=change.id, status="stale", conflict=step.path)
        copies = _save_images(vault, change, current, contents or {})
        entry = LogEntry(number=last + 1, at=vault.now(), change=change)
        require_home(vault)  # Again: this process may have slept while the home was moved.
        if not log.append(vault, entry):
            raise NotHome(
                "Another machine wrote to this vault's log at the same time, so it has two homes. "
                "Stop one, and run `nightclerk home --take` on the other."
            )
        outcome = _finish(vault, entry, contents or {})
        if outcome.status == "done":
            blobs.discard(vault.store, copies)
        return outcome


def stage(vault: Vault, contents: Mapping[str, bytes]) -> None:
    """Leave a change's new bytes in the store, so that another machine can commit it by its hashes."""
    for name, data in contents.items():
        blobs.save(vault.store, name, data)


@contextmanager
def settled(vault: Vault, purpose: str) -> Iterator[int]:
    """Hold the vault lock with no change half done. Gives the number of the last log entry."""
    with vault_lock(vault, purpose):
        require_home(vault)
        _rescue(vault)
        last = log.length(vault)
        if last and (entry := log.entry(vault, last)) and log.outcome(vault, entry.change.id) is None:
            _finish(vault, entry, {})
        yield last


def recover(vault: Vault) -> None:
    """Finish a change that a crash interrupted. Call it before reading what a new change will be based on."""
    with settled(vault, "finishing an interrupted change"):
        pass


def recover_if_home(vault: Vault) -> None:
    with suppress(NotHome):
        recover(vault)


def _save_images(
    vault: Vault, change: Change, current: Mapping[str, bytes | None], contents: Mapping[str, bytes]
) -> list[str]:
    """Store each file as it is before and after.

    Returns the images that only recovery needs: an added picture or PDF is its own image afterwards.
    """
    copies = []
    for step in change.steps:
        old = current[step.path]
        base = (step.before, old) if step.before and old is not None else None
        if base and not _is_in_the_stream(vault, change, step, base[1]):
            blobs.ensure(vault.store, *base)
        if step.after is None:
            continue
        if step.after in contents:
            if blobs.save(vault.store, step.after, contents[step.after], base) and not is_markdown(step.path):
                copies.append(step.after)
        elif not blobs.has(vault.store, step.after):
            raise NotFound(f"The new content of {step.path} is not in the store. Make the edit again.")
    edited = {name for step in change.steps if step.before for name in (step.before, step.after)}
    return [name for name in copies if name not in edited]


def _is_in_the_stream(vault: Vault, change: Change, step: Step, old: bytes) -> bool:
    """Whether the step files a capture that we wrote and nobody edited. The stream has all of it."""
    if step.after or vault.layout.kind_of(step.path) != "inbox":
        return False
    capture = parse_capture(step.path, old, vault.now())
    return capture is not None and capture.id in change.filed and render_capture(capture) == old


def _finish(vault: Vault, entry: LogEntry, contents: Mapping[str, bytes]) -> Outcome:
    change, applied, refused = entry.change, list[str](), dict[str, str]()
    writes = sorted((step for step in change.steps if step.after), key=lambda step: step.before is not None)
    removals = [step for step in change.steps if not step.after]

    def first_conflict(steps: list[Step]) -> str | None:
        for step in steps:
            try:
                if not _apply(vault, step, contents):
                    return step.path
                applied.append(step.path)
            except (BadInput, Denied) as error:  # Trying again would block every later change.
                refused[step.path] = printable(str(error))
                if not vault.layout.is_generated(step.path):  # Nothing rests on a generated page.
                    return step.path
        return None

    if (conflict := first_conflict(writes)) is None:
        ledger.record(vault.store, change.filed)
        ledger.correct(vault.store, dict.fromkeys(change.unfiled))
        conflict = first_conflict(removals)
    _rescue(vault)
    _report_refusals(vault, refused, applied)
    outcome = Outcome(
        id=change.id,
        status="stopped" if conflict else "done",
        number=entry.number,
        paths=tuple(applied),
        conflict=conflict,
        refusal=refused.get(conflict) if conflict else next(iter(refused.values()), None),
    )
    log.record(vault, outcome)
    return outcome


def _rescue(vault: Vault) -> None:
    try:
        vault.store.rescue(vault.layout.review)
    except (BadInput, Denied) as error:  # The edit stays aside until Review can be written.
        _report_refusals(vault, {f"{vault.layout.review}/Rescued edit": str(error)}, ())


def _report_refusals(vault: Vault, refused: Mapping[str, str], written: Iterable[str]) -> None:
    """Show each refused path as a problem, with its reason, until its folder is written again."""
    before = load_table(vault, _REFUSED_FOLDERS)
    mended = before.keys() & map(dirname, written)
    for folder in mended:
        health.clear(vault, f"refused {folder}")
    for path, reason in refused.items():
        health.report(vault, f"refused {dirname(path)}", f"{path} was not written. {reason}")
    if (folders := before.keys() - mended | set(map(dirname, refused))) != before.keys():
        save_table(vault, _REFUSED_FOLDERS, dict.fromkeys(sorted(folders)))


def _apply(vault: Vault, step: Step, contents: Mapping[str, bytes]) -> bool:
    """Make one step. True once the file equals `after`. False if somebody else has changed it."""
    store = vault.store
    if step.after is None:
        written = step.before is not None and store.remove(step.path, expected=step.before)
    elif (data := _content(vault, step.after, contents)) is None:
        written = False
    elif step.before is None:
        written = store.create(step.path, data)
    else:
        written = store.replace(step.path, data, expected=step.before)
    return written or _hash(store.read(step.path)) == step.after


def _content(vault: Vault, name: str, contents: Mapping[str, bytes]) -> bytes | None:
    data = contents[name] if name in contents else blobs.load(vault.store, name)
    return data if _hash(data) == name else None


def _hash(data: bytes | None) -> str | None:
    return None if data is None else digest(data)
