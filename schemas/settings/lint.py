"""The [lint] table."""

from pydantic import Field, field_validator

from ..lint import RULES
from .base import Section


class LintSettings(Section, frozen=True):
    disabled: list[str] = Field(default=[])
    """Rules to switch off, such as "orphan". In one note, list them in the property `lint_ignore`."""
    exclude: list[str] = Field(default=[])
    """Folders, or patterns such as "Drafts/*.md", in which nothing is reported."""
    at: str = Field(default="04:00", pattern=r"^([01]\d|2[0-3]):[0-5]\d$")
    """When the deep pass runs on Sundays, in the vault's time zone."""

    @field_validator("disabled")
    @classmethod
    def _are_rules(cls, names: list[str]) -> list[str]:
        if unknown := [name for name in names if name not in RULES]:
            raise ValueError(f"there is no rule {unknown[0]!r}; the rules are {', '.join(RULES)}")
        return names
