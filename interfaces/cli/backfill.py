"""`nightclerk backfill`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from ...brain.base.messages import some
from .session import Session, command

if TYPE_CHECKING:
    from ...schemas.backfill import Backfilled, SourceRead

app = typer.Typer()


@command(app, example="nightclerk backfill claude-code . ~/Downloads/chatgpt-export.zip")
def backfill(
    session: Session,
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="claude-code, codex or gemini; a repository; a transcript or a folder of them; or an export.",
        ),
    ],
    project: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Of a client, read only this project. Put any other source in it."),
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="Only from this day on.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be added, and store nothing.")
    ] = False,
) -> None:
    """Read past conversations, commits and chat exports. Stop it at any time: the next run goes on from there."""
    result = read_history(session, sources, project=project, since=since, dry_run=dry_run)
    session.show(result, as_text)
    if any(source.error for source in result.sources):
        raise typer.Exit(1)


def read_history(
    session: Session,
    sources: Sequence[str],
    *,
    project: str | None = None,
    since: str | None = None,
    dry_run: bool = False,
) -> "Backfilled":
    with session.progress("Starting") as progress:
        return session.brain.backfill(
            sources, project=project, since=since, dry_run=dry_run, progress=progress
        )


def as_text(result: "Backfilled") -> str:
    lines = [line for source in result.sources for line in _lines(source, result.dry_run)]
    tokens = sum(source.tokens for source in result.sources)
    if result.dry_run:
        lines.append("Nothing was stored.")
    if result.dry_run and tokens:
        lines.append(
            f"If the vault has a model, the nights would send it about {tokens:,} tokens of these conversations, "
            "after each day's own work. Commits are never sent."
        )
    elif tokens:
        lines.append(
            "The rules that you laid down in them reach the brief with the next night, or `nightclerk route`."
        )
    return "\n".join([*lines, *filter(None, [result.notice])])


def _lines(source: "SourceRead", dry_run: bool) -> list[str]:
    from ...brain.backfill.summary import counted

    errors = (source.error or "").splitlines()
    if source.kind is None:
        return errors
    if added := counted(source.conversations, source.commits):
        where = some([name or "no project" for name in source.projects], 6)
        said = f"{'would add' if dry_run else 'added'} {added} in {where}"
    else:
        said = "nothing new" if source.skipped else "nothing was found"
    more = [f"Skipped {source.skipped:,}: known, ignored, not asked for or saying little."] * bool(
        source.skipped
    )
    more += [f"Attachments that are named but not read: {source.attachments:,}."] * bool(source.attachments)
    return [f"{source.source}: {said}.", *(f"  {line}" for line in (*more, *errors))]
