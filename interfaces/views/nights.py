"""The nights, as the web page tells them. The log says what each filed; their own records last only a week."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import groupby, islice
from typing import NamedTuple

from ...brain.projections import reports
from ...brain.routing import records
from ...brain.vault import Vault
from ...brain.vault.changes import log
from ...brain.vault.vault import local_store
from ...schemas.errors import NightclerkError, NotFound

_LOGGED = re.compile(r"(?m)^- (\d{4}-\d\d-\d\d) (\d\d:\d\d) night: (.*)")
_SEEN = "nights.txt"
_MOST_UNSEEN = 60


class NightDay(NamedTuple):
    """All passes of one day, because a later one with nothing to do must not hide the night's work."""

    day: date
    passes: list[tuple[str, str]]
    """When each ended and what it reported, oldest first."""

    @property
    def busy(self) -> list[tuple[str, str]]:
        idle = reports.headline([])
        return [(time, said) for time, said in self.passes if said != idle]


class Morning(NamedTuple):
    night: NightDay
    earlier: date | None
    later: date | None
    run: records.Night | None
    """The day's last, while its record is kept."""
    captures: dict[str, str | None]
    """The id of each, with that of the change which took it from the inbox."""
    reasons: dict[str, str]
    """Why a capture waits, or is in doubt."""
    tokens: int
    notices: list[str]
    reading: list[str]
    report: str | None


class NightViews:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def days(self) -> Iterator[NightDay]:
        """Newest first, reading only as far as the caller does. A pass that has not ended counts."""
        latest = next(records.nights(self._vault), None)
        unended = latest.started.astimezone(self._vault.zone).date() if latest else None
        for day, passes in groupby(self._passes(), lambda found: found[0]):
            if unended and unended > day:
                yield NightDay(unended, [])
            unended = None
            yield NightDay(day, [(time, said) for _, time, said in passes][::-1])
        if unended:
            yield NightDay(unended, [])

    def morning(self, day: date | None = None) -> Morning | None:
        """By default the latest. None before the first night."""
        vault, days, later = self._vault, self.days(), None
        for night in days:
            if day in (None, night.day):
                break
            later = night.day
        else:
            if day:
                raise NotFound(f"No night ran on {day}.")
            return None
        earlier = next((found.day for found in days), None)
        runs = [
            run for run in records.nights(vault) if run.started.astimezone(vault.zone).date() == night.day
        ]
        steps = [done for run in reversed(runs) for done in records.steps_done(vault, run.id)]
        results = {result.id: result for done in steps for result in done.captures}
        numbers = range(self._last_entry_by(earlier) + 1, self._last_entry_by(night.day) + 1)
        changes = (entry.change for number in numbers if (entry := log.entry(vault, number)))
        filed = {name: change.id for change in changes for name in change.filed}
        report = reports.report_path(vault, night.day)
        return Morning(
            night=night,
            earlier=earlier,
            later=later,
            run=next(iter(runs), None),
            captures={**dict.fromkeys(results), **filed},
            reasons={name: result.reason for name, result in results.items() if result.reason},
            tokens=sum(done.tokens for done in steps),
            notices=list(dict.fromkeys(done.notice for done in steps if done.notice)),
            reading=list(dict.fromkeys(path for done in steps for path in done.reading)),
            report=report if vault.store.stat(report) else None,
        )

    def unseen(self) -> list[NightDay]:
        """Those of the latest nights that did something, and were not opened on this machine since."""
        seen = self._seen()
        return [
            night for night in islice(self.days(), _MOST_UNSEEN) if night.busy and _key(night) not in seen
        ]

    def mark_seen(self, nights: Iterable[NightDay]) -> None:
        seen = self._seen()
        if new := {_key(night) for night in nights} - seen:
            with suppress(NightclerkError):  # A full disk must not cost the page.
                local_store(self._vault.location, "seen").put(_SEEN, "\n".join(sorted(seen | new)).encode())

    def _seen(self) -> set[str]:
        with suppress(NightclerkError):
            stored = local_store(self._vault.location, "seen").read(_SEEN) or b""
            return set(stored.decode("ascii", "replace").split())
        return set()

    def _passes(self) -> Iterator[tuple[date, str, str]]:
        folder = f"{self._vault.layout.reports}/Log"
        for name in reversed(self._vault.store.children(folder)):
            page = self._vault.text(f"{folder}/{name}") if re.fullmatch(r"\d{4}-\d\d\.md", name) else None
            for day, time, said in reversed(_LOGGED.findall(page or "")):
                with suppress(ValueError):
                    yield date.fromisoformat(day), time, said.strip()

    def _last_entry_by(self, day: date | None) -> int:
        def day_of(number: int) -> date:
            entry = log.entry(self._vault, number)
            return entry.at.astimezone(self._vault.zone).date() if entry else date.min

        return bisect_right(range(1, log.length(self._vault) + 1), day, key=day_of) if day else 0


def _key(night: NightDay) -> str:
    return f"{night.day}+{len(night.busy)}"
