"""`nightclerk agenda` and `nightclerk timeline`."""

from typing import Annotated

import typer

from ..agenda_text import agenda_text, timeline_text
from .session import Session, command

app = typer.Typer()


@command(app, example="nightclerk agenda --days 30")
def agenda(
    session: Session,
    days: Annotated[int, typer.Option(metavar="N", help="How far to look ahead.")] = 14,
    project: Annotated[str | None, typer.Option(help="Leave out what belongs to other projects.")] = None,
) -> None:
    """List what is overdue, and the coming tasks and appointments."""
    session.show(session.brain.agenda(days, project=project), agenda_text)


@command(app, example="nightclerk timeline --about landlord --since 2026-03-01")
def timeline(
    session: Session,
    since: Annotated[str | None, typer.Option(metavar="DATE", help='From this day, or "last week".')] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Up to and with this day.")] = None,
    about: Annotated[
        str | None, typer.Option(metavar="NAME", help="A person or a thing, by its name or an alias.")
    ] = None,
    project: Annotated[str | None, typer.Option(help="Only this project.")] = None,
) -> None:
    """List what was captured, oldest first, with the tasks that it closed."""
    session.show(
        session.brain.timeline(since=since, until=until, about=about, project=project), timeline_text
    )
