"""Whether a quotation is really in a text."""

import unicodedata

from .tokens import estimate_tokens

_SHORTEST_TOKENS = 2
_UNIFORM = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "*": None, "`": None, "\\": None})


def comparable(text: str) -> str:
    """Without what a model changes as it copies: emphasis, curly quotes, letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_UNIFORM).casefold().split())


def stands_in(quote: str, text: str) -> bool:
    return bool(quote.strip()) and (quote in text or (comparable(quote) or quote) in comparable(text))


def is_evidence(quote: str, text: str) -> bool:
    """It stands in `text`, and is more than a scrap that any text might hold."""
    is_enough = estimate_tokens(quote.strip()) >= _SHORTEST_TOKENS or comparable(quote) == comparable(text)
    return is_enough and stands_in(quote, text)
