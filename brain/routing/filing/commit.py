"""Commit a checked plan, one connected group of captures at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ....schemas import plan
from ....schemas.capture import Capture
from ....schemas.routing import Filed
from ...base.progress import beat
from ...pages.editor import PageEditor, Refusal
from ...pages.waking import wake_into
from ...search import open_index
from ...vault import Vault
from ...vault.captures import inbox, ledger, stream
from ...vault.captures.inbox import Waiting
from ...vault.captures.leaving import remove_resent
from ...vault.changes.draft import Draft
from ...vault.changes.retry import commit_afresh
from ..checks.authorship import reworded_by_hand
from ..checks.check_plan import notes_named
from ..records import AUTHOR, Accepted, Done, Filing, Settled
from .apply import ChangeApplier
from .tidying import REMOVED

_COUNTED = (
    "supersede",
    "correct",
    "merge",
    "withdraw",
    "open_task",
    "close_task",
    "rewrite",
    "drop",
    "move",
    "rename",
)


class _Group(NamedTuple):
    """What goes into one commit."""

    filings: list[Filing]
    accepted: list[Accepted]


def editor_on(draft: Draft) -> PageEditor:
    vault = draft.vault
    return PageEditor(vault.layout, vault.now().date(), draft.text, vault.projects)


def commit_edit(vault: Vault, reason: str, edit: Callable[[Draft], PageEditor | None]) -> bool:
    """Commit an edit by the night, with the pages of the editor that it returns. False if the pages kept changing."""

    def fill(draft: Draft) -> None:
        if editor := edit(draft):
            write_out(draft, editor.written)

    return commit_afresh(vault, fill, author=AUTHOR, reason=reason)


def write_out(draft: Draft, pages: Mapping[str, str]) -> None:
    for path, text in pages.items():
        draft.remove(path) if text == REMOVED else draft.write(path, text)


def still_waiting(vault: Vault, files: Mapping[str, str]) -> list[Waiting]:
    """Those of a snapshot's files that are still in the inbox as they were."""
    found = inbox.waiting(vault, filter(None, map(vault.store.stat, files)))
    return [item for item in found if item.hash == files[item.path]]


def make_applier(
    vault: Vault, editor: PageEditor, captures: Iterable[Capture], notes: Iterable[plan.NewNote] = ()
) -> ChangeApplier:
    """An applier for a plan that has read `captures`. A change may also cite any that has been filed."""
    read, pages = {capture.id: capture for capture in captures}, stream.Pages(vault)

    @cache
    def look_up(name: str) -> Capture | None:
        if name in read or not name.replace("-", "").isalnum():
            return read.get(name)
        if page := ledger.look_up(vault.store, [name]).get(name):
            return pages.capture(page, name)
        unfiled = inbox.waiting(vault, filter(None, [vault.store.stat(f"{vault.layout.inbox}/{name}.md")]))
        return unfiled[0].capture if unfiled else None

    @cache
    def backlinks(path: str) -> list[str]:
        return [link.path for link in open_index(vault).links_of(path).backlinks]

    allowed = vault.settings.routing.edit_personal_notes
    return ChangeApplier(
        editor,
        {note.path: note for note in notes},
        look_up,
        lambda _: allowed,
        lambda line: reworded_by_hand(vault, line),
        backlinks,
        read.keys(),
    )


def wake_named(draft: Draft, paths: Iterable[str]) -> None:
    """Wake those of the notes that sleep, so that they can be written into."""
    for path in set(paths):
        if "sleep_original" in (draft.text(path) or ""):
            wake_into(draft, path)


def file_batch(vault: Vault, files: Mapping[str, str], settled: Settled, *, whole: bool = False) -> Done:
    """Commit a packet's filings. `whole` makes it one change, as where a line draws on several captures."""
    results = {filing.result.id: filing.result for filing in settled.filings}
    waiting = still_waiting(vault, files)
    by_id: dict[str, dict[str, str]] = {}
    for item in waiting:
        by_id.setdefault(item.capture.id, {})[item.path] = item.hash
    if whole:
        stopped = _file_group(vault, files, _Group(settled.filings, settled.accepted), settled.notes)
        # A page that cannot be written must hold up only the captures that need it.
        whole = len(stopped) < max(2, sum(result.outcome != "waiting" for result in results.values()))
        results |= stopped if whole else {}
    for group in [] if whole else _connected(settled):
        own = {path: name for item in group.filings for path, name in by_id.get(item.result.id, {}).items()}
        results |= _file_group(vault, own, group, settled.notes)
        beat()
    unmade = {name for name, result in results.items() if result.outcome == "waiting" and not result.notes}
    made = [
        change for unit in settled.accepted if unmade.isdisjoint(unit.captures) for change in unit.changes
    ]
    return Done(
        captures=list(results.values()),
        created=[note.path for note in settled.notes if vault.store.stat(note.path)],
        events=[
            "likely" if isinstance(change, plan.Supersede) and change.likely else change.do
            for change in made
            if change.do in _COUNTED
        ],
        reading=settled.reading,
    )


