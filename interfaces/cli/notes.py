"""Commands that read and edit notes, and take edits back."""

import sys
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ...brain.base.messages import some
from ...schemas.errors import BadInput
from .quick import text_argument
from .session import Session, command

if TYPE_CHECKING:
    from ...schemas.change import History, Undone
    from ...schemas.notes import Written
    from ...schemas.sleep import Picture

app = typer.Typer()

_CHANGES_ON_A_SCREEN = 20
_CaptureId = Annotated[str, typer.Argument(help="A capture's id, as in a line's citation or a search hit.")]
_Line = Annotated[str | None, typer.Option(help="Words of the one line meant, if several cite the capture.")]
_NoteName = Annotated[str, typer.Argument(help="A note's path or name.")]


@command(app, example='nightclerk read "Notes/Billing.md" --section Limits')
def read(
    session: Session,
    path: Annotated[str, typer.Argument(help="A path, a note's name, a capture's id, or a [[citation]].")],
    section: Annotated[str | None, typer.Option(help="Only this heading, or Outer#Inner.")] = None,
    tier: Annotated[
        Literal["full", "large", "base", "small"] | None,
        typer.Option(help="A summary of about 400, 256 or 100 tokens; full is the whole, even if asleep."),
    ] = None,
    image: Annotated[
        bool, typer.Option("--image", help="Render it as a PNG, if that costs fewer tokens than the text.")
    ] = False,
    links: Annotated[
        bool, typer.Option(help="Also list its links and backlinks, which needs the index.")
    ] = True,
) -> None:
    """Print a note. Its hash, for `write --expect`, and its links follow on stderr."""
    if image:
        if section:
            raise typer.BadParameter("A picture is of the whole note, so it takes no --section.")
        return session.show(session.brain.picture(path, tier=tier or "full"), _picture)
    page = session.call("read", path=path, section=section, tier=tier, links=links)
    session.show(page, lambda page: page["text"])
    if not session.json:
        print(_about(page), file=sys.stderr)


@command(app, example='nightclerk write Notes/Billing.md "- Invoices go out on Fridays." --append')
def write(
    session: Session,
    path: Annotated[str, typer.Argument(help="The note's path in the vault.")],
    text: Annotated[str | None, typer.Argument(help="The text, or - for standard input.")] = None,
    append: Annotated[
        bool, typer.Option("--append", help="Add to the end of the note, or of --section.")
    ] = False,
    section: Annotated[str | None, typer.Option(help="Replace what stands under this heading.")] = None,
    properties: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Set a property; [a, b] is a list. Can be repeated."),
    ] = None,
    expect: Annotated[
        str | None,
        typer.Option(metavar="HASH", help="Refuse if the note has changed since `read` gave this."),
    ] = None,
    allow_similar: Annotated[
        bool, typer.Option("--allow-similar", help="Create it beside a note of nearly the same name.")
    ] = False,
    reason: Annotated[str | None, typer.Option(help="Why, for the history.")] = None,
) -> None:
    """Create or edit a note. Replacing a whole note needs --expect."""
    if text is None and not properties and not sys.stdin.isatty():
        text = "-"
    written = session.brain.write(
        path,
        None if text is None else text_argument(text),
        append=append,
        section=section,
        properties=dict(map(_property, properties or ())),
        expect=expect,
        allow_similar=allow_similar,
        reason=reason,
    )
    session.show(written, _written)


@command(app, example="nightclerk history Notes/Billing.md --diff")
def history(
    session: Session,
    path: Annotated[str | None, typer.Argument(help="Only changes to this file or folder.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Default: 20, or all with --json.")] = None,
    diff: Annotated[bool, typer.Option("--diff", help="Show the lines that changed.")] = False,
) -> None:
    """List changes, newest first."""
    limit = limit or (None if session.json else _CHANGES_ON_A_SCREEN)
    session.show(session.brain.history(path, limit=limit, diff=diff), _history)


@command(app, example="nightclerk undo k7f3q2m9xw0a")
def undo(
    session: Session,
    id: Annotated[str, typer.Argument(help="A change's id, from `history`.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would do.")] = False,
) -> None:
    """Take a change back, keeping later edits."""
    session.show(session.brain.undo(id, dry_run=dry_run), _undone)


@command(app, example='nightclerk correct k7f3q2m9xw0a "The limit is 60 a minute."')
def correct(
    session: Session,
    id: _CaptureId,
    text: Annotated[str, typer.Argument(help="The right words, or - for standard input.")],
    line: _Line = None,
) -> None:
    """Put the right words in place of a filed line, rule or task."""
    _show_mended(session, session.brain.correct(id, text_argument(text), line=line), "Corrected in")


