"""Whether two statements disagree: the same subject with another value, or a negation.

These are guesses from English wording: good enough to order hits or to ask a person, never to drop anything.
"""

from .contradictions import Clash, changes_value, clash, find_clashes

__all__ = ["Clash", "changes_value", "clash", "find_clashes"]
