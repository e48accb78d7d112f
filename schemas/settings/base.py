"""What every table of nightclerk.toml has in common."""

from pydantic import BaseModel


class Section(BaseModel, frozen=True, extra="forbid", use_attribute_docstrings=True):
    """A misspelt key is an error, not a silent default. Each field's docstring is its entry in the docs."""