@command(app, example="nightclerk move k7f3q2m9xw0a Notes/Billing/Limits.md")
def move(
    session: Session,
    id: _CaptureId,
    note: Annotated[str, typer.Argument(help="A note's path or name. It is created if need be.")],
    line: _Line = None,
) -> None:
    """Send a capture to the note where it belongs. Like captures follow."""
    _show_mended(session, session.brain.move(id, note, line=line), "Moved to")


@command(app, example='nightclerk drop k7f3q2m9xw0a --line "use tabs"')
def drop(session: Session, id: _CaptureId, line: _Line = None) -> None:
    """Take out a filed line, and stop briefing and recalling it. The stream keeps it."""
    _show_mended(session, session.brain.drop(id, line=line), "Dropped what stood in")


@command(app, example="nightclerk rename Notes/Billing.md Notes/Money/Invoices.md")
def rename(
    session: Session,
    path: _NoteName,
    new: Annotated[str, typer.Argument(help="A path, a folder/, or a name for the same folder.")],
) -> None:
    """Rename or move a note, and mend every link to it."""
    _show_mended(session, session.brain.rename(path, new), "Renamed to")


@command(app, example="nightclerk merge Notes/Bills.md Notes/Billing.md")
def merge(
    session: Session,
    path: _NoteName,
    into: Annotated[str, typer.Argument(help="The note that stays, with the old name as an alias.")],
) -> None:
    """Add all of one note to another, and mend every link to it."""
    _show_mended(session, session.brain.merge(path, into), "Merged into")


def _show_mended(session: Session, written: "Written", done: str) -> None:
    def words(result: "Written") -> str:
        if result.outcome == "captured":
            return (
                f"This machine is not the vault's home, so the change waits for the night in {result.path}."
            )
        if result.outcome == "unchanged":
            return f"That is so already, in {result.path}."
        return f"{done} {result.path}. To take it back: nightclerk undo {result.change}"

    session.show(written, words)


def _property(given: str) -> tuple[str, str | list[str]]:
    key, equals, value = given.partition("=")
    if not equals:
        raise BadInput(f"--set {given} has no value. Write it as --set status=active.")
    if value.startswith("[") and value.endswith("]") and not value.startswith("[["):
        return key.strip(), [item.strip().strip("\"'") for item in value[1:-1].split(",") if item.strip()]
    return key.strip(), value


def _about(page: dict[str, Any]) -> str:
    lines = [f"\n{page['path']} · {page['tokens']} tokens · hash {page['hash'][:12]}", *page["warnings"]]
    for title, links in (("Links to", page["links"]), ("Linked from", page["backlinks"])):
        if paths := list(dict.fromkeys(link["path"] or f"{link['target']} (missing)" for link in links)):
            lines.append(f"{title}: {some(paths, 20)}")
    if remarks := sorted(
        f"- {said} ({link['path']})" for link in page["backlinks"] for said in link["remarks"]
    ):
        lines += ["Said of it:", *remarks[-20:]]
    return "\n".join(lines)


def _picture(picture: "Picture") -> str:
    costs = f"As a picture: {picture.image_tokens} tokens. As text: {picture.text_tokens} tokens."
    if picture.cheaper == "text":
        return f"{picture.text}\n\n{costs}"
    exact = f"\nExactly: {', '.join(picture.exact)}" if picture.exact else ""
    return f"{picture.image}{exact}\n\n{costs}"


def _written(result: "Written") -> str:
    if result.outcome == "captured":
        return f"This machine is not the vault's home, so the edit was captured as {result.capture} for the night."
    if result.outcome == "unchanged":
        return f"{result.path} already says that."
    return f"{result.outcome.capitalize()} {result.path}. To take it back: nightclerk undo {result.change}"


def _history(result: "History") -> str:
    lines = []
    for change in result.changes:
        ending = "" if change.status == "done" else f" ({change.status})"
        lines += [f"{change.id}  {change.at:%Y-%m-%d %H:%M}  {change.author}: {change.reason}{ending}"]
        lines += [f"{change.diff}\n" if change.diff else f"    {some(change.paths, 3)}"]
    return "\n".join(lines) or "There are no changes yet."


def _undone(result: "Undone") -> str:
    if result.already:
        return f"{result.undid} was already undone, by {result.id}."
    if not result.paths:
        return f"Nothing is left of {result.undid} to undo. {result.account}"
    if not result.applied:
        return f"If {result.undid} is undone: {result.account}"
    review = f"\nThe first question is {result.review}" if result.review else ""
    return f"Undid {result.undid}. {result.account}{review}"
