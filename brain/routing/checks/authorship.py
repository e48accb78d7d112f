"""Whether a person has reworded a filed line, which the log can tell."""

from itertools import islice

from ...pages.cited import CitedLine
from ...text.encoding import plain_text
from ...vault import Vault
from ...vault.changes import blobs, log
from ..records import AUTHOR

_CHANGES_READ = 3000


def reworded_by_hand(vault: Vault, line: CitedLine) -> bool:
    """True if the words came into their page between two changes of the night, or in anyone else's."""

    def holds(image: str | None) -> bool | None:
        data = blobs.load(vault.store, image) if image else b""
        return None if data is None else f" {line.fact.words} [[" in plain_text(data)

    if f" {line.fact.words} [[" not in (vault.text(line.path) or ""):
        return False  # The plan in hand wrote it.
    for entry in islice(log.newest_first(vault), _CHANGES_READ):
        for step in (step for step in entry.change.steps if step.path == line.path):
            if (after := holds(step.after)) is not True:
                return after is False
            if holds(step.before) is False:
                return entry.change.author != AUTHOR and not entry.change.undoes
    return False
