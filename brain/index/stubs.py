"""Finding a term by a part of it: a hash by its start, and a compound word by its first or last word.

A stub is the few characters at one end of a long term, under which that term is listed.
"""

from ..text.terms import is_hash

_HASH_STUB, _WORD_STUB = 4, 5
_OTHER_WORD = 4  # the least that a compound has beside the word asked for


def stubs_of(term: str) -> list[str]:
    """The stubs under which a stored term is listed."""
    if len(term) >= 7 and is_hash(term):
        return [f"#{term[:_HASH_STUB]}"] if len(term) > 20 or not term.isdigit() else []
    return stubs_for(term) if len(term) >= _WORD_STUB + _OTHER_WORD else []


def stubs_for(term: str) -> list[str]:
    """The stubs under which the longer forms of a query's term are listed."""
    if is_hash(term):
        return [f"#{term[:_HASH_STUB]}"]
    is_word = len(term) >= _WORD_STUB and term.isalpha()
    return [f"<{term[:_WORD_STUB]}", f">{term[-_WORD_STUB:]}"] if is_word else []


def is_part_of(term: str, longer: str) -> bool:
    if is_hash(term):
        return longer.startswith(term)
    return len(longer) >= len(term) + _OTHER_WORD and (longer.startswith(term) or longer.endswith(term))
