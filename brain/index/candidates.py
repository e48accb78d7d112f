"""The few sections that a question may be about, asked of LanceDB's indexes with the scope pushed down."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ..text.periods import Period
from ..text.terms import Keyword, is_hash
from ..vault.layout import Layout
from ..vault.scope import Scope
from .columns import Wanted, between, both, condition
from .matching import forms_of, slips_of
from .rows import Row
from .selection import Selection
from .stored_rows import Sample, StoredRows
from .stubs import stubs_for
from .vectors import StoredVectors

_SPARE = 20  # The indexes rank only roughly as we do.
_WIDENINGS = (1, 4, 16)  # Some that they give prove to be out of scope, or to be gone.
_RARE = 5  # A word in fewer candidates is looked for on its own, and inside longer words.


class Candidates:
    """Each method gives rows that the `selection` allows, in no order."""

    def __init__(
        self, stored: StoredRows, selection: Selection, layout: Layout, scope: Scope, wanted: Wanted
    ) -> None:
        self._stored, self._allowed = stored, selection.allowed
        self._where = condition(layout, scope, wanted)

    def by_keywords(self, asked: Sequence[Keyword], count: int) -> list[Row]:
        terms = [term for word in asked for term in forms_of(word.term)]
        terms += [stub for word in asked if is_hash(word.term) for stub in stubs_for(word.term)]

        def fetch(most: int) -> tuple[list[Row], int]:
            return (rows := self._stored.matching(terms, self._where, most)), len(rows)

        return self._enough(fetch, count)

    def by_vector(self, vectors: StoredVectors, vector: np.ndarray, count: int) -> list[Row]:
        def fetch(most: int) -> tuple[list[Row], int]:
            return self._stored.at(places := vectors.nearest(vector, self._where, most)), len(places)

        return self._enough(fetch, count)

    def by_rare_words(
        self, asked: Sequence[Keyword], found: Sequence[Row], sample: Sample, count: int
    ) -> list[Row]:
        """For the words that the commoner ones crowded out of `found`: as they are, in compounds, or misspelt."""
        terms = set[str]()
        for word in asked:
            held = sum(word.term in row.counts for row in found)
            if word.exact or held < _RARE:
                terms.update(forms_of(word.term) if len(found) >= count else (), stubs_for(word.term))
                terms.update(() if held or sample.sections_with[word.term] else slips_of(word))
        return self._allowed(self._stored.matching(terms, self._where, count // 2))

    def by_name(self, name: str, asked: Sequence[Keyword], found: Sequence[Row], count: int) -> list[Row]:
        """The notes with a name's facet. They hold all its words, so only many others that do can crowd them out."""
        terms = {word.term for word in asked}
        is_crowded = len(found) >= count and sum(row.counts.keys() >= terms for row in found) >= _RARE
        return self._allowed(self._stored.with_facet(name, self._where, count)) if is_crowded else []

    def by_date(self, asked: Sequence[Keyword], periods: Sequence[Period], count: int) -> list[Row]:
        """Of the days that a query names: those that match it best, and others if those are few."""
        if not (spans := [span for period in periods for span in period.spans]):
            return []
        then = both(self._where, " OR ".join(between(*span) for span in spans), "dated > 0")
        rows = self._stored.matching((word.term for word in asked), then, count)
        return self._allowed([*rows, *(self._stored.where(then, count) if len(rows) < count else ())])

    def _enough(self, fetch: Callable[[int], tuple[list[Row], int]], count: int) -> list[Row]:
        """`fetch` gives rows, and how many results the index had for them."""
        allowed = []
        for most in (times * (count + _SPARE) for times in _WIDENINGS):
            rows, results = fetch(most)
            allowed = self._allowed(rows)
            if 2 * len(allowed) >= count + min(count, _SPARE) or results < most:
                break
        return allowed


def distinct(*groups: Iterable[Row]) -> list[Row]:
    """Each row once, in an order that does not depend on how the index grew."""
    rows = {row.ref: row for group in groups for row in group}
    return sorted(rows.values(), key=lambda row: (row.path, row.position))
