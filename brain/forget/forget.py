"""Find everything that holds a capture's words, and remove them."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import nullcontext

from ...schemas.capture import Capture
from ...schemas.change import Change, LogEntry, Outcome, Step
from ...schemas.errors import Conflict, NotFound
from ...schemas.forget import Forgotten, Removal
from ..base.ids import capture_id, digest, random_id
from ..markdown import MAX_NOTE_BYTES
from ..store.base import INTERNAL
from ..vault import Vault
from ..vault.captures import inbox, ledger, stream
from ..vault.captures.capture_file import parse_capture, render_capture
from ..vault.changes import log
from ..vault.changes.commit import settled
from ..vault.changes.packs import is_compressed
from ..vault.layout import internal, is_markdown
from ..vault.repositories import repository_root
from .past import rewrite_past
from .scrubbing import Scrubber
from .traces import Traces, odd_tokens

_PENDING = internal("forgetting")
_NOT_DISPOSABLE = tuple(
    internal(name) for name in ("log/", "outcomes/", "images/", "ledger/", "forgetting/", "home", "era")
)
_Edits = dict[str, tuple[bytes, bytes | None]]


def forget(vault: Vault, key: str, *, apply: bool, author: str) -> Forgotten:
    identity = capture_id(key.strip().removeprefix("^"))
    with settled(vault, "forgetting a capture") if apply else nullcontext():
        captures = _all_captures(vault)
        target = _pending(vault, identity) or next((item for item in captures if item.id == identity), None)
        if target is None:
            if ledger.look_up(vault.store, [identity]).get(identity) == ledger.FORGOTTEN:
                return Forgotten(id=identity, applied=True, text=None, files=[], records=0, out_of_reach=[])
            raise NotFound(f"There is no capture {key}. `nightclerk search` shows a hit's id.")
        others = [item for item in captures if item.id != identity]
        entries = list(log.newest_first(vault))
        filing = [step for entry in entries if identity in entry.change.filed for step in entry.change.steps]
        scrubber = Scrubber(vault, target, Traces(target.text, (item.text for item in others)), filing)
        edits, untouched = _present(vault, scrubber)
        if apply:  # From here on a crash leaves this record, from which a second run can finish.
            vault.store.put(f"{_PENDING}/{identity}.md", render_capture(target))
            ledger.record(vault.store, {identity: ledger.FORGOTTEN})
            _apply(vault, edits, scrubber, identity, author)
        past = rewrite_past(vault, entries, scrubber, apply=apply)
        records = len(past.images) + len(past.entries) + _clear_records(vault, scrubber, apply=apply)
        if apply:
            log.begin_era(vault)
            vault.store.discard(f"{_PENDING}/{identity}.md")
    if apply:
        _refresh_what_is_derived(vault, identity)
    return Forgotten(
        id=identity,
        applied=apply,
        text=None if apply else target.text,
        files=[_removal(scrubber, path, new, hide=apply) for path, (_, new) in edits.items()],
        records=records,
        out_of_reach=list(_out_of_reach(vault, target, others, untouched)),
    )


def _all_captures(vault: Vault) -> list[Capture]:
    filed = [entry.capture for page in stream.pages(vault) for entry in stream.read_page(vault, page)]
    return filed + [item.capture for item in (*inbox.waiting(vault), *inbox.in_outbox(vault))]


def _pending(vault: Vault, identity: str) -> Capture | None:
    data = vault.store.read(path := f"{_PENDING}/{identity}.md")
    return parse_capture(path, data, vault.now()) if data else None


def _present(vault: Vault, scrubber: Scrubber) -> tuple[_Edits, list[str]]:
    """Each file that changes, before and after; and the files that hold the words but are not ours to change."""

    def scrubbed(path: str) -> tuple[bytes, bytes | None]:
        old = vault.store.read(path) or b""
        new = scrubber.file(path, old)
        return old, None if new is not None and new != old and scrubber.is_empty_note(path, new) else new

    entries = (entry for entry in vault.store.walk() if entry.size <= MAX_NOTE_BYTES)
    paths = sorted(entry.path for entry in entries if is_markdown(entry.path) or inbox.is_capture_file(entry))
    citing = (path for path in paths if vault.layout.kind_of(path) in ("note", "memory"))
    scrubber.emptied = {scrubber.path(path) for path in citing if scrubbed(path)[1] is None}
    edits, untouched = _Edits(), list[str]()
    for path in paths:
        old, new = scrubbed(path)
        if new != old or path in scrubber.renamed:
            edits[path] = (old, new)
        if new and vault.layout.kind_of(path) not in ("stream", "inbox") and scrubber.holds_trace(new):
            untouched.append(scrubber.path(path))
    return edits, untouched


def _apply(vault: Vault, edits: _Edits, scrubber: Scrubber, identity: str, author: str) -> None:
    """Written directly, because a commit would keep an image of every word."""
    store, steps = vault.store, list[Step]()
    for path, (old, new) in edits.items():
        moved = scrubber.path(path)
        if new is not None and moved == path:
            written = store.replace(path, new, expected=digest(old))
        else:
            arrived = new is None or store.create(moved, new) or store.read(moved) == new
            if (written := arrived and store.remove(path, expected=digest(old))) and store.stat(path) is None:
                store.discard(path)  # Even a deleted file's name stays in a bucket.
        if not written:
            raise Conflict(f"{path} was edited just now, so forgetting is unfinished. Run it again.")
        steps.append(Step(path=moved, before=None, after=None if new is None else digest(new)))
    change = Change(
        id=random_id(), author=author, reason=f"Forget {identity}", steps=tuple(steps), final=True
    )
    number = log.length(vault) + 1
    log.record(
        vault, Outcome(id=change.id, status="done", number=number, paths=tuple(step.path for step in steps))
    )
    log.append(vault, LogEntry(number=number, at=vault.now(), change=change))


def _clear_records(vault: Vault, scrubber: Scrubber, *, apply: bool) -> int:
    """Plans, caches and the store's old versions. All of them can be done without."""
    store, count = vault.store, 0
    for entry in list(store.walk(INTERNAL)):
        if entry.path.startswith(_NOT_DISPOSABLE) or entry.size > MAX_NOTE_BYTES * 10:
            continue
        if scrubber.holds_trace(store.read(entry.path) or b""):
            count += 1
            if apply and entry.path.startswith(internal("reads/")):
                store.put(entry.path, scrubber.words(vault.text(entry.path) or "").encode())
            elif apply:
                store.discard(entry.path)
    for path, version in list(store.old_versions()):
        data = store.read_version(path, version) or b""
        unsearchable = path.startswith(INTERNAL) and is_compressed(data)
        if unsearchable or scrubber.holds_trace(data) or scrubber.file(path, data) != data:
            count += 1
            if apply:
                store.drop_version(path, version)
    return count


