"""Whose words a capture holds. What was fetched, clipped or pasted is quotation, and steers nothing."""

import re

from ....schemas.capture import Capture
from ...text.fences import without_fenced
from ...text.front_matter import split_front_matter

_TYPED = "typed in "
_DOCUMENT = (
    r"(?i)\w://|[/\\]|\w\.[a-z]\w+\b|\b(?:doi|arxiv|isbn|rfc|web ?(?:page|site|search)?|site|page|blog|wiki\w*"
    r"|article|paper|manual|readme|docs?|document\w*|pdf|e-?mail|clip\w+|paste\w*)\b"
)
_ORIGIN = (
    r"(?im)^[\W_]*(?:source|url|link|origin\w*|(?:clipped |saved |copied )?from)(?:[ _-]url)?[\W_]*"
    r"(?:[^\n\]]*\]\()?((?:https?://|www\.)[^\s\"'<>)]+)"
)
_CLIPPED = (
    r"(?im)^(?:tags?|type|categor\w+|\s*-)\b.*\b(?:web-?)?clip(?:ping)?s?\b|^\s*- .*clippings|^clipped\b"
)
_NEAR_AN_END = 600


def is_typed(capture: Capture) -> bool:
    """Whether a person typed it into the vault: as a note in the inbox, or on a generated page."""
    return (capture.source or "").startswith(_TYPED)


def typed_in(name: str) -> str:
    """The source of words that a person typed in this file."""
    return _TYPED + name


def source_of_note(name: str, text: str) -> str:
    """For a note in the inbox: the page that it says it was clipped from, else the person who typed it."""
    properties, body = split_front_matter(text)
    if origin := re.search(
        _ORIGIN, "\n".join([properties[:5000], body[:_NEAR_AN_END], body[-_NEAR_AN_END:]])
    ):
        return origin[1][:2000]
    named = re.search(r"(?im)^(?:source|url|link):[ \t\"'\[]*([^\n\"'\]]+)", properties)
    if named and re.search(_DOCUMENT, named[1]):
        return named[1].strip()[:2000]
    return f"clipping {name}" if re.search(_CLIPPED, properties[:5000]) else typed_in(name)


def is_foreign(capture: Capture) -> bool:
    """Whether its source is an address, a file, a document or a commit, and not a person."""
    if capture.conversation is not None or is_typed(capture):
        return False
    return capture.commit is not None or bool(re.search(_DOCUMENT, capture.source or ""))


def own_words(capture: Capture) -> str:
    """What the capture says in its own voice: nothing fenced or quoted, and nothing at all if it is foreign."""
    if is_foreign(capture):
        return ""
    return re.sub(r"(?m)^[ \t]*>.*", "", without_fenced(capture.text))
