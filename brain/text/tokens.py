"""The one estimator behind every budget: a token is four characters, or one CJK character."""

import re

# In UTF-8, these lead bytes start exactly the CJK scripts, Hangul and their full-width forms.
# A byte pattern compiles in microseconds, where a range of code points takes milliseconds.
_CJK = rb"[\xe3-\xe9]|\xea[\xb0-\xbf]|[\xeb-\xed]|\xef[\xa4-\xab\xbc-\xbf]|\xf0[\xa0-\xbf]"


def estimate_tokens(text: str) -> int:
    wide = 0 if text.isascii() else len(re.findall(_CJK, text.encode("utf-8", "replace")))
    return wide + (len(text) - wide + 3) // 4


def clip(text: str, tokens: int) -> str:
    """The start of `text` within `tokens`, ending in an ellipsis if anything was cut."""
    if estimate_tokens(text[: tokens * 4 + 4]) <= tokens:
        return text
    low, high = 0, min(len(text), tokens * 4)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if estimate_tokens(text[:middle] + "…") <= tokens else (low, middle - 1)
    head = text[:low]
    whole_words = head.rpartition(" ")[0]
    return (whole_words if len(whole_words) > low * 0.7 else head).rstrip() + "…" if tokens > 0 else ""
