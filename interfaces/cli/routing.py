"""`route`, `refile`, `journal` and `review`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from .quick import read_file
from .session import Session, command

if TYPE_CHECKING:
    from ...schemas.routing import Filed, Journal, Review, Routed

app = typer.Typer()

_LISTED = 30


@command(app, example="nightclerk route --dry-run")
def route(
    session: Session,
    planner: Annotated[
        Literal["offline", "claude", "local", "claude-code", "codex", "gemini", "command"] | None,
        typer.Option(help="Who plans. Default: routing.planner, else Claude if it is on, else offline."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be filed where.")] = False,
    brief: Annotated[
        bool, typer.Option("--brief", help="Print the brief and schema for your own agent.")
    ] = False,
    plan: Annotated[
        str | None, typer.Option(metavar="FILE", help="Check and apply an answer to the brief; - for stdin.")
    ] = None,
) -> None:
    """File the inbox now, as the night does."""
    if brief + (plan is not None) + (planner is not None) > 1:
        raise typer.BadParameter("Give only one of --planner, --brief and --plan.")
    if brief:
        return session.show(session.brain.route_brief(), lambda result: result.text)
    answer = None if plan is None else read_file(plan)
    with session.progress("Start the night") as progress:
        result = session.brain.route(planner=planner, dry_run=dry_run, plan=answer, progress=progress)
    dry = "This was a dry run: nothing was written." if dry_run else ""
    _show(session, result, f"Morning report: {result.report}" if result.report else dry)


@command(app, example="nightclerk refile --project shop --since 2026-03-01")
def refile(
    session: Session,
    project: Annotated[str | None, typer.Option(help="Only this project's captures.")] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="Only captures from this day on.")] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Make the changes that were shown.")] = False,
    brief: Annotated[bool, typer.Option("--brief", help="Print the next packet for your own agent.")] = False,
    plan: Annotated[
        str | None, typer.Option(metavar="FILE", help="Check an answer to the brief; - for stdin.")
    ] = None,
) -> None:
    """Have a model go over what was filed without one, and show what it would change."""
    if brief and (apply or plan is not None):
        raise typer.BadParameter("--brief goes with neither --plan nor --apply.")
    if brief:
        return session.show(
            session.brain.refile_brief(project=project, since=since), lambda result: result.text
        )
    answer = None if plan is None else read_file(plan)
    with session.progress("Start refiling") as progress:
        result = session.brain.refile(
            project=project, since=since, apply=apply, plan=answer, progress=progress
        )
    if result.change:
        ending = f"Applied. `nightclerk undo {result.change}` takes it back."
    elif result.changes:
        ending = "Nothing has been written. Run this again with --apply to make these changes."
    else:
        ending = "" if result.changes is None else "No page needs changing."
    _show(session, result, ending)


def _show(session: Session, result: "Routed", ending: str) -> None:
    session.show(result, lambda _: "\n".join(filter(None, [result.changes, _routed(result), ending])))
    if result.failure:
        typer.echo(f"nightclerk: {result.failure}", err=True)
        raise typer.Exit(1)


@command(app, example='nightclerk journal "rate limit" --agent scout')
def journal(
    session: Session,
    query: Annotated[str | None, typer.Argument(help="Only entries that hold these very words.")] = None,
    limit: Annotated[int, typer.Option(help="How many entries, up to 50.")] = 5,
) -> None:
    """Show an agent's last five journal entries. Without --agent, everyone's."""
    session.show(session.brain.journal(query, limit=limit), _journal)


@command(app, example="nightclerk review k7f3q2m9xw0a 2")
def review(
    session: Session,
    question: Annotated[str | None, typer.Argument(help="The id of the question to answer.")] = None,
    choice: Annotated[int | None, typer.Argument(help="The number of your choice.")] = None,
) -> None:
    """List the questions in Review, or answer one. The next pass applies the answer."""
    result = session.brain.review(question, choice)
    answered = f"Choice {choice} is ticked. The next night applies it, or `nightclerk route` does now."
    session.show(result, _review if question is None else lambda _: answered)


def _routed(result: "Routed") -> str:
    lines = _outcomes(result) if result.changes is None else []
    counts = Counter(item.outcome for item in result.captures)
    lines.append(
        ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())
        or ("The inbox is empty." if result.changes is None else "")
    )
    lines += [f"From sources: {path}" for path in result.concepts]
    lines += [f"The planner spent {result.tokens:,} tokens."] if result.tokens else []
    lines += [f"Refused: {reason}" for reason in result.refused]
    lines += [result.notice] if result.notice else []
    return "\n".join(lines)


def _outcomes(result: "Routed") -> list[str]:
    """A line for each capture. Of many, only those that reached a page, and each reason for waiting once."""

    def why(item: "Filed") -> str:
        reason = item.reason if item.outcome == "waiting" else None
        is_told = reason in (result.failure, result.notice) or any(
            one in (reason or "") for one in result.refused
        )
        return "" if is_told else reason or ""

    is_long = len(result.captures) > _LISTED
    listed = [item for item in result.captures if item.notes or not is_long]
    lines = [
        f"{item.id}  {item.outcome:<11}  {why(item) or ', '.join(item.notes)}".rstrip() for item in listed
    ]
    if len(lines) > _LISTED:
        lines[_LISTED:] = [f"… and {len(lines) - _LISTED:,} more; --json lists them all."]
    reasons = Counter(why(item) for item in result.captures if is_long and why(item))
    return lines + [f"{count:,} wait: {reason}" for reason, count in reasons.most_common(_LISTED)]


def _journal(result: "Journal") -> str:
    lines = (f"{entry.date} {entry.agent} · {entry.run} · {entry.text}" for entry in result.entries)
    return "\n".join(lines) or "No entries. The night adds one for each run that captured something."


def _review(result: "Review") -> str:
    blocks = []
    for item in result.questions:
        boxes = (
            f"  {n}. [{'x' if n == item.answer else ' '}] {label}" for n, label in enumerate(item.choices, 1)
        )
        blocks.append("\n".join([f"{item.id}  {item.title} ({item.asked})", item.body, *boxes]))
    return (
        "\n\n".join([*blocks, "Answer with: nightclerk review ID NUMBER"]) if blocks else "No open questions."
    )
