"""`ask`: a short answer whose every quote has been checked, or the passages themselves."""

from .asking import ask
from .saving import add_record

__all__ = ["add_record", "ask"]
