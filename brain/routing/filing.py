"""Commit a checked plan, one connected group of captures at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from ...schemas import plan
from ...schemas.capture import Capture
from ...schemas.routing import Filed
from ..base.ids import digest
from ..pages.editor import Desk, Refusal
from ..pages.waking import wake_into
from ..vault import Vault
from ..vault.captures import inbox, ledger, stream
from ..vault.captures.inbox import Waiting
from ..vault.changes.draft import Draft
from ..vault.changes.retry import commit_afresh
from ..vault.layout import Layout
from .apply import Clerk
from .check_plan import notes_named
from .load_input import filed_capture
from .records import AUTHOR, Done, Filing, Settled


def desk_on(draft: Draft) -> Desk:
    vault = draft.vault
    return Desk(vault.layout, vault.now().date(), draft.text, vault.projects)


def commit_edit(vault: Vault, reason: str, edit: Callable[[Draft], Desk | None]) -> bool:
    """The night's edit, with whatever it wrote on its desk. False if the pages kept changing."""

    def fill(draft: Draft) -> None:
        for path, text in desk.written.items() if (desk := edit(draft)) else ():
            draft.write(path, text)

    return commit_afresh(vault, fill, author=AUTHOR, reason=reason)


def still_waiting(vault: Vault, files: Mapping[str, str]) -> list[Waiting]:
    """Those of a snapshot's files that are still in the inbox as they were."""
    found = inbox.waiting(vault, filter(None, map(vault.store.stat, files)))
    return [item for item in found if item.hash == files[item.path]]


def remove_resent(draft: Draft, item: Waiting) -> None:
    if (data := draft.read(item.path)) is not None and digest(data) == item.hash:
        draft.remove(item.path)


def file_batch(vault: Vault, files: Mapping[str, str], settled: Settled, beat: Callable[[], None]) -> Done:
    results = {filing.result.id: filing.result for filing in settled.filings}
    by_id: dict[str, dict[str, str]] = {}
    for item in still_waiting(vault, files):
        by_id.setdefault(item.capture.id, {})[item.path] = item.hash
    ready = [filing for filing in settled.filings if filing.result.outcome != "waiting"]
    for group in connected(vault.layout, ready, {note.path for note in settled.notes}):
        own = {path: name for item in group for path, name in by_id.get(item.result.id, {}).items()}
        results |= _file_group(vault, own, group, settled.notes)
        beat()
    written = {path for result in results.values() for path in result.notes}
    return Done(
        captures=list(results.values()),
        created=[note.path for note in settled.notes if note.path in written],
        events=_events([filing for filing in ready if results[filing.result.id].outcome != "waiting"]),
        reading=settled.reading,
        tokens=settled.tokens,
        failure=settled.failure,
        notice=settled.notice,
    )


def connected(layout: Layout, filings: Sequence[Filing], new_notes: set[str]) -> list[list[Filing]]:
    """Captures that write into the same page go together, in order. So do all that write into none."""
    leader: dict[str, str] = {}

    def find(key: str) -> str:
        while (above := leader.setdefault(key, key)) != key:
            leader[key], key = leader[above], above
        return key

    def keys(filing: Filing) -> list[str]:
        found = (
            [filing.result.outcome]
            if filing.question
            else [*filing.result.notes, *notes_named(filing.changes)]
        )
        links = (change for change in filing.changes if isinstance(change, plan.Link))
        found += [path for link in links for path in (link.note, link.to) if path in new_notes]
        if any(isinstance(change, plan.OpenTask | plan.CloseTask) for change in filing.changes):
            found.append(layout.state_page("Worklist"))
        return found or ["stream"]

    for filing in filings:
        first, *others = keys(filing)
        for key in others:
            leader[find(key)] = find(first)
    groups: dict[str, list[Filing]] = {}
    for filing in filings:
        groups.setdefault(find(keys(filing)[0]), []).append(filing)
    return list(groups.values())


def make_clerk(
    draft: Draft,
    filings: Iterable[Filing],
    notes: Iterable[plan.NewNote],
    sections: Mapping[str, str] | None = None,
) -> Clerk:
    """A clerk for changes that have been checked. The notes that they write into are woken first."""
    vault = draft.vault
    named = {path for filing in filings for path in notes_named(filing.changes)}
    for path in named:
        if "sleep_original" in (draft.text(path) or ""):
            wake_into(draft, path)

    def cite(capture: Capture) -> str:
        return (sections or {}).get(capture.id) or stream.citation(vault.layout, capture)

    def look_up(name: str) -> Capture | None:
        entry = (
            vault.store.stat(f"{vault.layout.inbox}/{name}.md") if name.replace("-", "").isalnum() else None
        )
        unfiled = inbox.waiting(vault, [entry] if entry else [])
        return unfiled[0].capture if unfiled else filed_capture(vault, name)

    allowed = vault.settings.routing.edit_personal_notes
    return Clerk(desk_on(draft), {note.path: note for note in notes}, cite, look_up, lambda _: allowed)


def _file_group(
    vault: Vault, files: Mapping[str, str], group: list[Filing], notes: list[plan.NewNote]
) -> dict[str, Filed]:
    """The changes are made again on the pages as they are now, so an edit since the plan is kept."""
    reasons: dict[str, str] = {}

    def edit(draft: Draft) -> Desk:
        waiting = still_waiting(vault, files)
        filed = ledger.look_up(vault.store, (item.capture.id for item in waiting))
        captures = {item.capture.id: item.capture for item in waiting if item.capture.id not in filed}
        clerk = make_clerk(draft, (filing for filing in group if filing.result.id in captures), notes)
        reasons.clear()
        for filing in (filing for filing in group if filing.result.id in captures):
            result = filing.result
            try:
                clerk.file(captures[result.id], filing.changes, provisional=result.outcome == "provisional")
            except Refusal as refusal:
                reasons[result.id] = str(refusal)
            if filing.question and draft.read(result.notes[0]) is None:
                draft.write(result.notes[0], filing.question)
        for item in waiting:
            if item.capture.id in filed:
                remove_resent(draft, item)
            elif item.capture.id not in reasons:
                draft.file(item)
        return clerk.desk

    commit_edit(vault, _reason(group), edit)
    filed = ledger.look_up(vault.store, (filing.result.id for filing in group))
    changed = "It, or a note that it belongs in, changed while it was being filed."
    return {
        name: Filed(id=name, outcome="waiting", reason=reasons.get(name, changed))
        for name in (filing.result.id for filing in group)
        if name not in filed
    }


def _reason(group: list[Filing]) -> str:
    """Paths and counts only: a reason outlives `forget`."""
    captures = f"{len(group)} capture{'s' * (len(group) > 1)}"
    if group[0].question:
        return f"Ask about {captures}"
    pages = {path for filing in group for path in filing.result.notes}
    return (
        f"File {captures} into {len(pages)} page{'s' * (len(pages) > 1)}"
        if pages
        else f"Leave {captures} in the stream"
    )


def _events(filings: list[Filing]) -> list[str]:
    """One word for each change that the morning report counts."""
    counted = (change for filing in filings for change in filing.changes)
    return [
        "likely" if isinstance(change, plan.Supersede) and change.likely else change.do
        for change in counted
        if isinstance(change, plan.Supersede | plan.Correct | plan.Merge | plan.OpenTask | plan.CloseTask)
    ]
