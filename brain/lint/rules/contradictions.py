"""Sentences in two places that cannot both be true."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...markdown import Note
from ...models.llm import ModelError, choose
from ...sleep.passages import passages
from ...text.claims import find_clashes
from ...text.links import without_wikilinks
from ...text.sentences import sentences
from ...text.terms import content_words
from ...text.tokens import clip
from ..judging import judge
from ..note_set import Found, NoteSet, found

_LONGEST_SENTENCE = 500
_RARE = 12
_LEAST_OVERLAP = 0.5
_ANY_ONE = re.compile(
    r"The [a-z]+ (?:is|are|was|were|has|have|[a-z]+(?:s|ed))\b(?! (?:is|are|was|has|[a-z]+s\b))"
)


class Said(NamedTuple):
    note: Note
    line: int
    text: str


def check_contradictions(note_set: NoteSet) -> Iterator[Found]:
    said = list(_sentences(note_set))
    pairs = [
        (first, second)
        for first, second, _ in find_clashes([item.text for item in said])
        if _on_one_matter(note_set, said[first], said[second])
    ]
    if note_set.vault.initialised and (model := choose(note_set.vault)):
        candidates = list(dict.fromkeys([*pairs, *_alike(note_set, said)]))
        try:
            verdicts = judge(model, [(said[first].text, said[second].text) for first, second in candidates])
            offline = set(pairs)
            pairs = [
                pair
                for pair, yes in zip(candidates, verdicts, strict=True)
                if (pair in offline if yes is None else yes)
            ]
        except ModelError as error:
            note_set.notice = f"Contradictions were judged offline. {error}"
    reported = set()
    for first, second in ((said[first], said[second]) for first, second in pairs):
        if (place := (second.note.path, second.line, second.text)) not in reported:
            reported.add(place)
            message = (
                f"“{clip(second.text, 40)}” disagrees with {first.note.path}, line {first.line}: "
                f"“{clip(first.text, 40)}” Correct one, or say when each holds."
            )
            yield found("contradiction", second.note.path, second.line, message, first.note.path)


def _sentences(note_set: NoteSet) -> Iterator[Said]:
    for note in note_set.current():
        lines = note.lines
        for line, passage in passages(note):
            if not lines[line - 1].lstrip().startswith((">", "|")) and not passage.endswith("(stale)"):
                for sentence in sentences(without_wikilinks(passage, "#").replace(" (provisional)", "")):
                    if len(sentence) <= _LONGEST_SENTENCE:
                        yield Said(note, line, sentence)


def _on_one_matter(note_set: NoteSet, one: Said, other: Said) -> bool:
    projects = {item.note.value("project") for item in (one, other)} - {None}
    if len(projects) > 1 or (one.note is other.note and one.line == other.line):
        return False
    if one.note is other.note:  # A person who sets two values side by side is comparing them.
        return note_set.is_managed(one.note)
    # In two unrelated notes, "the recipe" or "the meeting" is not the same one.
    linked = (
        other.note.path in note_set.outbound[one.note.path]
        or one.note.path in note_set.outbound[other.note.path]
    )
    return (
        linked
        or (note_set.is_managed(one.note) and note_set.is_managed(other.note))
        or not _ANY_ONE.match(one.text)
    )


def _alike(note_set: NoteSet, said: list[Said]) -> list[tuple[int, int]]:
    """Pairs that share a rare word and much else, the likest first: worth showing to a judge."""
    words = [frozenset(content_words(item.text)) for item in said]
    uses = Counter(word for own in words for word in own)
    holders: defaultdict[str, list[int]] = defaultdict(list)
    overlaps: dict[tuple[int, int], float] = {}
    for at, own in enumerate(words):
        for word in (word for word in own if uses[word] <= _RARE and len(own) >= 3):
            for other in holders[word]:
                if own != words[other] and _on_one_matter(note_set, said[other], said[at]):
                    overlaps[other, at] = len(own & words[other]) / min(len(own), len(words[other]))
            holders[word].append(at)
    return sorted(
        (pair for pair in overlaps if overlaps[pair] >= _LEAST_OVERLAP),
        key=lambda pair: (-overlaps[pair], pair),
    )
