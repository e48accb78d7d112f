"""Whether a capture is only a pleasantry, a remark on what its author is about to do, or a question."""

import re

_TALK = (
    r"(?i)(?:(?:thanks?|thank you|cheers|ok(?:ay)?|great|good|nice|cool|perfect|hi|hello|bye|sure|got it|sounds good"
    r"|danke|vielen dank|alles klar|guten morgen|hallo|tschüss"
    r"|好的|谢谢|收到|你好)(?:[,.!，。！]|$)"
    r"|let me |looking (?:into|at) ).{0,30}$|[^.!;。\n]{0,200}[?？]$"
)


def is_small_talk(text: str) -> bool:
    return bool(re.match(_TALK, text)) and not has_substance(text)


def has_substance(text: str) -> bool:
    """Whether there is a number, an identifier or a reason in it."""
    return bool(re.search(r"\d|`|\w[_/.]\w|--[a-z]|\b(?:because|caused?|turned out)\b", text))
