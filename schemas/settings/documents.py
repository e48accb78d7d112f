"""The [documents] table."""

from .base import Section


class DocumentsSettings(Section, frozen=True):
    pass
