"""What a planner is given: the captures in order, and the part of the vault that bears on them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....schemas.capture import Capture
from ...pages.cited import CitedLine
from ...vault.captures import stream
from ...vault.layout import Layout
from .subjects import Subjects


class Neighbour(NamedTuple):
    """A passage of the vault that resembles a capture."""

    path: str
    similarity: float
    text: str
    ours: bool
    type: str | None = None
    tokens: int = 0
    """Of the whole note."""
    line: CitedLine | None = None
    project: str | None = None


class Surroundings(NamedTuple):
    vector: np.ndarray
    neighbours: list[Neighbour]
    """The closest first."""
    domains: list[tuple[str, float]]
    """With the chance that each is right, the likeliest first."""


class Precedent(NamedTuple):
    """How a person answered a question about an earlier capture. No note means stream only."""

    text: str
    note: str | None
    vector: np.ndarray


@dataclass(frozen=True)
class PlannerInput:
    layout: Layout
    captures: list[Capture]
    around: Mapping[str, Surroundings]
    """For each capture that is not part of a conversation."""
    state: Mapping[str, list[CitedLine]]
    """The filed lines of the state pages, and of the boards of the agents who captured."""
    room: Mapping[str, int]
    """The tokens left on each of those pages."""
    domains: Mapping[str, bool]
    """Each domain, and whether a person has written in it."""
    replaced: Mapping[str, list[CitedLine]]
    """The current lines that cite each capture named by a `replaces`."""
    precedents: list[Precedent]
    known_as: Callable[[str], Neighbour | None]
    """The note at a path, in whatever letter case."""
    vectors: Callable[[list[str]], np.ndarray]
    likeness: Callable[[np.ndarray], np.ndarray]
    """Turns cosines into similarities, which are about 0 for unrelated texts."""
    subjects: Subjects

    def citation(self, capture: Capture) -> str:
        return stream.citation(self.layout, capture)
