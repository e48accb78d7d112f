"""The [sleep] table."""

from .base import Section


class SleepSettings(Section, frozen=True):
    pass
