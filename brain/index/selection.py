"""Which candidates a query may see: those in its `Scope`, and then those that it asks for within that."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime
from functools import cached_property

from ..markdown import link_key
from ..vault import mended
from ..vault.layout import project_folder
from ..vault.scope import Scope
from ..vault.vault import Vault
from .columns import Wanted, facts_facet, required_facets
from .facets import CONFINED, FRAGMENT, OURS, RECORD, REWIND, UNLISTED, facet
from .rows import Row
from .stored_rows import StoredRows


class Selection:
    def __init__(self, stored: StoredRows, vault: Vault, scope: Scope, wanted: Wanted) -> None:
        self._stored, self._vault, self._scope, self._wanted = stored, vault, scope, wanted

    def shows(self, path: str, kind: str) -> bool:
        """Whether the scope admits a note, whatever its project and dates."""
        scope = self._scope
        is_readable = kind != "agent" or self._vault.layout.readable_by(scope.agent, path)
        return is_readable and (not scope.kinds or kind in scope.kinds)

    def visible(self, rows: Iterable[Row]) -> list[Row]:
        """Those in scope."""
        scope = self._scope
        kept = self._dated([row for row in rows if self.shows(row.path, row.kind)], scope.since, scope.until)
        return kept if scope.project is None else self._in_project(kept, scope.project)

    def allowed(self, rows: Iterable[Row]) -> list[Row]:
        """Those in scope that are also wanted."""
        wanted, filters = self._wanted, self._wanted.filters
        kept = [row for row in rows if self._refused.isdisjoint(row.passage.facets)]
        for choices in self._required:
            kept = [row for row in kept if not choices.isdisjoint(row.passage.facets)]
        kept = self._dated(kept, filters.since, filters.until)
        if filters.as_of:
            kept = [row for row in kept if (row.passage.day or date.min) <= filters.as_of]
        if filters.folder:
            folders = tuple(link_key(folder).strip("/") + "/" for folder in filters.folder)
            kept = [row for row in kept if f"{link_key(row.path)}/".startswith(folders)]
        if wanted.except_path:
            kept = [row for row in kept if row.path != wanted.except_path]
        if not (filters.kind or filters.folder or filters.as_of):
            kept = self._not_mended(kept)
        return self.visible(self._not_taken_back(kept) if wanted.standing else kept)

    @cached_property
    def _refused(self) -> frozenset[str]:
        wanted, filters = self._wanted, self._wanted.filters
        refused = [FRAGMENT, RECORD, UNLISTED] if wanted.standing else []
        refused += [] if filters.kind or filters.folder or self._scope.kinds else [UNLISTED]
        refused += [facet("conversation", wanted.except_conversation)] if wanted.except_conversation else []
        return frozenset(refused)

    @cached_property
    def _required(self) -> list[set[str]]:
        """A row must have a facet of each set."""
        return list(map(set, required_facets(self._wanted)))

    def _dated(self, rows: list[Row], since: date | None, until: date | None) -> list[Row]:
        """An undated note has the day of its last edit."""
        if not (since or until):
            return rows
        first, last, zone = since or date.min, until or date.max, self._vault.zone
        days = (row.passage.day or datetime.fromtimestamp(row.modified, zone).date() for row in rows)
        return [row for row, day in zip(rows, days, strict=True) if first <= day <= last]

    def _in_project(self, rows: list[Row], project: str) -> list[Row]:
        """A filed line goes where its captures may. The prose of a page of ours may sum up any of its lines."""
        own = facet("within", project_folder(project))
        placed = {row.ref for row in rows if own in row.passage.facets or CONFINED not in row.passage.facets}
        summaries = {
            row.ref: facts_facet(row.path)
            for row in rows
            if row.ref in placed and row.passage.role == "prose" and OURS in row.passage.facets
        }
        lines_of = self._stored.linked(summaries.values())
        said_here = self._said_here([*rows, *(line for lines in lines_of.values() for line in lines)])
        mixed = {page for page, lines in lines_of.items() if False in (said_here.get(r.ref) for r in lines)}
        return [
            row
            for row in rows
            if said_here.get(row.ref, row.ref in placed and summaries.get(row.ref) not in mixed)
        ]

    def _said_here(self, rows: Sequence[Row]) -> dict[int, bool]:
        """For each filed line that is bound to a project by its captures, whether that is this one."""
        lines = [row for row in rows if row.passage.role == "fact" and not row.passage.everywhere]
        cited = self._stored.linked(facet("id", name) for row in lines for name in row.passage.ids)
        verdicts = {}
        for line in lines:
            said = [row.passage for name in line.passage.ids for row in cited[facet("id", name)][-1:]]
            admitted = [one for one in said if self._scope.admits(one.project, conversation=one.is_spoken)]
            if (is_here := any(one.project for one in admitted)) or len(admitted) < len(said):
                verdicts[line.ref] = is_here
        return verdicts

    def _not_taken_back(self, rows: list[Row]) -> list[Row]:
        """Without any part of the exchanges that a later one names in `replaces`."""
        names = {
            row.ref: [facet("replaces", name) for name in (*row.passage.ids, row.passage.continues) if name]
            for row in rows
            if row.passage.role == "exchange"
        }
        later = self._stored.linked(name for own in names.values() for name in own)
        rewound = {
            name for name, found in later.items() if any(REWIND in row.passage.facets for row in found)
        }
        return [row for row in rows if rewound.isdisjoint(names.get(row.ref, ()))] if rewound else rows

    def _not_mended(self, rows: list[Row]) -> list[Row]:
        """Without the words that a person has corrected, or dropped; and without the page that lists them."""
        if (records := self._mended) is None:
            return rows

        def is_mended(row: Row) -> bool:
            own = records.get(row.passage.ids[0], ()) if row.passage.role in ("capture", "exchange") else ()
            return any(item.stands_in(row.passage.text) for item in own)

        page = mended.page_of(self._vault.layout)
        return [row for row in rows if row.path != page and not is_mended(row)]

    @cached_property
    def _mended(self) -> dict[str, list[mended.Mended]] | None:
        """By capture. None where nothing was ever mended."""
        if not self._stored.cards_named([mended.page_of(self._vault.layout)]):
            return None
        records: dict[str, list[mended.Mended]] = {}
        for item in mended.withdrawn(self._vault):
            if self._wanted.standing or item.how == mended.CORRECTED:
                records.setdefault(item.capture, []).append(item)
        return records
