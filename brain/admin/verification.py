"""`doctor --deep`: the log, the images, the ledger and the index, each checked against the store."""

from collections import Counter
from collections.abc import Sequence

from ...schemas.change import LogEntry
from ...schemas.errors import Conflict
from ...schemas.vault import Check
from ..base.ids import digest
from ..base.messages import some
from ..vault import Vault
from ..vault.captures import ledger, stream
from ..vault.changes import blobs, log
from ..vault.excluded import excluded
from ..vault.layout import is_markdown


def verify(vault: Vault) -> list[Check]:
    return [*_log_and_images(vault), _ledger(vault), _index(vault)]


def _log_and_images(vault: Vault) -> list[Check]:
    numbers = log.numbers(vault)
    last, entries = max(numbers, default=0), list[LogEntry]()
    faults = [f"{pack} is damaged" for pack in log.packs(vault).damaged()]
    faults += [f"entry {number} is missing" for number in range(1, last) if number not in numbers]
    for number in sorted(numbers):
        try:
            if (entry := log.entry(vault, number)) is None:
                faults.append(f"entry {number} cannot be read")
                continue
            if log.outcome(vault, entry.change.id) is None and number != last:
                faults.append(f"entry {number} has no end record")
            entries.append(entry)
        except Conflict:
            faults.append(f"entry {number} cannot be read")

    stored = blobs.entries(vault.store).keys()
    sound = {
        name for name, _, data in blobs.everything(vault.store) if data is not None and digest(data) == name
    }
    steps = [
        step
        for entry in entries
        if not entry.change.final
        for step in entry.change.steps
        if is_markdown(step.path) and vault.layout.kind_of(step.path) != "inbox"
    ]
    pruned = {name for step in steps for name in (step.before, step.after) if name} - stored
    damaged = [f"{pack} is damaged" for pack in blobs.packs(vault.store).damaged()]
    damaged += [f"image {name[:12]} is damaged" for name in sorted(stored - sound)]
    about_images = f"{len(sound):,} match their hashes" + (
        f"; {len(pruned):,} have been pruned" if pruned else ""
    )
    return [
        _check("log", faults, f"{last:,} changes, with no gap", "Restore .nightclerk/ from a backup."),
        _check(
            "images", damaged, about_images, "The notes are unharmed, but those changes cannot be undone."
        ),
    ]


def _ledger(vault: Vault) -> Check:
    filed = {
        identity for identity, page in ledger.everything(vault.store).items() if page != ledger.FORGOTTEN
    }
    found = Counter(
        entry.capture.id for page in stream.pages(vault) for entry in stream.read_page(vault, page)
    )
    faults = [f"{identity} is not in the stream" for identity in sorted(filed - found.keys())]
    faults += [f"{identity} is in the stream {count} times" for identity, count in found.items() if count > 1]
    advice = "`nightclerk history` on the stream page shows what changed."
    return _check("stream", faults, f"each of {len(filed):,} filed captures is there once", advice)


def _index(vault: Vault) -> Check:
    from ..search import open_index

    index = open_index(vault)
    index.refresh(vectors=False)
    indexed = index.versions()
    is_excluded = excluded(vault).covers
    notes = (entry for entry in vault.store.walk() if is_markdown(entry.path) and not is_excluded(entry.path))
    stored = {entry.path: entry.version for entry in notes if vault.layout.kind_of(entry.path) != "drop"}
    faults = [
        f"{path} differs"
        for path in sorted(stored.keys() | indexed.keys())
        if stored.get(path) != indexed.get(path)
    ]
    return _check(
        "index", faults, f"all {len(stored):,} notes are current", "Run `nightclerk index --rebuild`."
    )


def _check(name: str, faults: Sequence[str], fine: str, advice: str) -> Check:
    if not faults:
        return Check(name=name, status="ok", detail=fine)
    return Check(name=name, status="problem", detail=f"{some(faults, 3)}. {advice}")
