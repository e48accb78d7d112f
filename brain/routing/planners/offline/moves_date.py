"""Whether a statement plainly gives a task or an appointment another date."""

import re

from ....text.key_words import key_words
from .replaces_fact import replaces

_MOVED = re.compile(
    r"(?i)\b(?:moved|rescheduled|postponed|pushed(?: back)?|extended|brought forward|changed|now|verschoben|verlegt"
    r"|vorgezogen|verlängert|jetzt)\b|改到|改在|推迟到|推到|提前到|挪到|延期到"
)
_ASIDE = key_words("appointment appt deadline due got been termin wurde")


def moves(old: str, new: str) -> bool:
    """Both have a date. `dentist moved to thursday` moves `dentist tuesday 3pm`, and `vet moved` does not."""
    subject = key_words(_MOVED.sub(" ", new)) - _ASIDE
    return bool(_MOVED.search(new) and subject and subject <= key_words(old)) or replaces(old, new)
