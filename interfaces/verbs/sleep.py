"""The verbs of sleep."""

from .base import Verbs


class SleepVerbs(Verbs):
    pass
