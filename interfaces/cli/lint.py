"""The command that checks a vault."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from .session import Session, command

if TYPE_CHECKING:
    from ...schemas.lint import LintReport

app = typer.Typer()

_SHOWN_OF_A_RULE = 25


@command(app, example="nightclerk lint --skip orphan")
def lint(
    session: Session,
    fix: Annotated[
        bool, typer.Option("--fix", help="Make the safe repairs, as one change that can be undone.")
    ] = False,
    rules: Annotated[
        list[str] | None,
        typer.Option("--rule", metavar="RULE", help="Only this rule, in full. Can be repeated."),
    ] = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="RULE", help="Leave this rule out. Can be repeated.")
    ] = None,
) -> None:
    """Find broken links, contradictions and overdue work. Exits 1 on an error."""
    with session.progress("Checking every note"):
        report = session.brain.lint(fix=fix, rules=rules or (), skip=skip or ())
    session.show(report, lambda report: _describe(report, None if rules else _SHOWN_OF_A_RULE))
    if report.errors:
        raise typer.Exit(1)


def _describe(report: "LintReport", most: int | None) -> str:
    lines = [f"{finding.path}:{finding.line}: fixed {finding.rule}" for finding in report.fixed]
    seen: Counter[str] = Counter()
    for finding in report.findings:
        seen[finding.rule] += 1
        if most is None or seen[finding.rule] <= most:
            lines.append(
                f"{finding.path}:{finding.line}: {finding.severity} {finding.rule}: {finding.message}"
            )
    lines += [
        f"… and {count - most:,} more: see `nightclerk lint --rule {rule}`."
        for rule, count in seen.items()
        if most and count > most
    ]
    lines += [report.notice] if report.notice else []
    lines.append(report.headline)
    if report.change:
        lines.append(f"`nightclerk undo {report.change}` takes the repairs back.")
    elif fixable := sum(finding.fixable for finding in report.findings):
        lines.append(f"`nightclerk lint --fix` repairs {fixable}.")
    return "\n".join(lines)
