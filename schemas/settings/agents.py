"""The [agents] table."""

from .base import Section


class AgentsSettings(Section, frozen=True):
    pass
