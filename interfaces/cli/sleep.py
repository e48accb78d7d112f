"""Commands that shrink cold notes, bring them back, and prune the archive."""

from typing import TYPE_CHECKING, Annotated

import typer

from .session import Session, command

if TYPE_CHECKING:
    from ...schemas.sleep import Pruned, SleepNote, SleepReport, Woken

app = typer.Typer()

_KEPT_ON_A_SCREEN = 8
Apply = Annotated[bool, typer.Option("--apply", help="Do it. Without this, only show what would be done.")]


@command(app, example='nightclerk sleep "Notes/Ops/Old migration.md" --apply')
def sleep(
    session: Session,
    paths: Annotated[
        list[str] | None,
        typer.Argument(help="Notes or folders to put to sleep now. Default: the weekly pass."),
    ] = None,
    apply: Apply = False,
    tier: Annotated[
        str | None,
        typer.Option(help="For named notes: large (400 tokens, the default), base (256) or small (100)."),
    ] = None,
) -> None:
    """Shrink cold notes to summaries, and archive the originals. A dry run unless --apply."""
    with session.progress("Looking for cold notes") as progress:
        report = session.brain.sleep(paths or [], apply=apply, tier=tier, progress=progress)
    session.show(report, describe_sleep)


@command(app, example='nightclerk wake "Notes/Ops/Old migration.md"')
def wake(
    session: Session,
    paths: Annotated[list[str], typer.Argument(help="Sleeping notes, or folders that hold some.")],
    append_edits: Annotated[
        bool,
        typer.Option(
            "--append-edits", help="Put edits to a summary that have no clear place at the note's end."
        ),
    ] = False,
) -> None:
    """Restore sleeping notes from the archive, byte for byte."""
    woken = session.brain.wake(paths, append_edits=append_edits)
    session.show(woken, _woken)
    if any(note.failed for note in woken.notes):
        raise typer.Exit(1)


@command(app, example="nightclerk prune --days 730 --apply")
def prune(
    session: Session,
    days: Annotated[int, typer.Option(help="Only what is older than this.")] = 365,
    sleeping: Annotated[
        bool, typer.Option("--sleeping", help="Also the originals of sleeping notes, which then cannot wake.")
    ] = False,
    apply: Apply = False,
) -> None:
    """Delete old originals, and the means to undo old changes. A dry run unless --apply."""
    session.show(session.brain.prune(days=days, sleeping=sleeping, apply=apply), _pruned)


def describe_sleep(report: "SleepReport") -> str:
    lines = [_note(note) for note in (*report.notes, *report.kept[:_KEPT_ON_A_SCREEN])]
    if (more := len(report.kept) - _KEPT_ON_A_SCREEN) > 0:
        lines.append(f"… and {more} more that stay; --json lists them.")
    lines += [f"{merge.action:5}  {merge.path} ← {', '.join(merge.merged)}" for merge in report.merges]
    lines += [
        f"{rule.action:5}  a rule from {rule.source}{f': {rule.text}' if rule.text else ''}"
        for rule in report.rules
    ]
    lines += [f"Refreshed the links of {len(report.relinked)} notes."] if report.relinked else []
    lines += [f"Answered questions: {report.answers}."] if report.answers else []
    lines += [report.notice] if report.notice else []
    saved = sum(note.tokens_before - note.tokens_after for note in report.notes if note.action == "sleep")
    if not (report.notes or report.merges or report.rules or report.relinked or report.answers):
        lines.append(f"Nothing to do. Notes asleep: {report.asleep}.")
    elif report.applied:
        lines.append(f"Saved {saved:,} tokens. `nightclerk wake PATH` restores a note.")
    else:
        lines.append(f"This was a dry run. With --apply it would save about {saved:,} tokens.")
    return "\n".join(lines)


def _note(note: "SleepNote") -> str:
    size = (
        f"{note.tokens_before:,}"
        if note.action == "keep"
        else f"{note.tokens_before:,} → {note.tokens_after:,}"
    )
    return f"{note.action:5}  {note.path} ({size} tokens, {note.tier}, score {note.score:.2f})\n       {note.why}"


def _woken(woken: "Woken") -> str:
    return "\n".join(f"{note.path}: {note.why}" for note in woken.notes)


def _pruned(pruned: "Pruned") -> str:
    what = (
        f"{len(pruned.originals)} originals and {pruned.images:,} undo images ({pruned.bytes / 1e6:.1f} MB)"
    )
    lines = [
        *pruned.originals,
        f"Deleted {what}." if pruned.applied else f"With --apply this would delete {what}.",
    ]
    if pruned.needed:
        lines.append(f"{pruned.needed} old originals stay, because a note leads to them; see --sleeping.")
    return "\n".join(lines)
