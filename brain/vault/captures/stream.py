"""The stream: each day's captures word for word, one block id each, only ever added to.

An entry is a block quote, so no heading, fence or block id inside a capture can spill into the next.
"""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from typing import NamedTuple

from ....schemas.capture import Capture
from ...text.dates import short_day
from ...text.encoding import unix_lines
from ..layout import Layout
from ..vault import Vault
from . import ledger
from .capture_file import details, from_details

_BLOCK_ID = r"\^([A-Za-z0-9-]+)\s*"
_DAY = r"(\d{4}-\d\d-\d\d)\.md$"


class StreamEntry(NamedTuple):
    capture: Capture
    path: str
    lines: tuple[int, int]
    """First and last, from 1: the header, the words and the block id."""


def page_of(layout: Layout, capture: Capture) -> str:
    return layout.stream_page(capture.occurred.date())


def citation(layout: Layout, capture: Capture) -> str:
    return f"[[{page_of(layout, capture).removesuffix('.md')}#^{capture.id}|{short_day(capture.occurred)}]]"


def day_of(path: str) -> date | None:
    """The day of a stream page."""
    try:
        return date.fromisoformat(match[1]) if (match := re.search(_DAY, path)) else None
    except ValueError:
        return None


def with_entries(page: str | None, captures: Iterable[Capture]) -> str:
    """A day's page with those of `captures` that it lacks added at the end. `page` is None for a new day."""
    text = page or ""
    present = set(re.findall(rf"(?m)^{_BLOCK_ID}$", unix_lines(text)))
    added = []
    for capture in captures:
        if not text and not added:
            added.append(f"# {capture.occurred.date().isoformat()}\n")
        if capture.id not in present:
            present.add(capture.id)
            added.append("\n" + _render(capture))
    gap = "\n" if added and text and not text.endswith(("\n", "\r")) else ""
    return text + (gap + "".join(added)).replace("\n", "\r\n" if "\r\n" in text else "\n")


def parse_page(path: str, text: str) -> list[StreamEntry]:
    """The entries in page order. Whatever a person typed between them is passed over."""
    midnight = datetime.combine(day_of(path) or date(1970, 1, 1), datetime.min.time(), UTC)
    entries, quote, first, ended = [], list[str](), 0, True
    for number, line in enumerate(unix_lines(text).split("\n"), 1):
        if line.startswith(">"):
            if ended:
                quote, first, ended = [], number, False
            quote.append(line[2:] if line.startswith("> ") else line[1:])
            continue
        ended = True
        if quote and (block := re.fullmatch(_BLOCK_ID, line)):
            entries.append(StreamEntry(_parse(block[1], quote, midnight), path, (first, number)))
        if line.strip():
            quote = []
    return entries


def read_page(vault: Vault, path: str) -> list[StreamEntry]:
    return parse_page(path, vault.text(path) or "")


def pages(vault: Vault) -> Iterator[str]:
    """The stream's pages, newest first, listing only as far as the caller reads."""
    for year in reversed(vault.store.children(vault.layout.stream)):
        folder = f"{vault.layout.stream}/{year}"
        if year.isdigit():
            names = reversed(vault.store.children(folder))
            yield from (f"{folder}/{name}" for name in names if re.match(_DAY, name))


def find(vault: Vault, identity: str) -> StreamEntry | None:
    """The entry of a filed capture."""
    if page := ledger.look_up(vault.store, [identity]).get(identity):
        return next((entry for entry in read_page(vault, page) if entry.capture.id == identity), None)
    return None


def _render(capture: Capture) -> str:
    agent, project = (re.sub(r"[^\w .@/-]", "", label or "") for label in (capture.agent, capture.project))
    hidden = json.dumps(details(capture), ensure_ascii=False, separators=(",", ":"))
    hidden = hidden.replace("<", "\\u003c").replace(">", "\\u003e").replace("--", "-\\u002d")
    header = f"**{capture.occurred:%H:%M} {agent}**{f' · {project}' if project else ''} <!--{hidden}-->"
    quoted = (f"> {line}" if line else ">" for line in (header, *capture.text.split("\n")))
    return "\n".join(quoted) + f"\n\n^{capture.id}\n"


def _parse(identity: str, quote: list[str], midnight: datetime) -> Capture:
    try:
        fields = json.loads(quote[0].partition("<!--")[2].rpartition("-->")[0])
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        return from_details(identity, "\n".join(quote), {}, midnight)
    return from_details(identity, "\n".join(quote[1:]), fields, midnight)
