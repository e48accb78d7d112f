"""Clusters of near-duplicates become one note. The others go to the archive, and links follow."""

import json
from collections import defaultdict
from collections.abc import Sequence

from ...schemas.errors import BadInput, Conflict
from ...schemas.sleep import Consolidated, Merge
from ..base.ids import digest, short_id
from ..markdown import Link, Note, parse_note, render_note, set_property, stem, wikilink
from ..pages import sleep_questions
from ..pages.sleep_questions import AUTHOR
from ..search import NoteCard
from ..text.claims import find_clashes
from ..text.near_duplicates import near_duplicates
from ..text.periods import day_in
from ..vault.changes import log
from ..vault.changes.commit import recover
from ..vault.changes.draft import Draft
from ..vault.questions import Choice
from .merging import merged_text, with_links_moved
from .put_to_sleep import archive
from .survey import Survey

MERGED_INTO = "merged_into"
_LARGEST_CLUSTER = 12
_LEAST_TOKENS_OF_A_PERSON = 30


def consolidate(survey: Survey, *, threshold: float | None = None, apply: bool = False) -> Consolidated:
    threshold = survey.settings.merge_threshold if threshold is None else threshold
    if not 0.5 <= threshold <= 1:
        raise BadInput(f"The threshold must be from 0.5 to 1, not {threshold}.")
    vault, result, room = survey.vault, Consolidated(applied=apply), sleep_questions.room(survey.vault)
    for notes, similarity in _clusters(survey, threshold):
        ours = all(survey.is_ours(survey.cards[note.path]) for note in notes)
        name = _name(notes)
        # The log remembers a merge that was undone, and a question that was dismissed.
        if (
            log.outcome(vault, f"merge-{name}")
            or sleep_questions.was_asked(vault, name)
            or not (ours or room > 0)
        ):
            continue
        if len(result.merges) >= survey.settings.max_merges:
            break
        room -= not ours
        paths = [note.path for note in notes]
        found = Merge(
            path=paths[0], merged=paths[1:], similarity=similarity, action="merge" if ours else "ask"
        )
        try:
            if apply:
                found.change = merge(survey, paths) if ours else _ask(survey, name, paths)
        except (BadInput, Conflict):  # A note was edited meanwhile, or its properties cannot be edited.
            continue
        result.merges.append(found)
        survey = Survey(vault) if apply and ours else survey
    return result


def merge(survey: Survey, paths: Sequence[str]) -> str:
    """Merge the rest into the first, as one change, and return its id."""
    recover(survey.vault)
    draft = Draft(survey.vault)
    found = {path: draft.read(path) for path in paths}
    files = {path: data for path, data in found.items() if data is not None}
    if len(files) < len(paths) or any(path in survey.sleepers for path in paths):
        raise Conflict("One of the notes has gone, or gone to sleep, so they were not merged.")
    keeper, *others = notes = [parse_note(path, data) for path, data in files.items()]
    archived = {note.path: archive(draft, note.path, files[note.path]) for note in others}
    draft.write(keeper.path, merged_text(keeper, {archived[note.path]: note for note in others}))
    linkers = {card.path: card for note in others for card, _ in survey.inbound.get(note.path, ())}
    for card in linkers.values():
        if card.path not in archived and (card.path == keeper.path or _may_repair(survey, card)):
            _repair(survey, draft, card.path, keeper.path, archived)
    for note in others:
        stay = [card for card, _ in survey.inbound.get(note.path, ()) if card.path not in paths]
        if all(_may_repair(survey, card) or card.value("kind") == sleep_questions.KIND for card in stay):
            draft.remove(note.path)
        else:  # We do not rewrite a person's links, so they must still lead somewhere.
            draft.write(note.path, _redirecting_note(keeper.path))
    reason = f"Merge {len(others)} near-duplicates into {keeper.path}"
    outcome = draft.commit(author=AUTHOR, reason=reason, id=f"merge-{_name(notes)}")
    if outcome.status != "done":
        raise Conflict(f"{outcome.conflict} was edited during the merge, and is kept as it is.")
    return outcome.id


