"""The month's log: one dated line for each pass and question."""

from ..markdown import line_ending
from ..text.tokens import clip
from ..vault import Vault
from ..vault.changes.draft import Draft
from ..vault.changes.retry import commit_afresh


def log_line(draft: Draft, kind: str, text: str, folder: str | None = None) -> None:
    """Add one dated line, such as `- 2026-03-04 03:00 night: 12 filed`, to the month's log, or to `folder`'s."""
    now = draft.vault.now()
    path = f"{folder or draft.vault.layout.reports}/Log/{now:%Y-%m}.md"
    page = draft.text(path) or f"# Log {now:%Y-%m}\n\n"
    ending = line_ending(page)
    page += "" if page.endswith(("\n", "\r")) else ending
    draft.write(path, f"{page}- {now:%Y-%m-%d %H:%M} {kind}: {clip(' '.join(text.split()), 150)}{ending}")


def log_pass(vault: Vault, kind: str, text: str, run: str) -> None:
    """Add a pass to the month's log, once for each `run`."""
    commit_afresh(
        vault,
        lambda draft: log_line(draft, kind, text),
        author=kind,
        reason=f"Log the {kind} run",
        key=("log", kind, run),
    )
