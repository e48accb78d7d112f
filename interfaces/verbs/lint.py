"""The verbs of lint."""

from .base import Verbs


class LintVerbs(Verbs):
    pass
