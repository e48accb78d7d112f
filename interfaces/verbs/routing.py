"""The verbs of routing."""

from .base import Verbs


class RoutingVerbs(Verbs):
    pass
