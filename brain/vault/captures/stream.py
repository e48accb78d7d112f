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
from ..layout import Layout, is_markdown
from ..vault import Vault
from . import ledger
from .capture_file import details, from_details

_BLOCK_ID = re.compile(r"\s*\\?\^([A-Za-z0-9-]+)\s*")
_HEADER = re.compile(r" {0,3}> ?(?:\*\*|__)\d\d:\d\d ")
_DAY = r"(\d{4}-\d\d-\d\d)\.md$"


class StreamEntry(NamedTuple):
    capture: Capture
    path: str
    lines: tuple[int, int]
    """First and last, from 1: the header, the words and the block id, and whatever was typed among them."""


class Pages:
    """Entries by page and id, reading each page once."""

    def __init__(self, vault: Vault) -> None:
        self._vault, self._read = vault, dict[str, dict[str, Capture]]()

    def capture(self, page: str, identity: str) -> Capture | None:
        if page not in self._read:
            self._read[page] = {entry.capture.id: entry.capture for entry in read_page(self._vault, page)}
        return self._read[page].get(identity)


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
    present = set(ids_on(text))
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
    return [StreamEntry(_parse(name, quote, midnight), path, lines) for name, quote, lines in _blocks(text)]


def ids_on(text: str) -> list[str]:
    return [name for name, _, _ in _blocks(text)]


def _blocks(text: str) -> Iterator[tuple[str, list[str], tuple[int, int]]]:
    """The id, lines and place of each entry.

    A quotation that opens with our header lasts until its block id, whatever a person types into it.
    """
    quote, first, headed, ended = list[str](), 0, False, True
    for number, line in enumerate(unix_lines(text).split("\n"), 1):
        if line.startswith(">"):
            if ended and (not headed or _HEADER.match(line)):
                quote, first, headed = [], number, bool(_HEADER.match(line))
            quote.append(line[2:] if line.startswith("> ") else line[1:])
            ended = False
            continue
        ended = True
        if quote and (block := _BLOCK_ID.fullmatch(line)):
            yield block[1], quote, (first, number)
            quote, headed = [], False
        elif line.strip() and not headed:
            quote = []


def read_page(vault: Vault, path: str) -> list[StreamEntry]:
    return parse_page(path, vault.text(path) or "")


def pages(vault: Vault) -> Iterator[str]:
    """The stream's pages, newest first, listing only as far as the caller reads. Renamed ones come last."""
    seen = set()
    for year in reversed(vault.store.children(vault.layout.stream)):
        folder = f"{vault.layout.stream}/{year}"
        for name in reversed(vault.store.children(folder)) if year.isdigit() else ():
            if re.match(_DAY, name):
                seen.add(path := f"{folder}/{name}")
                yield path
    others = (entry.path for entry in vault.store.walk(vault.layout.stream) if entry.path not in seen)
    yield from sorted(filter(is_markdown, others))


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
    """Read one entry. A formatter may have wrapped the header's line, or run the words on to it."""
    whole = "\n".join(quote)
    hidden, closed, words = whole.partition("<!--")[2].partition("-->")
    try:
        fields = (
            json.loads(hidden.replace("\n", " ")) if closed and _HEADER.match(f"> {whole[:20]}") else None
        )
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        return from_details(identity, whole, {}, midnight)
    return from_details(identity, re.sub(r"\A *\n|\A +", "", words), fields, midnight)
