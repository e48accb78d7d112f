"""Lint's rules and findings."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel

Severity = Literal["error", "warning", "notice"]

RULES: dict[str, Severity] = {
    "broken-link": "error",
    "broken-anchor": "warning",
    "orphan": "notice",
    "unindexed": "warning",
    "missing-page": "notice",
    "missing-link": "notice",
    "bad-frontmatter": "warning",
    "unreadable": "warning",
    "duplicate-id": "error",
    "sync-conflict": "warning",
    "over-cap": "warning",
    "brief-over-budget": "warning",
    "board-as-log": "warning",
    "finished-task": "warning",
    "duplicate-fact": "warning",
    "duplicate-note": "notice",
    "contradiction": "warning",
    "superseded": "warning",
    "source-moved": "warning",
    "unsourced-claim": "warning",
    "future-date": "warning",
    "stream-rewritten": "error",
    "stale-map": "notice",
    "uncited-capture": "notice",
    "inbox-age": "warning",
    "review-backlog": "notice",
    "failed-run": "warning",
    "missed-run": "notice",
    "gap": "notice",
}


class Finding(BaseModel, frozen=True):
    rule: str
    severity: Severity
    path: str
    line: int
    """From 1. It is 1 where the finding is about the whole file."""
    target: str | None = None
    """What the line points at or clashes with: a link's target without `.md`, or another note's path."""
    message: str
    """What is wrong, and what to do."""
    fixable: bool = False


class LintSummary(BaseModel):
    errors: int = 0
    warnings: int = 0
    notices: int = 0
    checked: int = 0
    """How many notes the findings are about."""
    unchecked: int = 0
    """How many others a night's quick pass left out, in a vault that has never had a whole one."""

    @property
    def headline(self) -> str:
        counts = {"error": self.errors, "warning": self.warnings, "notice": self.notices}
        found = ", ".join(f"{count:,} {name}{'s' * (count > 1)}" for name, count in counts.items() if count)
        rest = f" Not yet checked: {self.unchecked:,} more. Run `nightclerk lint`." if self.unchecked else ""
        return f"{found or 'No findings'} in {self.checked:,} note{'s' * (self.checked != 1)}.{rest}"


class LintReport(LintSummary):
    at: datetime
    findings: list[Finding] = []
    """The gravest first."""
    fixed: list[Finding] = []
    change: str | None = None
    """The id with which `undo` takes the repairs back."""
    notice: str | None = None


class TokenCount(BaseModel):
    day: date
    tokens: int
    """In notes, memories, sources and state pages."""
    saved: int
    """How many more there would be with every note awake."""
    notes: int
    asleep: int


class LintEnding(BaseModel, frozen=True):
    """How a run of `Lint` ended."""

    run: str
    summary: LintSummary | None = None
    failure: str | None = None
