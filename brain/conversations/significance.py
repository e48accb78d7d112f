"""Which sentences of a conversation a later run would act differently for knowing.

Plain wording settles it ("we decided", "from now on", a question). Otherwise a sentence's words and traits are
looked up in `weights.txt` and added. The night makes the final judgement.
"""

import math
import os
from functools import cache, lru_cache
from typing import NamedTuple

from . import cues
from .prose import Passage, passages
from .wording import Sentence

WEIGHTS = os.path.join(os.path.dirname(__file__), "weights.txt")
"""A line for each word or trait: its name, then its weight for a person and for an assistant, in hundredths."""
_KEEP = -0.1
_KEEP_AS_CONTEXT = -1.5
_LONGEST_CAPTURE = 2000
_DOCUMENT = 4000
"""So many characters are a pasted page or an essay. Its plain statements are not news of the conversation."""


class Finding(NamedTuple):
    text: str
    type: str | None


def significant(message: str, *, from_person: bool) -> list[Finding]:
    """What is worth keeping, in the speaker's own words: one finding for each paragraph or list item."""
    said = passages(message)
    found = [finding for passage in said for finding in _findings(passage, from_person)]
    if sum(len(text) for passage in said for text in passage.sentences) < _DOCUMENT:
        return found
    return [finding for finding in found if finding.type != "knowledge"]


def settled(sentence: Sentence, from_person: bool) -> bool | None:
    """Whether to keep it, where its wording leaves no doubt."""
    has = sentence.has
    if sentence.asks:
        return from_person and has(cues.POLITE_REQUEST) and (has(cues.STANDING) or has(cues.REMEMBER))
    if not sentence.size or (not from_person and has(cues.RECALL)):
        return False
    plain = has(cues.PLAIN_INSTRUCTION) if from_person else False
    plain = plain or (has(cues.PLAIN_RECORD) and (from_person or not has(cues.NARRATION)))
    plain = plain or any(cue in sentence.text.lower() for cue in cues.FOREIGN)
    return True if plain and sentence.size > 2 and not (has(cues.CHATTER) and sentence.size < 6) else None


def evidence(sentence: Sentence) -> list[tuple[str, float]]:
    """Each name to look up, with how much it counts. A long sentence does not win by length alone."""
    share = 1 / math.sqrt(len(sentence.words) + 1)
    return [*((trait, 1.0) for trait in sentence.traits()), *((word, share) for word in sentence.words)]


def _score(sentence: Sentence, from_person: bool) -> float:
    if (verdict := settled(sentence, from_person)) is not None:
        return math.inf if verdict else -math.inf
    return sum(_weights(name)[not from_person] * share for name, share in evidence(sentence)) / 100


def _findings(passage: Passage, from_person: bool) -> list[Finding]:
    said = list(map(Sentence, passage.sentences))
    if (
        said[-1].text.rstrip("*").endswith(":") and len(said[-1].text) < 60
    ):  # It goes with what it introduces.
        said.pop()
    lead = Sentence(passage.lead) if passage.lead else None
    announced = (
        lead.kind()
        if lead and lead.size < 8 and not lead.has(cues.ROUTINE) and not lead.has(cues.NARRATION)
        else None
    )
    scores = [_score(sentence, from_person) for sentence in said]
    matters = [
        score > _KEEP
        or bool(announced and sentence.size > 1 and not (sentence.asks or sentence.has(cues.CHATTER)))
        for sentence, score in zip(said, scores, strict=True)
    ]
    # "It…" and "That…" lean on the sentence before, so such a pair is kept together.
    leaning = [
        at for at in range(1, len(said)) if said[at].first in cues.POINTING and any(matters[at - 1 : at + 1])
    ]
    context = {at - step for at in leaning for step in (0, 1)}
    groups: list[list[Sentence]] = []
    for at, sentence in enumerate(said):
        if matters[at] or (at in context and scores[at] > _KEEP_AS_CONTEXT):
            if not groups or _stands_apart(sentence, groups[-1]):
                groups.append([])
            groups[-1].append(sentence)
    opening = passage.lead.replace("**", "") if announced else ""
    return [
        Finding(
            (
                opening + ("\n\n" if group[0].text[0] == "|" else " ") + " ".join(item.text for item in group)
            ).strip(),
            announced or next(filter(None, (_type(item, from_person) for item in group)), "knowledge"),
        )
        for group in groups
    ]


def _stands_apart(sentence: Sentence, earlier: list[Sentence]) -> bool:
    """A figure about something else is not part of a decision or a task, and may change without it."""
    if sum(len(item.text) for item in (*earlier, sentence)) > _LONGEST_CAPTURE:
        return True
    shared = {word for item in earlier for word in item.words}.intersection(sentence.words) - cues.COMMON
    own_subject = sentence.first in ("the", "our") and sentence.numbers > 0 and not shared
    return own_subject and earlier[0].kind() in ("decision", "task")


def _type(sentence: Sentence, from_person: bool) -> str | None:
    kind, has = sentence.kind(), sentence.has
    if not from_person or kind == "decision":
        return kind
    if has(cues.CORRECTION) or (sentence.words[0] in ("no", "nope", "actually") and "not" in sentence.words):
        return "correction"
    if has(cues.PREFERENCE):
        return "preference"
    return "rule" if has(cues.STANDING) or has(cues.PROHIBITION) else kind


@lru_cache(maxsize=50_000)
def _weights(name: str) -> tuple[int, int]:
    """Searching the bytes for a turn's few words is quicker than parsing the table."""
    table = _table()
    if (start := table.find(f"\n{name} ".encode("utf-8", "replace"))) < 0:
        return 0, 0
    _, person, assistant = table[start + 1 : table.index(b"\n", start + 1)].split()
    return int(person), int(assistant)


@cache
def _table() -> bytes:
    with open(WEIGHTS, "rb") as file:
        return file.read()
