"""The [routing] table."""

from .base import Section


class RoutingSettings(Section, frozen=True):
    pass
