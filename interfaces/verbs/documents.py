"""The verbs of documents."""

from .base import Verbs


class DocumentVerbs(Verbs):
    pass
