"""The verbs of agents."""

from .base import Verbs


class AgentVerbs(Verbs):
    pass
