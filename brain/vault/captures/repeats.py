"""Which captures are the same one sent twice, and the ids that keep the others apart."""

import re
from collections.abc import Iterable
from itertools import takewhile

from ....schemas.capture import Capture
from ...base.ids import short_id
from ...text.front_matter import split_front_matter

_TYPED = "typed-"
_EDITED = "-edit-"
_STEM = 52
"""What is kept of an id when it gains a suffix."""
_LONGEST_VALUE = 3


def words_hash(text: str) -> str:
    """A hash that stays after a formatter has changed the spacing, escapes, bullets or emphasis."""
    plain = re.sub(r"(?m)^[ \t]*[-+](?= )", "*", text.replace("\\", "")).replace("_", "*")
    return short_id(" ".join(plain.split()))


def default_id(capture: Capture) -> str:
    """The id of a capture that has no key."""
    labels = (capture.project, capture.type, capture.replaces)
    occasion = capture.run or capture.occurred.date().isoformat()
    return short_id(capture.agent, occasion, capture.text, *filter(None, labels))


def typed_id(name: str, text: str) -> str:
    """The id of a note in the inbox. A sync changes its time, and a plug-in its properties, so neither counts."""
    return _TYPED + short_id(name, words_hash(split_front_matter(text)[1].strip() or text))


def id_tells(capture: Capture) -> bool:
    """Whether any capture with this one's id is this one. A caller's key may have been used for something else."""
    is_note = capture.id.startswith(_TYPED) and re.fullmatch(r"\w{12}", capture.id.removeprefix(_TYPED))
    return capture.conversation is not None or bool(is_note) or capture.id == default_id(capture)


def is_same(sent: Capture, held: Capture) -> bool:
    """Whether two captures with one id say the same."""
    return id_tells(sent) or (sent.project == held.project and words_hash(sent.text) == words_hash(held.text))


def arrival(capture: Capture) -> str:
    """Its id and when it was captured. After a rollback, a key may have gone to other words."""
    return f"{capture.id} {capture.captured.isoformat()}"


def id_of(arrival: str) -> str:
    return arrival.partition(" ")[0]


def under_own_id(capture: Capture) -> Capture:
    """The capture with a new id, for when its own is taken by other words."""
    suffix = short_id(capture.id, words_hash(capture.text), capture.project or "")[:6]
    return capture._replace(id=f"{capture.id[:_STEM]}-{suffix}")


def other_ids(capture: Capture) -> list[str]:
    """Where else the same capture may be, since a rollback can free a key: under its own id, or under the key."""
    keyed = capture._replace(id=capture.id.rpartition("-")[0])
    if under_own_id(keyed).id == capture.id:
        return [keyed.id]
    return [] if id_tells(capture) else [under_own_id(capture).id]


def forgotten_mark(capture: Capture) -> str:
    """The ledger entry that tells forgotten words, sent again, from other words under the same key."""
    return short_id("forgotten", capture.id, words_hash(capture.text))


def edited_id(original: str, text: str) -> str:
    """The id of a capture whose file a person changed. It names the original, which is then not missed."""
    return f"{original[:_STEM]}{_EDITED}{words_hash(text)[:6]}"


def edited_among(ids: Iterable[str], others: Iterable[str]) -> set[str]:
    """Those of `ids` of which one of `others` is an edited form."""
    stems = {name.rpartition(_EDITED)[0] for name in others if _EDITED in name}
    return {name for name in ids if name[:_STEM] in stems} if stems else set()


def said_anew(repeat: Capture, earlier: Iterable[Capture]) -> Capture:
    """Give a new id to words that return after being overturned: green, red, green. `earlier` is newest first."""
    for other in earlier:
        if other.project != repeat.project or other.captured > repeat.captured:
            continue
        if other.text == repeat.text:
            return repeat._replace(id=other.id) if default_id(other) == repeat.id else repeat
        if other.occurred <= repeat.occurred and _overturns(other, repeat):
            return repeat._replace(id=short_id(repeat.id, other.id))
    return repeat


def _overturns(later: Capture, earlier: Capture) -> bool:
    """It replaces the other, or both are a status, or they differ only in one short value or in their label."""
    if later.replaces == earlier.id or all(map(_is_status, (later, earlier))):
        return True
    one, other = (re.findall(r"\w+(?:[.:-]\w+)*:?", item.text[:500].casefold()) for item in (later, earlier))
    start = _shared(one, other)
    end = _shared(one[start:][::-1], other[start:][::-1])
    ours, theirs = one[start : len(one) - end], other[start : len(other) - end]
    if one == other or max(len(ours), len(theirs)) > _LONGEST_VALUE or set(ours) & set(theirs):
        return False
    if start == 0:
        return end >= 2 and all(len(side) == 1 and side[0].endswith(":") for side in (ours, theirs))
    # A number near the start, or one inside a word, names the subject: "Ticket 12 is open".
    numbered = [word for word in ours + theirs if re.search(r"\d", word)]
    return start >= (3 if numbered else 2) and all(word.lstrip("v")[0].isdigit() for word in numbered)


def _shared(one: list[str], other: list[str]) -> int:
    """How many words both begin with."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


def _is_status(capture: Capture) -> bool:
    return capture.type == "status" or capture.text[:7].lower() == "status:"
