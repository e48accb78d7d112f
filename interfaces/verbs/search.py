"""The verbs of search."""

from .base import Verbs


class SearchVerbs(Verbs):
    pass
