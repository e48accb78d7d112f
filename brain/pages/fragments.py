"""Which filed lines rest only on sentences that the hooks of format 1 cut from conversations."""

from functools import lru_cache

from ...schemas.capture import Capture
from ..vault import Vault
from ..vault.captures import stream
from ..vault.captures.exchange import is_fragment
from .facts import block_citations


class Fragments:
    def __init__(self, vault: Vault) -> None:
        @lru_cache(maxsize=64)
        def on_page(path: str) -> dict[str, Capture]:
            is_stream = vault.layout.kind_of(path) == "stream" and ".." not in path.split("/")
            return (
                {entry.capture.id: entry.capture for entry in stream.read_page(vault, path)}
                if is_stream
                else {}
            )

        self._vault, self._on_page = vault, on_page

    def cited_alone(self, *citations: str) -> list[Capture]:
        """The fragments that the links cite, or none unless every link cites one."""
        fragments = []
        for link in citations:
            if not (found := [self._capture(cited.path, cited.id) for cited in block_citations(link)]):
                return []
            fragments += found
        return (
            [item for item in fragments if item]
            if all(item and is_fragment(item) for item in fragments)
            else []
        )

    def _capture(self, path: str, name: str) -> Capture | None:
        if found := self._on_page(path).get(name):
            return found
        return entry.capture if (entry := stream.find(self._vault, name)) else None
