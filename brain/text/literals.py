"""Numbers and identifiers: what a summary may not invent, and a picture cannot be trusted with."""

import re

from .numbers import NUMBER, numbers

_CANDIDATE = re.compile(r"[A-Za-z0-9_]+(?:(?:[./:@=-]|,(?=\d{3}\b))+[A-Za-z0-9_]+)*")
_CODED = re.compile(r"\d|[A-Za-z0-9]_[A-Za-z0-9]|[a-z][A-Z]|\w\w[.@]\w\w|/\w+/|::")
_LIST_NUMBER = re.compile(r"(?m)^\s*\d{1,3}[.)] ")


def literals(text: str) -> list[str]:
    """Each once, in order, as written."""
    words = (word.strip("_") for word in _CANDIDATE.findall(_LIST_NUMBER.sub("", text.replace("\\_", "_"))))
    return list(dict.fromkeys(word for word in words if _CODED.search(word)))


def invented(text: str, source: str) -> list[str]:
    """The literals in `text` that `source` does not have. 40 is not in 400, but 1,000 is 1000."""
    lowered = source.replace("\\_", "_").lower()
    identifiers = [
        word
        for word in literals(text)
        if not NUMBER.fullmatch(word)
        and not re.search(rf"(?<![a-z0-9]){re.escape(word.lower())}(?![a-z0-9])", lowered)
    ]
    return [*sorted(numbers(_LIST_NUMBER.sub("", text)) - numbers(source)), *identifiers]