def _clusters(survey: Survey, threshold: float) -> list[tuple[list[Note], float]]:
    """Groups of near-duplicates.

    Each with the note to keep first. Every other is like that one, so a cluster cannot drift.
    """
    cards = sorted(
        filter(lambda card: _may_merge(survey, card), survey.notes), key=lambda card: _age(survey, card)
    )
    notes = [parse_note(card.path, survey.vault.store.read(card.path) or b"") for card in cards]
    members: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)
    taken: set[int] = set()
    for first, second, share in sorted(near_duplicates([note.body for note in notes], threshold)):
        free = first not in taken and second not in taken and len(members[first]) < _LARGEST_CLUSTER
        if free and _alike(cards[first], cards[second]) and _agree(notes[first], notes[second]):
            members[first].append((second, share))
            taken.add(second)
    return [
        ([notes[first], *(notes[at] for at, _ in rest)], min(share for _, share in rest))
        for first, rest in members.items()
        if rest
    ]


def _age(survey: Survey, card: NoteCard) -> tuple[object, ...]:
    return survey.is_ours(card), card.day or survey.today, len(card.path), card.path


def _may_merge(survey: Survey, card: NoteCard) -> bool:
    if (
        card.kind == "source"
        or card.path in survey.sleepers
        or survey.exemption(card)
        or card.value(MERGED_INTO)
    ):
        return False
    # A person's daily notes and stubs are alike because they come from one template.
    return survey.is_ours(card) or (card.tokens >= _LEAST_TOKENS_OF_A_PERSON and not day_in(stem(card.path)))


def _alike(one: NoteCard, other: NoteCard) -> bool:
    """The same words in two projects, or once seen and once guessed, are two facts."""
    same = all(one.value(key) == other.value(key) for key in ("project", "basis"))
    return same and one.kind == other.kind


def _agree(one: Note, other: Note) -> bool:
    """Whether two like notes have no open task and no contradiction, which likeness alone cannot tell."""
    if any(not task.done for task in (*one.tasks, *other.tasks)):
        return False
    ours, theirs = set(one.body.splitlines()), set(other.body.splitlines())
    lines = [*(ours - theirs), *(theirs - ours)]
    return not any(first < len(ours - theirs) <= second for first, second, _ in find_clashes(lines))


def _may_repair(survey: Survey, card: NoteCard) -> bool:
    layout = survey.vault.layout
    ours = survey.is_ours(card) and card.kind in ("note", "memory") and card.path not in survey.sleepers
    return ours or layout.is_generated(card.path) or card.kind in ("state", "agent")


def _repair(survey: Survey, draft: Draft, path: str, keeper: str, archived: dict[str, str]) -> None:
    """A link to a heading or a block goes to the original, which is sure to have it."""
    note = parse_note(path, draft.read(path) or b"")
    moved: dict[Link, str] = {}
    for link in note.links:
        if link.target and (target := survey.resolver.resolve(link.target, path)) in archived:
            moved[link] = archived[target] if link.part else keeper
    if moved:
        text = with_links_moved(note, moved)
        links = parse_note(path, text.encode()).values("links")
        distinct = [link for link in dict.fromkeys(links) if link != wikilink(path, stem(path))]
        draft.write(path, text if distinct == links else set_property(text, "links", distinct))


def _redirecting_note(keeper: str) -> str:
    return render_note({MERGED_INTO: wikilink(keeper)}, f"Merged into {wikilink(keeper, stem(keeper))}.")


def _name(notes: Sequence[Note]) -> str:
    return short_id(
        "merge", *(f"{note.path} {digest(note.body.encode('utf-8', 'replace'))}" for note in notes)
    )


def _ask(survey: Survey, name: str, paths: list[str]) -> str:
    listed = "\n".join(f"- {wikilink(path)}" for path in paths)
    body = (
        f"These say nearly the same. Merging keeps the first, and puts the others in the archive.\n\n{listed}"
    )
    choices = [Choice("Merge them", "merge", json.dumps(paths)), Choice("Keep them apart", "dismiss")]
    return sleep_questions.ask(survey.vault, name, f"Merge copies of {stem(paths[0])}?", body, choices)
