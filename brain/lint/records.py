"""What lint leaves for the web page: its latest findings, and the vault's size by day. Both are safe to lose."""

from contextlib import suppress

from pydantic import ValidationError

from ...schemas.errors import NightclerkError
from ...schemas.lint import LintReport, TokenCount
from ..vault import Vault
from ..vault.home import is_home
from ..vault.layout import internal
from ..vault.records import load_record

_LATEST = internal("lint", "latest.json")
_TOKENS = internal("lint", "tokens.jsonl")
_MOST_STORED = 500
_EVERY_DAY_FOR = 120


def latest_findings(vault: Vault) -> LintReport | None:
    """The last report, with at most 500 of its findings and the counts of all. None before the first pass."""
    return load_record(vault, _LATEST, LintReport)


def store_findings(vault: Vault, report: LintReport) -> None:
    """Keep the findings for the brief and the web page.

    Only at home, and never raises: lint must work where nothing can be written.
    """
    with suppress(NightclerkError):
        if vault.initialised and is_home(vault):
            short = report.model_copy(update={"findings": report.findings[:_MOST_STORED], "fixed": []})
            vault.store.put(_LATEST, short.model_dump_json().encode())


def token_history(vault: Vault) -> list[TokenCount]:
    """Oldest first: every night of the last four months, and one a week before that."""
    counts = []
    for line in (vault.store.read(_TOKENS) or b"").splitlines():
        with suppress(ValidationError):
            counts.append(TokenCount.model_validate_json(line))
    return counts


def store_token_count(vault: Vault, count: TokenCount) -> None:
    kept = {
        old.day if (count.day - old.day).days <= _EVERY_DAY_FOR else old.day.isocalendar()[:2]: old
        for old in (*token_history(vault), count)
    }
    lines = (f"{item.model_dump_json()}\n" for item in sorted(kept.values(), key=lambda item: item.day))
    vault.store.put(_TOKENS, "".join(lines).encode())
