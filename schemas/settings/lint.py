"""The [lint] table."""

from .base import Section


class LintSettings(Section, frozen=True):
    pass
