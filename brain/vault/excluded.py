"""Files that lie in the vault but are not notes to search or lint. Links to them still work."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

from ...schemas.errors import NightclerkError
from ..base.globs import matches_any
from .layout import Layout
from .vault import Vault

_DEPENDENCIES = re.compile(r"(?:^|/)(?:node_modules|bower_components|site-packages|dist-packages)/")


class Excluded(NamedTuple):
    layout: Layout
    patterns: tuple[str, ...] = ()
    obsidian: tuple[re.Pattern[str], ...] = ()

    def covers(self, path: str) -> bool:
        """Whether the file is left out.

        Only a person's own files: hiding the stream in Obsidian does not hide captures from agents.
        """
        named = (
            _DEPENDENCIES.search(path)
            or matches_any(path, self.patterns)
            or any(pattern.search(path) for pattern in self.obsidian)
        )
        return bool(named) and self.layout.kind_of(path) in ("note", "template")


def excluded(vault: Vault) -> Excluded:
    ours = f"{vault.layout.notes}/Note.md"  # What the night files must stay where it can be found.
    filters = tuple(pattern for pattern in _obsidian_filters(vault) if not pattern.search(ours))
    return Excluded(vault.layout, tuple(vault.settings.search.exclude), filters)


def _obsidian_filters(vault: Vault) -> list[re.Pattern[str]]:
    """Obsidian's "Excluded files": the start of a path, or a /regular expression/."""
    filters, patterns = [], list[re.Pattern[str]]()
    with suppress(NightclerkError, ValueError, KeyError, TypeError):
        filters = list(json.loads(vault.text(".obsidian/app.json") or "{}")["userIgnoreFilters"])
    for text in (item.strip() for item in filters if isinstance(item, str) and item.strip()):
        is_expression = len(text) > 2 and text[0] == text[-1] == "/"
        with suppress(re.error):
            patterns.append(re.compile(text[1:-1] if is_expression else "^" + re.escape(text), re.IGNORECASE))
    return patterns
