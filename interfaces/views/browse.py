"""The vault's projects, conversations and folders, for the web page. What is still in the inbox counts too."""

import posixpath
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from ...brain.markdown import link_key, stem
from ...brain.pages.conversation import plain_words
from ...brain.pages.reading import check_access
from ...brain.projections.conversations import Catalog, load_catalog
from ...brain.search import open_index
from ...brain.store import check_path
from ...brain.text.tokens import clip
from ...brain.vault import Vault
from ...brain.vault.captures import inbox, stream
from ...brain.vault.captures.exchange import parse_exchange, standing
from ...brain.vault.layout import is_markdown, project_folder
from ...schemas.capture import Capture
from ...schemas.errors import NotFound

_MOST_UNFILED = {True: 2000, False: 100}
"""How far into the inbox the lists look: in a folder, and in a bucket, where each file is a request."""


class Conversation(NamedTuple):
    id: str
    title: str
    project: str | None
    ended: datetime
    path: str | None
    """None until a night has written its page."""


class BrowseViews:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def projects(self) -> list[str]:
        """Their names, those with the latest conversations first."""
        names = {folder: folder for folder in self._vault.projects()} | self._catalog.projects
        names |= {project_folder(said.project): said.project for said in self._unfiled if said.project}
        active = [project_folder(found.project) for found in self.conversations() if found.project]
        return [names[folder] for folder in dict.fromkeys([*active, *sorted(names)]) if folder in names]

    def conversations(self, project: str | None = None) -> list[Conversation]:
        """The latest first."""
        found = self._conversations.values()
        own = (one for one in found if not project or (one.project or "").casefold() == project.casefold())
        return sorted(own, key=lambda one: one.ended, reverse=True)

    def conversation(self, name: str) -> Conversation | None:
        """By its id, or the path of its page."""
        paged = (item.conversation for item in self._catalog.conversations.values() if item.path == name)
        return self._conversations.get(name) or self._conversations.get(next(paged, ""))

    def exchanges(self, conversation: str) -> list[Capture]:
        listed = (item for item in self._catalog.conversations.values() if item.conversation == conversation)
        days = {day for item in listed for day in item.days}
        filed = (entry.capture for day in days for entry in stream.read_page(self._vault, day))
        own = {said.id: said for said in (*filed, *self._unfiled) if said.conversation == conversation}
        return sorted(standing(own.values()), key=lambda said: (said.occurred, said.captured))

    def unfiled(self, project: str) -> list[Capture]:
        """What was captured on purpose there, newest first."""
        own = (said for said in reversed(self._unfiled) if not said.conversation)
        return [said for said in own if (said.project or "").casefold() == project.casefold()]

    def folder(self, path: str) -> list[str]:
        """The paths directly in a folder. Those that look like folders come first."""
        store, layout = self._vault.store, self._vault.layout
        if path:
            check_access(self._vault, check_path(path), None)
        names = sorted(store.children(path), key=lambda name: ("." in name, name.casefold()))
        if path and not names and path not in layout:
            raise NotFound(f"There is no folder {path}, or it is empty.")
        shown = (
            name
            for name in names
            if not name.startswith(".") and (path or layout.kind_of(name) != "internal")
        )
        paths = (posixpath.join(path, name) for name in shown)
        return [found for found in paths if not layout.is_private(f"{found}/any")]

    def is_folder(self, path: str) -> bool:
        return not is_markdown(path) and bool(self._vault.store.children(path) or "." not in stem(path))

    def notes_like(self, words: str, most: int) -> list[str]:
        """The notes whose paths hold all of `words`, the shortest first."""
        wanted, kind_of = link_key(words).split(), self._vault.layout.kind_of
        paths = (path for path in open_index(self._vault).files() if all(w in link_key(path) for w in wanted))
        notes = (path for path in sorted(paths, key=len) if is_markdown(path) and kind_of(path) == "note")
        return [path for path, _ in zip(notes, range(most), strict=False)]

    @cached_property
    def _catalog(self) -> Catalog:
        return load_catalog(self._vault)

    @cached_property
    def _unfiled(self) -> list[Capture]:
        newest = inbox.entries(self._vault)[-_MOST_UNFILED[bool(self._vault.store.root)] :]
        return sorted((item.capture for item in inbox.waiting(self._vault, newest)), key=lambda c: c.occurred)

    @cached_property
    def _conversations(self) -> dict[str, Conversation]:
        found = {
            item.conversation: Conversation(
                item.conversation, stem(item.path).partition(" ")[2], item.project, item.ended, item.path
            )
            for item in self._catalog.conversations.values()
            if item.ended
        }
        for said in self._unfiled:
            if known := found.get(said.conversation or ""):
                found[known.id] = known._replace(ended=max(known.ended, said.occurred))
            elif said.conversation:
                opening = " ".join(plain_words(turn.text) for turn in parse_exchange(said.text).turns[:1])
                title = clip(opening, 18) or "Untitled"
                found[said.conversation] = Conversation(
                    said.conversation, title, said.project, said.occurred, None
                )
        return found
