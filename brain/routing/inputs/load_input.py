"""Read from the vault what a planner needs for some captures."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from ....schemas.capture import Capture
from ...base.progress import beat
from ...pages import state
from ...pages.editor import PageEditor
from ...pages.notes import domain_of
from ...pages.waking import whole_text
from ...search import open_index
from ...vault import Vault
from ...vault.ignored import ignored_by_git
from ...vault.layout import STATE_PAGES
from ...vault.scope import Scope
from ..checks.evidence import is_talk, project_of
from . import precedents
from .neighbours import READ_CHARACTERS, Neighbourhood, as_neighbour, keyword_vectors
from .planner_input import Neighbour, PlannerInput, Precedent
from .subjects import Subjects

_EMBEDDED_AT_ONCE = 64


def reading_editor(vault: Vault, staged: Mapping[str, str] | None = None) -> PageEditor:
    """An editor for trying changes out. `staged` are pages that are changed, but not yet in the vault."""
    editor = PageEditor(
        vault.layout, vault.now().date(), lambda path: _awake_text(vault, path), vault.projects
    )
    editor.written = dict(staged or {})
    return editor


def load_input(
    vault: Vault, captures: Sequence[Capture], editor: PageEditor | None = None, *, placing: bool = False
) -> PlannerInput:
    """A planner's input. Exchanges get no neighbours, and so no embedding, unless a person is `placing` them."""
    layout, index, editor = vault.layout, open_index(vault), editor or reading_editor(vault)
    plain = [capture for capture in captures if placing or not is_talk(capture)]
    answered = [(entry.capture.text, note) for entry, note in precedents.recent(vault)] if plain else []
    texts = [text[:READ_CHARACTERS] for text in (*(item.text for item in plain), *(a[0] for a in answered))]
    for start in range(0, len(texts), _EMBEDDED_AT_ONCE):
        index.embed(texts[start : start + _EMBEDDED_AT_ONCE])
        beat()
    embedded = index.embed(texts) if texts else None

    def vectors(more: list[str]) -> np.ndarray:
        if embedded is None:
            return keyword_vectors(more)
        found = index.embed(more)
        return np.zeros((len(more), embedded.shape[1]), np.float32) if found is None else found

    own = keyword_vectors(texts) if embedded is None else embedded
    with index.catalogue() if embedded is None else index.query(Scope()) as reader:
        nearby = Neighbourhood(layout, reader)
        around = {}
        for capture, vector in zip(plain, own, strict=False):
            around[capture.id] = nearby.around(capture.text, vector, capture.project)
            beat()
        replaced = {item.replaces: nearby.citing(item.replaces) for item in captures if item.replaces}

    @cache
    def known_as(path: str) -> Neighbour | None:
        with index.catalogue() as reader:
            named = (card for card in reader.notes_named(path) if domain_of(layout, card.path))
            card = reader.note(path) or next(named, None)
        return card and as_neighbour(card)

    ignored = cache(lambda: ignored_by_git(vault, layout.home))
    projects = {project_of(capture) for capture in captures}
    pages = sorted({layout.state_page(name, owner) for name in STATE_PAGES for owner in (None, *projects)})
    pages += sorted({page for project in projects for page in state.task_pages(editor, project)} - {*pages})
    pages += sorted({layout.agent_page(capture.agent, "Board") for capture in captures})
    empty = (name for name in vault.store.children(layout.notes) if "." not in name)
    return PlannerInput(
        layout=layout,
        captures=list(captures),
        around=around,
        state={path: editor.lines(path) for path in pages},
        room={path: state.room_on(editor, path) for path in pages},
        domains=dict.fromkeys(empty, False) | nearby.domains,
        replaced=replaced,
        precedents=[
            Precedent(*pair, vector) for pair, vector in zip(answered, own[len(plain) :], strict=True)
        ],
        known_as=known_as,
        vectors=vectors,
        likeness=nearby.likeness,
        subjects=Subjects(
            lambda: index.notes(Scope(kinds=("note", "source"))), lambda path: ignored().covers(path)
        ),
    )


def _awake_text(vault: Vault, path: str) -> str | None:
    text = vault.text(path)
    return whole_text(vault, path) if text and "sleep_original" in text else text
