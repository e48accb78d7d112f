"""The tags and folder names that only the forgotten captures gave rise to."""

import re
from collections.abc import Iterable, Sequence

from ...schemas.capture import Capture
from ..pages.notes import domain_of
from ..vault.layout import Layout
from .traces import words_in


def own_labels(
    layout: Layout, targets: Sequence[Capture], started: Iterable[str], others: Iterable[Capture]
) -> set[str]:
    """The tags and folders that no other capture uses.

    `started` are the pages that filing them created. A folder counts if it is named in their words.
    """
    said = {word for target in targets for word in words_in(" ".join([target.text, *target.tags]))}
    folders = {
        name for path in started if (name := domain_of(layout, path)) and said.issuperset(words_in(name))
    }
    labels = {label.casefold() for label in folders.union(*(target.tags for target in targets)) if label}
    for other in others:
        text = " ".join([other.text, other.project or "", *other.tags]).casefold()
        labels = {label for label in labels if not (label in text and mentions(text, [label]))}
    return labels - {"general"}


def mentions(text: str, labels: Iterable[str]) -> set[str]:
    return {label for label in labels if re.search(pattern_of([label]), text)}


def pattern_of(labels: Iterable[str]) -> str:
    spelled = "|".join(map(re.escape, sorted(labels, key=len, reverse=True))) or "(?!)"
    return rf"(?i)(?<![\w-])(?:{spelled})(?![\w-])"
