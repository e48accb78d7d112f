"""The language model, once the user has chosen one: typed answers, within a budget."""

from .choosing import choose, planner_for
from .errors import (
    Malformed,
    Misconfigured,
    ModelError,
    ModelUnavailable,
    OverBudget,
    Refused,
    SchemaFailed,
    TooLarge,
)
from .json_text import as_one_text, json_in, schema_of
from .model import Model, Reply
from .request import Image
from .spending import spent_today
from .support import second_reading

__all__ = [
    "Image",
    "Malformed",
    "Misconfigured",
    "Model",
    "ModelError",
    "ModelUnavailable",
    "OverBudget",
    "Refused",
    "Reply",
    "SchemaFailed",
    "TooLarge",
    "as_one_text",
    "choose",
    "json_in",
    "planner_for",
    "schema_of",
    "second_reading",
    "spent_today",
]
