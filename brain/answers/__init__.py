"""`ask`: a short answer whose every quote has been checked, or the passages themselves."""

from .asking import ask
from .saving import draft_record

__all__ = ["ask", "draft_record"]
