"""Tells the end of a known task from the progress reports that the filter drops.

Without it the hooks would open tasks and never close them. Tasks that are not yet on the worklist are remembered
as checksums of their words, which reveal no text.
"""

import json
from binascii import crc32
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from ..base.ids import short_id
from ..vault import Vault
from ..vault.vault import local_store
from . import cues
from .prose import passages
from .wording import Sentence, words_of

_MOST_REMEMBERED = 50
_LEAST_SHARE = 0.5


class OpenWork:
    def __init__(self, vault: Vault, project: str | None) -> None:
        self._vault, self._name = vault, short_id("open work", project or "")
        self._shelf = local_store(vault.location, "conversations")

    def add(self, task: str) -> None:
        if (stems := sorted(_stems(task))) not in self._recent:
            self._recent.append(stems)
            self._shelf.put(self._name, json.dumps(self._recent[-_MOST_REMEMBERED:]).encode())

    def endings(self, message: str) -> Iterator[str]:
        """The sentences that seem to report an open task as over. The night decides whether they do."""
        for text in (text for passage in passages(message) for text in passage.sentences):
            if _reports_an_end(Sentence(text)):
                said = _stems(text)
                tasks = (*self._listed, *self._recent)
                if any(len(said.intersection(task)) >= max(2, len(task) * _LEAST_SHARE) for task in tasks):
                    yield text

    @cached_property
    def _recent(self) -> list[list[int]]:
        with suppress(ValueError, TypeError):
            return [list(task) for task in json.loads(self._shelf.read(self._name) or b"[]")]
        return []

    @cached_property
    def _listed(self) -> list[set[int]]:
        page = self._vault.text(self._vault.layout.state_page("Worklist")) or ""
        return [_stems(line.partition("[[")[0]) for line in page.split("\n") if line.startswith("- [ ]")]


def _reports_an_end(sentence: Sentence) -> bool:
    opening = [word for word in sentence.words[:5] if word not in cues.COMMON][:1]
    past = any(word.endswith("ed") and not word.endswith("eed") for word in opening)
    return not sentence.asks and (past or sentence.has(cues.FINISHED))


def _stems(text: str) -> set[int]:
    words = (word for word in words_of(text) if word not in cues.COMMON and word not in cues.TASK_TALK)
    return {crc32(word.removesuffix("ed").removesuffix("s")[:5].encode("utf-8", "replace")) for word in words}
