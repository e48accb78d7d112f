"""The dates that go with a line when it is filed, whoever planned it."""

from functools import lru_cache

from ....schemas.capture import Capture
from ...markdown import stem
from ...pages import state
from ...pages.agenda_items import LONGEST_APPOINTMENT
from ...pages.cited import as_text
from ...text.task_fields import Due
from ...text.when import due_in, with_dates
from ...vault.captures.quotation import is_foreign, own_words
from ...vault.layout import Layout
from ..checks.evidence import is_talk


@lru_cache(maxsize=256)
def as_filed(
    words: str, capture: Capture, layout: Layout, path: str, quote: str = ""
) -> tuple[str, Due | None]:
    """The line's words with the day of each "yesterday", and when it is due. `quote` is what a model reworded.

    A rule's "Friday" is every Friday, and nobody knows when a fetched page said "tomorrow".
    """
    if is_foreign(capture) or (state.is_state(layout, path) and stem(path) == "Rules"):
        return as_text(words), None
    is_task, due = state.is_worklist(layout, path), None
    is_short = len(capture.text) <= LONGEST_APPOINTMENT and own_words(capture) == capture.text
    if is_task or (is_short and not is_talk(capture) and not state.is_state(layout, path)):
        due = due_in(words, capture.occurred, is_task=is_task) or due_in(
            quote, capture.occurred, is_task=is_task
        )
    return as_text(with_dates(words, capture.occurred, due)), due
