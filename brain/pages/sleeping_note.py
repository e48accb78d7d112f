"""A sleeping note: its own properties, a summary, and four properties of ours that lead back to the original."""

import re
from datetime import date
from typing import NamedTuple, Protocol

from ...schemas.sleep import TIER_TOKENS, Tier
from ..base.ids import short_id
from ..markdown import can_link, set_property, wikilink
from ..text.dates import parse_day
from ..text.encoding import unix_lines
from ..text.front_matter import split_front_matter
from ..vault.layout import internal

ORIGINAL, TIER, SLEPT, SEAL = PROPERTIES = ("sleep_original", "sleep_tier", "slept", "sleep_seal")
MERGED_FROM = "merged_from"
NOTICE = "*A summary: `nightclerk wake` restores the note.*"
SUMMARIES = internal("summaries")

_OURS = re.compile(rf"(?m)^(?:{'|'.join(PROPERTIES)}):.*\n")


class HasProperties(Protocol):
    def value(self, key: str) -> str | None: ...


class Sleeper(NamedTuple):
    original: str
    tier: Tier
    slept: date
    seal: str
    """Of the summary as it was written, so that an edit shows even if our bookkeeping is lost."""


def sleeper_of(note: HasProperties) -> Sleeper | None:
    """What a sleeping note's properties say. None for a note that is awake."""
    if not (link := note.value(ORIGINAL)) or (original := archived_at(link)) is None:
        return None
    tier = written if (written := note.value(TIER)) in TIER_TOKENS else "large"
    return Sleeper(original, tier, parse_day(note.value(SLEPT) or "") or date.min, note.value(SEAL) or "")


def archived_at(link: str) -> str | None:
    """The path in one of our links to the archive. Obsidian may have shortened the link to a bare name."""
    target = link.strip().removeprefix("[[").removesuffix("]]")
    if not re.search(r" \(original [0-9a-f]+\)(\.(?i:md|markdown))?$", target):
        return None
    return target if target.lower().endswith((".md", ".markdown")) else f"{target}.md"


def put_to_sleep(summary: str, original: str, tier: Tier, today: date) -> str:
    """The text of a sleeping note. `summary` is the whole file but for our properties."""
    # A name that a wikilink cannot hold is given as a plain path.
    link = wikilink(original) if can_link(original) else original
    text = summary
    for key, value in ((ORIGINAL, link), (TIER, tier), (SLEPT, today.isoformat()), (SEAL, seal_of(summary))):
        text = set_property(text, key, value)
    return text


def without_our_properties(text: str) -> str:
    """With plain line ends, and without a block of properties that only ours filled."""
    head, body = split_front_matter(unix_lines(text))
    return (_OURS.sub("", head) + body).removeprefix("---\n---\n")


def seal_of(text: str) -> str:
    return "s" + short_id(without_our_properties(text).strip())[:7]


def as_written(original: str, seal: str) -> str:
    """Where the summary is kept as it was written, to tell later what was edited."""
    return f"{SUMMARIES}/{short_id(original.rpartition('/')[2], seal)}.md"
