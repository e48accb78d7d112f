"""`ask` and `research`: answers whose every quote has been checked, or the passages themselves."""

from .asking import ask
from .research import research
from .saving import add_record, add_research

__all__ = ["add_record", "add_research", "ask", "research"]
