"""Claude, once the user has turned it on: typed answers, within a budget."""

from .claude import Claude, Reply, image_block
from .errors import KeyRejected, Malformed, ModelError, ModelUnavailable, OverBudget, Refused, TooLarge
from .spending import spent_today

__all__ = [
    "Claude",
    "KeyRejected",
    "Malformed",
    "ModelError",
    "ModelUnavailable",
    "OverBudget",
    "Refused",
    "Reply",
    "TooLarge",
    "image_block",
    "spent_today",
]
