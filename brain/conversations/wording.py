"""What can be told about a sentence from its wording alone."""

import re
from collections.abc import Iterator

from . import cues

_JOINTS = (", so ", ", which ", ", as ", ", but ", ", and that ", ", not ", "; ", ": ", " — ")


def words_of(text: str) -> list[str]:
    return re.findall(r"\d+(?:[.,]\d+)*|[^\W\d]\w*(?:'\w+)?|[%$€£]", text.lower().replace("’", "'"))


class Sentence:
    def __init__(self, text: str) -> None:
        self.text = text
        # A path or a piece of code says one thing, however many words it is made of.
        spoken = "".join("code" if at % 2 else part for at, part in enumerate(text.split("`")))
        self.words = words = words_of(spoken)
        start = next((at for at, word in enumerate(words) if word not in cues.OPENERS), len(words))
        self.first = words[start] if start < len(words) else ""
        self.asks = text.rstrip("*_\"') ").endswith(("?", "？")) or (
            self.first in cues.QUESTION_WORDS and text[-1].isalnum()
        )
        # Scripts without spaces take about two characters for a word.
        self.size = sum(
            len(word) // 2 if word[-1] >= "\u2e80" else 1 for word in words if word not in cues.COMMON
        )
        self.numbers = sum(word[0].isdigit() for word in words)
        self.quantities = sum(
            (left[0].isdigit() and right in cues.UNITS) or (left in "$€£" and right[0].isdigit())
            for left, right in zip(words, words[1:], strict=False)  # noqa: RUF007
        )
        lengths = range(1, cues.LONGEST_PHRASE + 1)
        self._phrases = {" ".join(words[at : at + length]) for length in lengths for at in range(len(words))}
        self._phrases.update(" ".join(["^", *words[start : start + length]]) for length in lengths)

    def has(self, phrases: frozenset[str]) -> bool:
        return not phrases.isdisjoint(self._phrases)

    def kind(self) -> str | None:
        """The type of capture that it announces, whoever spoke it."""
        has = self.has
        if has(cues.DECISION):
            return "decision"
        if has(cues.OPEN_WORK) or ("yet" in self.words and has(cues.LIMITING)):
            return "task"
        if has(cues.FIX) or (has(cues.TROUBLE) and has(cues.CONSEQUENCE)):
            return "fix"
        if has(cues.CONTRAST):
            return "decision"
        if self.quantities > 1 or (has(cues.MEASURING) and (self.quantities or self.numbers > 1)):
            return "measurement"
        return "knowledge" if has(cues.CAVEAT) else None

    def traits(self) -> Iterator[str]:
        """Names for the table of weights. Each starts with a sign that no word can."""
        yield "@any"
        yield f"^{self.first}"
        yield from (f"@{name}" for name, phrases in cues.ANYWHERE.items() if self.has(phrases))
        yield from (f"@{name}" for name, words in cues.AT_THE_START.items() if self.first in words)
        yield from (f"@size-{size}" for size in (2, 3, 4, 6, 9) if self.size >= size)
        later = self.text.split()[1:]
        shapes = {
            "announced": self.kind(),
            "number": self.numbers,
            "numbers": self.numbers > 1,
            "quantity": self.quantities,
            "identifier": "`" in self.text or "_" in self.text,
            "name": any(word[0].isupper() and word[1:2].isalpha() for word in later),
            "clauses": any(joint in self.text for joint in _JOINTS),
            "gerund": self.first.endswith("ing"),
            "participle": any(word.endswith("ed") for word in self.words[1:]),
            "bare-errand": self.first in cues.ERRANDS
            and not (self.has(cues.STANDING) or self.has(cues.LIMITING)),
            "exclaims": self.text.endswith("!"),
        }
        yield from (f"@{name}" for name, present in shapes.items() if present)
