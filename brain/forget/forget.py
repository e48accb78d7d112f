"""Find everything that holds a capture's words, and remove them."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import nullcontext, suppress

from ...schemas.capture import Capture
from ...schemas.change import Change, LogEntry, Outcome, Step
from ...schemas.errors import Conflict, NotFound
from ...schemas.forget import Forgotten, Removal
from ..base.ids import capture_id, digest, random_id
from ..markdown import MAX_NOTE_BYTES
from ..pages import generated
from ..store.base import INTERNAL
from ..vault import Vault
from ..vault.captures import copies, inbox, ledger, private, stream
from ..vault.captures.capture_file import parse_capture, render_capture
from ..vault.captures.intake import PERSON
from ..vault.changes import log
from ..vault.changes.commit import settled
from ..vault.changes.packs import is_compressed
from ..vault.layout import internal, is_markdown
from ..vault.mended import MOVING
from ..vault.questions import parse_question
from ..vault.repositories import repository_root
from .labels import mentions, own_labels
from .machine import clear_machine
from .past import rewrite_past
from .scrubbing import BINS, Origins, Scrubber, is_ours
from .traces import Traces, odd_tokens
from .typed import words_we_wrote

_PENDING = internal("forgetting")
_NOT_DISPOSABLE = tuple(
    internal(name) for name in ("log/", "outcomes/", "images/", "ledger/", "forgetting/", "home", "era")
)
Elsewhere = Callable[[Callable[[bytes], bool]], list[str]]
"""Takes a test for the words, and returns a line for each place from which it could not remove them."""
_Edits = dict[str, tuple[bytes, bytes | None]]


def forget(
    vault: Vault, key: str, *, apply: bool, agent: str | None, elsewhere: Elsewhere = lambda _: []
) -> Forgotten:
    """List everything that holds a capture's words, and with `apply` remove them.

    Any part of an exchange stands for all of it. `elsewhere` removes the words from Temporal.
    """
    identity = capture_id(key.strip().removeprefix("^"))
    if apply:
        _rescue_typed_words(vault, identity)
    with settled(vault, "forgetting a capture") if apply else nullcontext():
        pages = _pages(vault)
        captures = _all_captures(vault, pages, identity)
        hidden = private.ids_hidden_from(vault, agent)
        if not (targets := _targets(captures, identity)) or identity in hidden:
            if ledger.look_up(vault.store, [identity]).get(identity) == ledger.FORGOTTEN:
                return Forgotten(id=identity, applied=True, text=None, files=[], records=0, out_of_reach=[])
            raise NotFound(f"There is no capture {key}. `nightclerk search` shows a hit's id.")
        ids, text = {item.id for item in targets}, "\n\n".join(item.text for item in targets)
        others = [item for item in captures if item.id not in ids]
        shown = [item for item in others if item.id not in hidden]
        entries = list(log.newest_first(vault))
        origins, shared_labels = _origins(vault, targets, others, pages, entries)
        scrubber = Scrubber(vault, targets, Traces(text, (item.text for item in others)), origins)
        edits, untouched = _present(vault, scrubber, pages)
        left = [*_in_the_vault(scrubber, untouched, shared_labels), *_repeats(targets, shown)]
        if apply:  # From here on a crash leaves these records, from which a second run can finish.
            for target in targets:
                vault.store.put(f"{_PENDING}/{target.id}.md", render_capture(target))
            for target in targets:
                copies.forget(vault, target)
            _apply(vault, edits, scrubber, identity, agent or PERSON)
        past = rewrite_past(vault, entries, scrubber, apply=apply)
        records = len(past.images) + len(past.entries) + _clear_records(vault, scrubber, apply=apply)
        if apply:
            log.begin_era(vault)
    if apply:
        left += elsewhere(scrubber.holds_trace)
        clear_machine(vault, scrubber)
        for name in ids:
            vault.store.discard(f"{_PENDING}/{name}.md")
        _refresh_what_is_derived(vault, ids)
    return Forgotten(
        id=identity,
        applied=apply,
        text=None if apply else text,
        files=[_removal(scrubber, path, new, hide=apply) for path, (_, new) in edits.items()],
        records=records,
        out_of_reach=[*left, *_outside(vault, targets)],
    )


def _rescue_typed_words(vault: Vault, identity: str) -> None:
    """Capture what was typed on pages that are about to be deleted or made again."""
    generated.rescue_all(vault)
    for entry in list(vault.store.walk(vault.layout.review)):
        asked = parse_question(vault.text(entry.path) or "") if is_markdown(entry.path) else None
        if asked and identity in asked.captures:
            generated.rescue(vault, entry.path)


def _pages(vault: Vault) -> list[str]:
    entries = (entry for folder in ("", *BINS) for entry in vault.store.walk(folder))
    readable = (entry for entry in entries if is_markdown(entry.path) or inbox.is_capture_file(entry))
    # A page of the stream is ours however large it has grown.
    ours = (vault.layout.stream + "/", vault.layout.conversations + "/")
    return sorted(
        entry.path for entry in readable if entry.size <= MAX_NOTE_BYTES or entry.path.startswith(ours)
    )


def _all_captures(vault: Vault, pages: Sequence[str], identity: str) -> list[Capture]:
    """Every capture in the vault.

    Also those of an interrupted run, and the wanted one if it is only on a moved page or in this machine's copy.
    """
    found = [entry.capture for page in stream.pages(vault) for entry in stream.read_page(vault, page)]
    found += [item.capture for item in (*inbox.waiting(vault), *inbox.in_outbox(vault))]
    found += [item.capture for item in private.everyones(vault)]
    for entry in vault.store.walk(_PENDING):
        found += filter(None, [parse_capture(entry.path, vault.store.read(entry.path) or b"", vault.now())])
    if not any(item.id == identity for item in found):
        holding = (page for page in pages if f"^{identity}" in (vault.text(page) or ""))
        found += [entry.capture for page in holding for entry in stream.read_page(vault, page)]
        found += filter(None, [copies.find(vault, identity)])
    return found


def _targets(captures: Sequence[Capture], identity: str) -> list[Capture]:
    first = next((item.continues or item.id for item in captures if item.id == identity), None)
    return list({item.id: item for item in captures if first and first in (item.id, item.continues)}.values())


def _origins(
    vault: Vault,
    targets: Sequence[Capture],
    others: Sequence[Capture],
    pages: Sequence[str],
    entries: Sequence[LogEntry],
) -> tuple[Origins, set[str]]:
    """What the captures gave rise to, and the labels that stay because a person's own notes have them too."""
    ids, layout = {item.id for item in targets}, vault.layout
    filing = [
        step for entry in entries if not ids.isdisjoint(entry.change.filed) for step in entry.change.steps
    ]
    labels = own_labels(layout, targets, (step.path for step in filing if step.before is None), others)
    citing, shared = {step.path for step in filing}, set[str]()
    for path in (path for path in pages if not layout.is_generated(path)):
        text = vault.text(path) or ""
        if any(f"#^{name}" in text for name in ids):
            citing.add(path)
        is_stream = any(f"\n^{name}" in text for name in ids)
        if labels and layout.kind_of(path) in ("note", "source") and not (is_ours(text) or is_stream):
            shared |= mentions(f"{path}\n{text}", labels)
    # A line that a person moved is as much ours as one that was filed there. They named the note themselves.
    moved = (
        step for entry in entries if entry.change.reason.startswith(MOVING) for step in entry.change.steps
    )
    filing += [
        step.model_copy(update={"before": step.after}) for step in moved if step.path in citing and step.after
    ]
    citing = {path for path in citing if layout.kind_of(path) not in ("stream", "inbox")}
    paths = {*pages, *(step.path for entry in entries for step in entry.change.steps)}
    return Origins(filing, paths, words_we_wrote(vault, entries, ids, citing), labels - shared), shared


