"""An exchange of a conversation as the text of a capture: who said what, and which files were edited."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from ....schemas.capture import Capture

Speaker = Literal["person", "agent"]

_LABELS = {"person": "**Person:**", "agent": "**Agent:**", "edited": "**Edited:**"}
_LABEL = r"\*\*(Person|Agent|Edited):\*\*"


class Turn(NamedTuple):
    speaker: Speaker
    text: str
    """Whatever the speaker pasted or quoted as code is fenced, and is not their own words."""


class Exchange(NamedTuple):
    """A prompt and all that followed it. One that `continues` another may start with the agent."""

    turns: tuple[Turn, ...]
    edited: tuple[str, ...] = ()
    """Paths, relative to the repository where they lie in it."""

    def said_by(self, speaker: Speaker) -> list[str]:
        return [turn.text for turn in self.turns if turn.speaker == speaker]


TAKEN_BACK = Exchange((Turn("agent", "(The person took this exchange back.)"),))
"""What a part says that `replaces` the exchange that it continues."""


def render_exchange(exchange: Exchange) -> str:
    """The capture's text. A line of a turn that looks like one of our labels gets a backslash."""
    blocks = [
        _LABELS[turn.speaker] + "\n" + re.sub(rf"(?m)^(?=\\*{_LABEL})", r"\\", turn.text.strip("\n").rstrip())
        for turn in exchange.turns
        if turn.text.strip()
    ]
    if exchange.edited:
        paths = (" ".join(path.replace("`", "'").split()) for path in exchange.edited)
        blocks.append(f"{_LABELS['edited']} " + ", ".join(f"`{path}`" for path in paths))
    return "\n\n".join(blocks)


def parse_exchange(text: str) -> Exchange:
    """The reverse of `render_exchange`. Words before any label are nobody's for certain, so the agent's."""
    unlabelled, *rest = re.split(rf"(?m)^{_LABEL}", text)
    turns, edited = list[Turn](), list[str]()
    for label, words in [("Agent", unlabelled), *zip(rest[::2], rest[1::2], strict=True)]:
        if label == "Edited":
            edited += re.findall(r"`([^`]+)`", words)
        elif words.strip():
            words = re.sub(rf"(?m)^\\(?=\\*{_LABEL})", "", words.removeprefix(" ").strip("\n").rstrip())
            turns.append(Turn("person" if label == "Person" else "agent", words))
    return Exchange(tuple(turns), tuple(edited))


def is_exchange(capture: Capture) -> bool:
    """Whether a hook or `backfill` stored it. No caller of `capture` can name a conversation."""
    return capture.conversation is not None


def standing(captures: Iterable[Capture]) -> list[Capture]:
    """Without the exchanges that the person took back: every part of each, and the part that says so."""
    given = list(captures)
    gone = {item.replaces for item in given if is_exchange(item) and item.replaces}
    return [item for item in given if item.id not in gone and item.continues not in gone]


def is_fragment(capture: Capture) -> bool:
    """Whether it is a sentence that the hooks of a format 1 vault cut from a conversation."""
    client, _, speaker = (capture.source or "").partition(": ")
    return speaker in ("user", "assistant") and client in ("claude-code", "codex", "gemini", "cursor")
