"""What drafting a mend gives, beside the draft."""

from typing import NamedTuple


class Drafted(NamedTuple):
    path: str
    """The page to show the caller."""
    reason: str
    capture: str | None = None
    """The id of the correction."""
    teaches: str | None = None
    """The capture whose place at `path` is a precedent for like ones."""
    former: str | None = None
    """The note that `path` has taken the place of."""
