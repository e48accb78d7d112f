"""Keep words out of an exchange that were forgotten while they were a fragment of a format 1 vault.

All that `forget` left is the fragment's id. It was a hash of its project, the day for the person's words, and some
sentences of one paragraph or list item, perhaps after their heading. So the same hashes are tried here.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, product

from ..base.ids import short_id

_MOST_FOR_EVERY_CHOICE = 8
_LONGEST_RUN = 40


def without_forgotten(text: str, forgotten: Collection[str], projects: Collection[str], day: str) -> str:
    kept, lead = list[str](), ""
    for passage in _passages(text):
        marker = re.match(r"\s*(?:(?:[-*+•]|\d+[.)]) (?:\[ \] )?)?", passage)
        assert marker
        body = passage[marker.end() :].strip()
        sentences = [body] if body[:1] == "|" else re.split(r"(?<=[.!?])\s+|(?<=[。？！])\s*(?=.)", body)
        gone = set[int]()
        for chosen, opening, project in product(_choices(len(sentences)), {"", lead, "To do:"}, projects):
            words = " ".join([opening, *(sentences[place] for place in chosen)]).split()
            if words and short_id("hook", project, day, *words) in forgotten:
                gone.update(chosen)
        left = ("[forgotten]" if place in gone else sentence for place, sentence in enumerate(sentences))
        kept.append(marker[0] + " ".join(left) if gone else passage)
        if body.startswith("#") or (body[:2] == body[-2:] == "**" and len(body) < 50):
            lead = body.strip("#*: ").replace("**", "") + ":"
        elif body.rstrip("*").endswith(":"):
            lead = sentences[-1].replace("**", "")
    return "\n".join(kept)


def _passages(text: str) -> list[str]:
    """The lines, with a table or a hard-wrapped paragraph as one."""
    found = list[str]()
    last = ""
    for line in text.split("\n"):
        wrapped = len(last) > 55 and last[-1] not in ".!?:" and line.lstrip()[:1].islower()
        if wrapped or last[:1] == line.lstrip()[:1] == "|":
            found[-1] += "\n" + line
        else:
            found.append(line)
        last = line.strip()
    return found


def _choices(count: int) -> Iterator[Sequence[int]]:
    if count <= _MOST_FOR_EVERY_CHOICE:
        for size in range(1, count + 1):
            yield from combinations(range(count), size)
        return
    for start in range(count):
        for end in range(start + 1, min(count, start + _LONGEST_RUN) + 1):
            yield range(start, end)
            gaps = range(start + 1, end - 1) if end - start <= _MOST_FOR_EVERY_CHOICE else ()
            yield from ([*range(start, gap), *range(gap + 1, end)] for gap in gaps)
