"""Keeping the automatic links current: those to notes that have gone are dropped, and new relatives added."""

import zlib

from ...schemas.errors import BadInput, Conflict
from ...schemas.sleep import LinksRefreshed
from ..base.progress import beat
from ..markdown import stem, wikilink
from ..pages.editor import PageEditor
from ..pages.notes import add_link
from ..pages.sleep_questions import AUTHOR
from ..search import NoteCard, open_index
from ..text.links import link_parts
from ..vault.changes.commit import recover
from ..vault.changes.draft import Draft
from .survey import Survey

_MOST_NOTES = 300
_RELATIVES = 3


def refresh_links(
    survey: Survey,
    path: str | None = None,
    *,
    apply: bool = False,
    id: str | None = None,
) -> LinksRefreshed:
    """Renew the links of the note at `path`, whoever wrote it; else those of ours."""
    vault, index = survey.vault, open_index(survey.vault)
    if path is not None and not (path in survey.cards and _is_linkable(survey, survey.cards[path])):
        raise BadInput(f"{path} takes no automatic links. Name a note or a memory that is awake.")
    if apply:
        recover(vault)
    draft = Draft(vault)
    editor = PageEditor(vault.layout, survey.today, draft.text)
    ours = [card for card in survey.notes if survey.is_ours(card) and _is_linkable(survey, card)]
    cards = [survey.cards[path]] if path else ours
    for card in cards:
        if (alive := _alive(survey, card)) != card.values("links"):
            editor.set_value(card.path, "links", alive)
    # A large vault gets its turn a part at a time, in an order that changes from week to week.
    week = survey.today.toordinal() // 7
    for card in sorted(cards, key=lambda card: zlib.crc32(f"{week} {card.path}".encode()))[:_MOST_NOTES]:
        beat()
        for related in index.related(path=card.path, limit=_RELATIVES):
            if survey.ignored.covers(related.path) and not survey.ignored.covers(card.path):
                continue  # The link would give its name to git.
            add_link(editor, card.path, related.path)
            both_ours = survey.is_ours(card) and editor.is_ours(related.path)
            if both_ours and related.path not in survey.sleepers and not survey.ignored.covers(card.path):
                add_link(editor, related.path, card.path)
    for changed, text in editor.written.items():
        draft.write(changed, text)
    result = LinksRefreshed(applied=apply, paths=sorted(step.path for step in draft.steps))
    if apply and result.paths:
        outcome = draft.commit(author=AUTHOR, reason="Refresh the automatic links", id=id)
        if outcome.status != "done":
            raise Conflict(f"{outcome.conflict} was edited just now, and is kept as it is. Run this again.")
        result.change = outcome.id
    return result


def _is_linkable(survey: Survey, card: NoteCard) -> bool:
    return card.kind in ("note", "memory") and card.path not in survey.sleepers


def _alive(survey: Survey, card: NoteCard) -> list[str]:
    """A link that is not spelled our way was typed by somebody, and stays."""

    def is_dead(value: str) -> bool:
        target = link_parts(value[2:-2])[0]
        return value == wikilink(target, stem(target)) and not survey.resolver.resolve(target, card.path)

    return [value for value in card.values("links") if not is_dead(value)]
