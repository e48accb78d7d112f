"""Whether a quotation is really in a text."""

import re
import unicodedata

from .tokens import estimate_tokens

_SHORTEST_TOKENS = 2
_STRAIGHT = str.maketrans("‘’“”‐‑–−", "''\"\"----")


def stands_in(quote: str, text: str) -> bool:
    """Word for word, whatever the spacing, Markdown's escapes and the style of quotation marks and dashes."""
    wanted, whole = _plain(quote), _plain(text)
    return (
        bool(wanted) and wanted in whole and (estimate_tokens(wanted) >= _SHORTEST_TOKENS or wanted == whole)
    )


def _plain(text: str) -> str:
    return re.sub(r"[\s\\]", "", unicodedata.normalize("NFKC", text).translate(_STRAIGHT))
