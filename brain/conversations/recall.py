"""The few passages that bear on a prompt, each given once in a conversation."""

import os
import time
from contextlib import suppress

from ...schemas.errors import NightclerkError
from ...schemas.recall import Recall, Recalled
from ..base.ids import short_id
from ..index.columns import Wanted
from ..index.reader import Reader, Section
from ..pages.facts import parse_fact
from ..pages.fragments import Fragments
from ..search import open_index
from ..store import FolderStore
from ..vault import Vault
from ..vault.config import FORMAT
from ..vault.scope import Scope
from .recall_choice import choose
from .recall_text import render_recall

_KINDS = ("note", "canvas", "memory", "source", "inbox", "stream", "archive")  # State pages are in the brief.
_READ_CHARACTERS = 1000
_ON_A_COVERED_SUBJECT = 6
_KEPT_SECONDS = 90 * 86_400


def recall(vault: Vault, prompt: str, scope: Scope, conversation: str | None = None) -> Recall:
    """Find the few passages that bear on a prompt.

    It downloads no model and embeds no backlog, since a person is waiting.
    """
    if len(prompt) > _READ_CHARACTERS:  # What is asked stands before or after what was pasted.
        prompt = f"{prompt[: _READ_CHARACTERS // 2]}\n{prompt[-_READ_CHARACTERS // 2 :]}"
    prompt = prompt.encode("utf-8", "replace").decode()

    records = FolderStore(os.path.join(vault.state, "recalled"))
    recorded = records.read(short_id(conversation)) if conversation else None
    given = (recorded or b"").decode("ascii", "replace").split()

    def ask(reader: Reader) -> list[Section]:
        return choose(reader, prompt, len(given))

    chosen, _ = open_index(vault).answer(
        scope._replace(kinds=scope.kinds or _KINDS),
        Wanted(standing=True, except_conversation=conversation),
        ask,
        lambda sections: (section.path for section in sections),
        hurried=True,
    )
    if vault.config.format < FORMAT:  # Until the upgrade has archived them.
        chosen = _without_fragments(vault, chosen)
    chosen = _not_yet_given(chosen, given)
    if chosen and conversation:
        _record(records, short_id(conversation), given, chosen)
    passages = [
        Recalled(
            path=section.path,
            text=section.text,
            id=next(iter(section.passage.ids), None),
            date=section.passage.day,
            project=section.passage.project,
        )
        for section in chosen
    ]
    return Recall(text=render_recall(chosen), passages=passages)


def _without_fragments(vault: Vault, sections: list[Section]) -> list[Section]:
    fragments = Fragments(vault)
    facts = (parse_fact(item.text) if item.passage.role == "fact" else None for item in sections)
    return [
        section
        for section, fact in zip(sections, facts, strict=True)
        if not (fact and fragments.cited_alone(*fact.citations))
    ]


def _not_yet_given(sections: list[Section], given: list[str]) -> list[Section]:
    """Passages are known by a hash of their words, which stays the same when the night moves them."""
    if sections and short_id(sections[0].words) in given:  # The subject has been covered.
        sections = sections[:_ON_A_COVERED_SUBJECT]
    return [section for section in sections if short_id(section.words) not in given]


def _record(records: FolderStore, name: str, given: list[str], new: list[Section]) -> None:
    with suppress(NightclerkError):  # A full disk may cost a repetition, but not the recall.
        records.prepare()
        records.put(name, "\n".join([*given, *(short_id(section.words) for section in new)]).encode())
        for entry in () if given else list(records.walk()):
            if time.time() - entry.modified > _KEPT_SECONDS:
                records.discard(entry.path)
