"""Looking after the vault itself."""

from typing import TYPE_CHECKING

from ...brain.vault.vault import find_location
from .base import Verbs

if TYPE_CHECKING:
    from ...schemas.vault import Initialised


class UpkeepVerbs(Verbs):
    def init(self, *, timezone: str | None = None) -> "Initialised":
        """Make the vault, or adopt a folder of notes. It only adds files, and can be repeated."""
        from ...brain.vault.initialise import initialise

        return initialise(find_location(self._location), timezone=timezone)
