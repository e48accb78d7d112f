"""Days and times in running English, German and Chinese, read against the moment at which they were said.

A word counts as a date only with a sign that it is one, so a name, a version or an amount is left alone.
It needs only the standard library, because the brief reads today's captures with it.
"""

from .found import When
from .reading import dates_in, due_in, starts_on, with_dates, without_dates

__all__ = ["When", "dates_in", "due_in", "starts_on", "with_dates", "without_dates"]