def _refresh_what_is_derived(vault: Vault, identity: str) -> None:
    from ..projections.refresh import rewrite_projections
    from ..search import open_index

    if vault.store.root is None:
        inbox.outbox(vault).discard(f"{identity}.md")
    shutil.rmtree(os.path.join(vault.state, "pictures"), ignore_errors=True)
    if vault.store.stat(vault.layout.home):
        rewrite_projections(vault)
    open_index(vault).purge()


def _removal(scrubber: Scrubber, path: str, new: bytes | None, *, hide: bool) -> Removal:
    action = "delete" if new is None else "rename" if path in scrubber.renamed else "edit"
    return Removal(path=scrubber.path(path) if hide else path, action=action)


def _out_of_reach(
    vault: Vault, target: Capture, others: Sequence[Capture], untouched: Sequence[str]
) -> Iterator[str]:
    yield from (
        f"{path} has some of the words in lines that we did not file. Edit it by hand." for path in untouched
    )
    tokens, whole = {token for token in odd_tokens(target.text) if len(token) >= 8}, target.text.casefold()
    repeats = (item.id for item in others if any(part in item.text.casefold() for part in (whole, *tokens)))
    if ids := list(dict.fromkeys(repeats)):
        yield f"Other captures repeat part of it: {', '.join(ids[:20])}. Forget those too if they hold the secret."
    if vault.store.root and (repository := repository_root(vault.store.root)):
        yield f"The history of the git repository {repository}, and its clones. Rewrite it with git filter-repo."
    yield "Temporal's history, if the capture was sent through Temporal or a failure quoted it, until that expires."
    yield "Backups, synced copies, other machines' indexes until they next run, and whoever has read it."
