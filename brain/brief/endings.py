"""Where each project's last conversations ended. The night stores this, so no brief has to read the stream.

Each line of the file is a project's folder, a tab, and a JSON list of endings. The latest come first.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ...schemas.capture import Capture
from ..pages.conversation import LAST_EXCHANGES, Ending, LastWords, ending_of, whole_exchanges
from ..vault import Vault
from ..vault.layout import internal

KEPT = 6
_FILE = internal("brief", "endings.tsv")


def store_endings(vault: Vault, endings: Mapping[str, Sequence[Ending]]) -> None:
    """Store the endings by each project's folder. The most recently active project comes first."""
    lines = (f"{folder}\t{json.dumps(items, ensure_ascii=False)}\n" for folder, items in endings.items())
    if (data := "".join(lines).encode("utf-8", "replace")) != (vault.store.read(_FILE) or b""):
        vault.store.put(_FILE, data)


def stored_endings(vault: Vault, only: str | None = None) -> Iterator[tuple[str, list[Ending]]]:
    """Each project's folder with its endings, or `only` that folder's. A damaged line is passed over."""
    for line in (vault.store.read(_FILE) or b"").decode("utf-8", "replace").split("\n"):
        folder, _, items = line.partition("\t")
        if folder and only in (None, folder):
            try:
                yield folder, [_ending(item) for item in json.loads(items)]
            except (ValueError, TypeError, LookupError):
                continue


def with_unfiled(stored: Iterable[Ending], unfiled: Iterable[tuple[str, Capture]]) -> list[Ending]:
    """The latest endings, counting the exchanges that are still in the inbox, each given with its path."""
    endings = {ending.conversation: ending for ending in stored}
    conversations: dict[str, dict[str, Capture]] = {}
    for path, capture in sorted(unfiled, key=lambda pair: (pair[1].occurred, pair[1].captured), reverse=True):
        if (name := capture.conversation or "") in conversations or len(conversations) < KEPT:
            conversations.setdefault(name, {})[path] = capture
    for name, captures in conversations.items():
        if not (exchanges := whole_exchanges(captures.values())):
            continue
        new, filed = ending_of(exchanges, next(iter(captures))), endings.get(name)
        if filed is None or new.moment > filed.moment:
            is_rewound = any(capture.replaces for capture in captures.values())
            earlier = filed.last if filed and not is_rewound else ()
            endings[name] = new._replace(last=[*earlier, *new.last][-LAST_EXCHANGES:])
    return sorted(endings.values(), key=lambda ending: ending.moment, reverse=True)[:KEPT]


def _ending(stored: list[Any]) -> Ending:
    ending = Ending._make(stored)
    return ending._replace(last=list(map(LastWords._make, ending.last)))