def _present(vault: Vault, scrubber: Scrubber, pages: Sequence[str]) -> tuple[_Edits, list[str]]:
    """Each file that changes, before and after; and the files that hold the words but are not ours to change."""

    def scrubbed(path: str) -> tuple[bytes, bytes | None]:
        old = vault.store.read(path) or b""
        new = scrubber.file(path, old)
        return old, None if new is not None and new != old and scrubber.is_empty_note(path, new) else new

    citing = (path for path in pages if vault.layout.kind_of(path) in ("note", "memory"))
    scrubber.emptied = {scrubber.path(path) for path in citing if scrubbed(path)[1] is None}
    edits, untouched = _Edits(), list[str]()
    for path in pages:
        old, new = scrubbed(path)
        if new != old or path in scrubber.renamed:
            edits[path] = (old, new)
        if new and scrubber.holds_trace(new):
            untouched.append(scrubber.path(path))
    plug_ins = (entry for entry in vault.store.walk(".obsidian") if entry.path.endswith(".json"))
    return edits, untouched + [
        entry.path
        for entry in plug_ins
        if entry.size <= MAX_NOTE_BYTES and scrubber.holds_trace(vault.store.read(entry.path) or b"")
    ]


def _apply(vault: Vault, edits: _Edits, scrubber: Scrubber, identity: str, author: str) -> None:
    """Make the edits directly, because a commit would keep an image of every word."""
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
        if store.root and os.path.dirname(moved) != os.path.dirname(path):
            with suppress(OSError):  # The folder was named after a tag, and goes with its last note.
                os.rmdir(os.path.join(store.root, os.path.dirname(path)))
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
    """Delete the plans, caches and old versions that hold the words, and count them."""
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