def _connected(settled: Settled) -> list[_Group]:
    """Captures that write into the same page go together, in order. So do all that write into none."""
    leader: dict[str, str] = {}
    new_notes = {note.path for note in settled.notes}

    def find(key: str) -> str:
        while (above := leader.setdefault(key, key)) != key:
            leader[key], key = leader[above], above
        return key

    def join(first: str, *others: str) -> None:
        for key in others:
            leader[find(key)] = find(first)

    for unit in settled.accepted:
        links = (change for change in unit.changes if isinstance(change, plan.Link))
        linked = [path for link in links for path in (link.note, link.to) if path in new_notes]
        tasks = ["/tasks" for change in unit.changes if isinstance(change, plan.OpenTask | plan.CloseTask)]
        join(*(unit.captures or ["/stream"]), *unit.pages, *notes_named(unit.changes), *linked, *tasks)
    for filing in settled.filings:
        if filing.question or not filing.result.notes:
            join("/review" if filing.question else "/stream", filing.result.id)
    groups: dict[str, _Group] = {}
    for filing in settled.filings:
        groups.setdefault(find(filing.result.id), _Group([], [])).filings.append(filing)
    for unit in settled.accepted:
        groups.setdefault(find(next(iter(unit.captures), "/stream")), _Group([], [])).accepted.append(unit)
    return list(groups.values())


def _file_group(
    vault: Vault, files: Mapping[str, str], group: _Group, notes: Sequence[plan.NewNote]
) -> dict[str, Filed]:
    """The changes are made again on the pages as they are now, so an edit since the plan is kept."""
    reasons: dict[str, str] = {}
    leaving = [filing for filing in group.filings if filing.result.outcome != "waiting"]

    def edit(draft: Draft) -> PageEditor | None:
        waiting = still_waiting(vault, files)
        filed = ledger.look_up(vault.store, (item.capture.id for item in waiting))
        captures = {item.capture.id: item.capture for item in waiting if item.capture.id not in filed}
        remove_resent(draft, (item for item in waiting if item.capture.id in filed))
        if group.filings and not captures:
            return None
        units = [unit for unit in group.accepted if not unit.captures or captures.keys() & set(unit.captures)]
        wake_named(draft, (path for unit in units for path in notes_named(unit.changes)))
        applier = make_applier(vault, editor_on(draft), captures.values(), notes)
        applier.covered = {
            *captures,
            *filter(None, (c.replaces for c in captures.values() if c.conversation)),
        }
        reasons.clear()
        for unit in units:
            try:
                applier.file(unit.changes, provisional=unit.provisional)
            except Refusal as refusal:
                reasons.update(dict.fromkeys(unit.captures, str(refusal)))
        done = {filing.result.id: filing for filing in leaving if filing.result.id not in reasons}
        for item in (item for item in waiting if item.capture.id in done and item.capture.id in captures):
            filing = done[item.capture.id]
            if filing.question and draft.read(filing.result.notes[0]) is None:
                draft.write(filing.result.notes[0], filing.question)
            for path, text in filing.follow_ups.items():
                draft.write(path, draft.text(path) or text)
            draft.file(item)
        return applier.editor

    commit_edit(vault, _reason(group), edit)
    filed = ledger.look_up(vault.store, (filing.result.id for filing in leaving))
    changed = "It, or a note that it belongs in, changed while it was being filed."
    return {
        name: Filed(id=name, outcome="waiting", reason=reasons.get(name, changed))
        for name in (filing.result.id for filing in leaving)
        if name not in filed
    }


def _reason(group: _Group) -> str:
    """Paths and counts only: a reason outlives `forget`."""
    count = sum(filing.result.outcome != "waiting" or bool(filing.result.notes) for filing in group.filings)
    captures, pages = (
        f"{count} capture{'s' * (count != 1)}",
        {path for unit in group.accepted for path in unit.pages},
    )
    if pages and count:
        return f"File {captures} into {len(pages)} page{'s' * (len(pages) > 1)}"
    if any(filing.question for filing in group.filings):
        return f"Ask about {captures}"
    return f"Leave {captures} in the stream" if count else "Tidy the notes"
