"""Which sentences of a conversation a later run would act differently for knowing. No model is asked.

A person's statements are kept unless they are chatter or an errand. An assistant says far more, so its
sentences are kept only for a reason. The night makes the final judgement.
"""

import re
from typing import NamedTuple

from . import cues
from .prose import Passage, passages

NOISE, PLAIN = "noise", "plain"
"""Verdicts that keep nothing. A plain sentence is still kept beside one that matters, as its context."""
_LONGEST_CAPTURE = 2000
_ENOUGH_SUBSTANCE = 3


class Finding(NamedTuple):
    text: str
    type: str


class _Sentence:
    def __init__(self, text: str) -> None:
        self.text = text
        self.words = words_of(text)
        start = next((n for n, word in enumerate(self.words) if word not in cues.OPENERS), len(self.words))
        self.first = self.words[start] if start < len(self.words) else ""
        self.content = [word for word in self.words if word not in cues.COMMON]
        self.asks = text.rstrip("*_\"') ").endswith(("?", "？"))
        words = ["^", *self.words[start:]]
        self._phrases = {
            " ".join(words[at : at + length])
            for length in range(1, cues.LONGEST_PHRASE + 1)
            for at in range(len(words) - length + 1)
        }
        if text.lower().startswith(("to do", "to-do")):
            self._phrases.add("todo")

    def has(self, phrases: frozenset[str]) -> bool:
        return not phrases.isdisjoint(self._phrases)

    @property
    def size(self) -> int:
        """Words that carry meaning. Scripts without spaces take about two characters for one."""
        return sum(len(word) // 2 if word[-1] >= "\u2e80" else 1 for word in self.content)

    @property
    def names(self) -> bool:
        """Whether it holds an identifier or a proper name."""
        later = self.text.split()[1:]
        return "`" in self.text or "_" in self.text or any(w[0].isupper() and w[1:2].isalpha() for w in later)

    @property
    def numbers(self) -> int:
        return sum(word[0].isdigit() for word in self.words)

    @property
    def quantities(self) -> int:
        """Numbers with a unit."""
        pairs = zip(self.words, self.words[1:], strict=False)
        return sum(
            (left[0].isdigit() and right in cues.UNITS) or (left in "$€£" and right[0].isdigit())
            for left, right in pairs
        )


def words_of(text: str) -> list[str]:
    return re.findall(r"\d+(?:[.,]\d+)*|[^\W\d]\w*(?:'\w+)?|[%$€£]", text.lower().replace("’", "'"))


def significant(message: str, *, from_person: bool) -> list[Finding]:
    """What is worth keeping, in the speaker's own words: one finding for each paragraph or list item."""
    return [finding for passage in passages(message) for finding in _findings(passage, from_person)]


def _findings(passage: Passage, from_person: bool) -> list[Finding]:
    judge = _judge_person if from_person else _judge_assistant
    texts = passage.sentences
    verdicts = [judge(_Sentence(text)) for text in texts]
    if texts[-1].rstrip("*").endswith(":") and len(texts[-1]) < 60:  # It goes with what it introduces.
        verdicts[-1] = NOISE
    lead = _Sentence(passage.lead)
    if inherited := _kind(lead) if passage.lead and not lead.has(cues.ROUTINE) else None:
        verdicts = [inherited if verdict == PLAIN else verdict for verdict in verdicts]
    matters = [verdict not in (NOISE, PLAIN) for verdict in verdicts]
    findings: list[Finding] = []
    for at, (text, verdict) in enumerate(zip(texts, verdicts, strict=True)):
        if matters[at] or (verdict == PLAIN and any(matters[max(0, at - 1) : at + 2])):
            if findings and len(findings[-1].text) + len(text) < _LONGEST_CAPTURE:
                kind = verdict if findings[-1].type in (PLAIN, "knowledge") and matters[at] else None
                findings[-1] = Finding(f"{findings[-1].text} {text}", kind or findings[-1].type)
            else:
                opening = passage.lead.replace("**", "") + ("\n\n" if text[0] == "|" else " ")
                findings.append(Finding(opening + text if inherited else text, verdict))
    return [finding._replace(type="knowledge") if finding.type == PLAIN else finding for finding in findings]


def _kind(sentence: _Sentence) -> str | None:
    """What the wording says that a sentence is, whoever spoke it."""
    has = sentence.has
    if has(cues.DECISION):
        return "decision"
    if has(cues.OPEN_WORK) or ("yet" in sentence.words and has(cues.UNDONE)):
        return "task"
    if has(cues.FIX) or (has(cues.TROUBLE) and has(cues.REASON)):
        return "fix"
    if has(cues.CONTRAST) and has(cues.CHOOSING):
        return "decision"
    if sentence.quantities > 1 or (has(cues.MEASURING) and (sentence.quantities or sentence.numbers > 1)):
        return "measurement"
    if has(cues.CAVEAT) or any(cue in sentence.text.lower() for cue in cues.FOREIGN):
        return "knowledge"
    return None


def _judge_person(sentence: _Sentence) -> str:
    has, size = sentence.has, sentence.size
    if sentence.words[-2:] == ["it", "is"] and 0 < size < 4 and not sentence.asks:
        return "decision"
    if size < 2:
        return NOISE
    if sentence.asks or (sentence.first in cues.QUESTION_WORDS and not sentence.text.endswith(".")):
        lasting = has(cues.STANDING) or has(cues.REMEMBER) or has(cues.CONTRAST)
        return "preference" if has(cues.POLITE_REQUEST) and lasting else NOISE
    kind = _kind(sentence)
    if has(cues.CHATTER) and size < (5 if kind or has(cues.STANDING) else 9):
        return NOISE
    if has(cues.CORRECTION) or (sentence.words[0] in ("no", "nope", "actually") and "not" in sentence.words):
        return "correction" if size > 2 else PLAIN
    if has(cues.PREFERENCE):
        return "preference"
    if has(cues.STANDING) and (size > 3 or sentence.first not in cues.POINTING):
        return "rule" if kind != "decision" else kind
    errand = sentence.first in cues.ERRANDS and sentence.words[:2] not in (["do", "not"], ["make", "sure"])
    if kind and size > 2 and not (errand and kind == "fix" and "because" not in sentence.words):
        return kind
    if has(cues.REMEMBER) and not has(cues.MOMENTARY):
        return "knowledge"
    if size > 3 and not cues.COMING_DAYS.isdisjoint(sentence.words) and not errand:
        return "task" if has(cues.MOMENTARY) else "knowledge"
    if errand or has(cues.MOMENTARY):
        return "knowledge" if _substance(sentence) > _ENOUGH_SUBSTANCE else PLAIN if size > 4 else NOISE
    if sentence.first in ("don't", "stop", "use", "keep", "only") or sentence.words[:2] == ["do", "not"]:
        return "preference" if size > 2 else PLAIN
    least = 6 if sentence.first in cues.POINTING else 4
    return "knowledge" if size + 2 * bool(sentence.numbers) + sentence.names >= least else PLAIN


def _judge_assistant(sentence: _Sentence) -> str:
    has = sentence.has
    if sentence.asks or sentence.size < 2 or has(cues.RECALL):
        return NOISE
    kind = _kind(sentence)
    if has(cues.NARRATION):
        said_first = _Sentence(re.split(r"(?i)let me|i'll", sentence.text)[0])
        stated = kind == "decision" or (said_first.size > 4 and _kind(said_first))
        return kind if kind and stated and not has(cues.GUESS) else NOISE
    if (has(cues.CHATTER) or has(cues.ROUTINE)) and not (kind and sentence.size > 7):
        return NOISE
    if sentence.first in cues.BUSY and not has(cues.BEHAVIOUR) and kind in (None, "task"):
        return NOISE
    if sentence.size < 3 or (kind in ("fix", "knowledge") and (has(cues.GUESS) or _substance(sentence) < 0)):
        return PLAIN
    if kind is None and _substance(sentence) >= _ENOUGH_SUBSTANCE:
        return "fix" if has(cues.TROUBLE) else "knowledge"
    return kind or PLAIN


def _substance(sentence: _Sentence) -> int:
    """Most findings carry no label. They are specific, and say what led to what; a progress report does neither."""
    has, text = sentence.has, sentence.text
    clauses = (", so ", ", which ", ", as ", ", but ", ", and that ", "; ", " — ", ", not ")
    return (
        2 * (has(cues.CONSEQUENCE) or any(joint in text for joint in clauses))
        + 2 * has(cues.BEHAVIOUR)
        + 2 * (sentence.first.endswith("ing") and not sentence.first.endswith("thing") and sentence.size > 5)
        + has(cues.TROUBLE)
        + has(cues.LIMITING)
        + ("was" in sentence.words or "were" in sentence.words)
        + sentence.names
        + min(2, sentence.numbers + sentence.quantities)
        - 2 * has(cues.REPORTING)
        - 2 * has(cues.EXPLAINING)
        - 2 * has(cues.GUESS)
        - 2 * (sentence.size < 5)
    )