def _refresh_what_is_derived(vault: Vault, ids: Collection[str]) -> None:
    from ..projections.refresh import rewrite_projections
    from ..search import open_index

    for name in ids if vault.store.root is None else ():
        inbox.outbox(vault).discard(f"{name}.md")
    if vault.store.stat(vault.layout.home):
        rewrite_projections(vault)
    open_index(vault).purge()


def _removal(scrubber: Scrubber, path: str, new: bytes | None, *, hide: bool) -> Removal:
    action = "delete" if new is None else "rename" if path in scrubber.renamed else "edit"
    return Removal(path=scrubber.path(path) if hide else path, action=action)


def _in_the_vault(scrubber: Scrubber, untouched: Sequence[str], labels: Collection[str]) -> Iterator[str]:
    for path in untouched:
        yield f"{path} has some of the words in lines that we did not file. Edit it by hand."
    for path in sorted({*map(scrubber.path, scrubber.typed_into)} - {*untouched}):
        yield f"{path} keeps words that were typed into a filed line. Read what is left there."
    if labels:
        yield f"Its tags or folders that your own notes also use: {', '.join(sorted(labels))}."


def _repeats(targets: Sequence[Capture], others: Sequence[Capture]) -> Iterator[str]:
    parts = {token for target in targets for token in odd_tokens(target.text) if len(token) >= 8}
    parts |= {target.text.casefold() for target in targets}
    said = ((item.id, item.text.casefold()) for item in others)
    if ids := list(dict.fromkeys(name for name, text in said if any(part in text for part in parts))):
        yield f"Other captures repeat part of it: {', '.join(ids[:20])}. Forget those too if they hold the secret."


def _outside(vault: Vault, targets: Sequence[Capture]) -> Iterator[str]:
    if vault.store.root and (repository := repository_root(vault.store.root)):
        yield f"The history of the git repository {repository}, and its clones. Rewrite it with git filter-repo."
    if client := next((item.source for item in targets if item.conversation), None):
        yield f"The transcript that {client} keeps of the conversation."
    yield "Backups, exports, synced copies, other machines until they next run, and any model or agent that read it."
