"""`Reader` for a large vault: LanceDB's indexes find the few rows that a question is about, and those are judged."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..pages.archive_names import live_path
from ..text.periods import periods_in
from ..text.terms import Keyword, content_words, is_hash, keywords
from ..vault import mended
from ..vault.scope import Scope
from ..vault.vault import Vault
from .columns import between, both, condition, has, mention_facet, number
from .evidence import Evidence
from .facets import OPENS, Facet, facet
from .matching import forms_of, slips_of
from .note_metadata import NoteCard
from .reader import Domain, Found, Mention, Reader, Section, with_properties
from .selection import Wanted
from .stored_rows import Sample
from .stubs import stubs_for
from .working_set import FetchedVectors, WorkingSet

_SPARE = 1.2  # The indexes rank a little differently, and some candidates prove to be out of scope.
_RARE = 5  # A word in fewer candidates is looked for on its own, and inside longer words.
_DOMAIN_ROWS = 10_000
_NEXT_EXCHANGES = 3


class StoredReader(Reader):
    def __init__(
        self,
        rows: WorkingSet,
        vectors: FetchedVectors | None,
        vault: Vault,
        scope: Scope,
        wanted: Wanted | None = None,
    ) -> None:
        super().__init__(rows.corpus, vectors, vault, scope, wanted)
        self._rows, self._stored, self._fetched = rows, rows.stored, vectors
        self._in_scope = condition(vault.layout, scope)
        self._where = condition(vault.layout, scope, self.wanted)

    def within(self, scope: Scope, wanted: Wanted | None = None) -> Reader:
        return StoredReader(self._rows, self._fetched, self._vault, scope, wanted)

    def by_keywords(self, text: str, count: int) -> list[Found]:
        self._add(self._matching(keywords(text), count))
        return super().by_keywords(text, count)

    def by_vector(self, vector: np.ndarray, count: int) -> list[Found]:
        self._add(*self._near(vector, count))
        return super().by_vector(vector, count)

    def evidence(self, query: str, vector: np.ndarray | None, count: int) -> Evidence:
        asked, stored = keywords(query), self._stored
        found = [self._matching(asked, count), *self._near(vector, count)]
        held = Counter(term for terms in found[0]["terms"].to_pylist() for term in terms)
        rare = [word for word in asked if word.exact or held[word.term] < _RARE]
        terms = {term for word in rare for term in (*forms_of(word.term), *stubs_for(word.term))}
        terms.update(term for word in rare if not held[word.term] for term in slips_of(word))
        found.append(stored.matching(terms, self._where, count // 2))
        found.append(stored.linked([facet("name", " ".join(content_words(query)))], self._where, count))
        if spans := [
            span for period in periods_in(query, self._vault.now().date())[:4] for span in period.spans
        ]:
            then = both(self._where, " OR ".join(between(*span) for span in spans), "dated > 0")
            found.append(dated := stored.matching((word.term for word in asked), then, count))
            found += [stored.where(then, count)] if len(dated) < count else []
        self._add(*found)
        return super().evidence(query, vector, count)

    def is_wanted(self, section: Section) -> bool:
        self._settle()
        return super().is_wanted(section)

    def sections(self, paths: Iterable[str]) -> list[Section]:
        self._open(paths := list(paths))
        return super().sections(paths)

    def next_exchange(self, section: Section) -> Section | None:
        talk, after = number(section.passage.conversation or ""), section.passage.occurred
        if times := self._stored.first_times(talk, after, _NEXT_EXCHANGES):
            self._add(self._stored.where(f"talk = {talk} AND occurred BETWEEN {times[0]} AND {times[-1]}"))
        return super().next_exchange(section)

    def notes(
        self, *, paths: Iterable[str] | None = None, having: Mapping[str, str | None] | None = None
    ) -> list[NoteCard]:
        if paths is not None:
            self._open(paths := list(paths))
            return super().notes(paths=paths, having=having)
        is_by_note = self.scope.project is None and not (self.scope.since or self.scope.until)
        if is_by_note and not self.scope.agent and self.scope.kinds and "agent" not in self.scope.kinds:
            return with_properties(self._stored.cards(self._in_scope), having)
        return self._apart(both(self._in_scope, has(OPENS) if is_by_note else "")).notes(having=having)

    def note(self, path: str) -> NoteCard | None:
        self._open([path])
        return super().note(path)

    def notes_named(self, path: str) -> list[NoteCard]:
        self._open([path])
        return super().notes_named(path)

    def mentions(self, path: str) -> list[Mention]:
        self._rows.follow([mention_facet(path)])
        if self.scope.project is not None or self.scope.since or self.scope.until:
            self._rows.open(list(self._corpus.cards))  # Any of a note's rows may be the one in scope.
        self._settle()
        return super().mentions(path)

    def live_note(self, card: NoteCard) -> str | None:
        if card.kind == "archive":
            self._rows.follow([mention_facet(card.path)])
            self._open(filter(None, [live_path(self._vault.layout, card.path)]))
        return super().live_note(card)

    def domains(self) -> dict[str, Domain]:
        return self._some_notes.domains()

    def domains_using(self, term: str) -> Counter[str]:
        return self._some_notes.domains_using(term)

    @cached_property
    def _some_notes(self) -> Reader:
        """The first section of every note, so that no domain is missed, and a sample of the rest."""
        notes = both(self._in_scope, has(facet("kind", "note")))
        return self._apart(both(notes, has(OPENS)), self._stored.some(notes, _DOMAIN_ROWS))

    def _apart(self, *conditions: str) -> Reader:
        """Many rows, kept out of the working set so that they slow no later question."""
        rows = WorkingSet(self._stored)
        rows.add(*map(self._stored.where, conditions))
        rows.settle(project=self.scope.project is not None, standing=False)
        return Reader(
            rows.corpus, self._fetched and self._fetched.beside(rows.corpus), self._vault, self.scope
        )

    def _sample(self) -> Sample:
        return self._stored.sample(self._in_scope)

    def _linked(self, relation: Facet, value: str, most: int | None = None) -> list[Section]:
        self._rows.follow_all(facet(relation, value))
        self._settle()
        return super()._linked(relation, value, most)

    def _matching(self, asked: Sequence[Keyword], count: int) -> pa.Table:
        terms = [term for word in asked for term in forms_of(word.term)]
        terms += [stub for word in asked if is_hash(word.term) for stub in stubs_for(word.term)]
        return self._stored.matching(terms, self._where, int(_SPARE * count))

    def _near(self, vector: np.ndarray | None, count: int) -> list[pa.Table]:
        if vector is None or not self._fetched:
            return []
        keys = self._fetched.search(vector, self._where, int(_SPARE * count))
        return [self._stored.having("key", keys, self._where, most=10 * count)]

    def _add(self, *tables: pa.Table) -> None:
        if tables:
            self._rows.add(*tables)
        self._settle()

    def _open(self, paths: Iterable[str]) -> None:
        self._rows.open(paths)
        self._settle()

    def _settle(self) -> None:
        self._rows.open([mended.page_of(self._vault.layout)])
        self._rows.settle(project=self.scope.project is not None, standing=self.wanted.standing)
