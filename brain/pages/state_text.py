"""A state page's cap, and the subject of one of its lines. The brief reads these too, so nothing here loads YAML."""

import re

from ..text.front_matter import front_matter

CAPS = {"Profile": 400, "Goals": 300, "Rules": 900, "Worklist": 800, "Projects": 800, "Board": 400}
"""In tokens, by the page's name."""


def cap_of(name: str, text: str) -> int:
    """The page's own `cap_tokens`, or else the usual cap for its name."""
    written = re.search(r"""(?m)^cap_tokens: +["']?([0-9]{1,9})["']?\s*(?:#.*)?$""", front_matter(text))
    return int(written[1]) if written else CAPS[name]


def subject_of(words: str) -> str:
    """The bold words with which a line opens, as in "**billing**: in review". Empty if it has none."""
    return found[1] if (found := re.match(r"\*\*([^*]{1,100})\*\*: ", words)) else ""
