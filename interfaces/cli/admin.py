"""Commands that look after the vault itself."""

import shlex
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from .session import Session, command

if TYPE_CHECKING:
    from ...schemas.vault import Diagnosis, Home, Initialised, Service, Status, Transferred, Trust

app = typer.Typer()
service = typer.Typer(no_args_is_help=True, help="Keep `up` running with systemd or launchd.")
app.add_typer(service, name="service")

ManagerOption = Annotated[Literal["systemd", "launchd"] | None, typer.Option(help="Default: this system's.")]


@command(app, example="nightclerk init ~/brain")
def init(
    session: Session,
    path: Annotated[
        str | None, typer.Argument(help="A folder, new or full of notes, or s3://bucket/prefix.")
    ] = None,
    timezone: Annotated[
        str | None, typer.Option(help="Such as Europe/Paris. Default: this machine's.")
    ] = None,
) -> None:
    """Make a vault, or adopt a folder of notes. It only adds files."""
    session.show(replace(session, vault=path or session.vault).brain.init(timezone=timezone), _initialised)


@command(app, example="nightclerk status")
def status(
    session: Session,
    dismiss: Annotated[
        bool, typer.Option("--dismiss", help="Clear the failures that you have dealt with.")
    ] = False,
) -> None:
    """Show what is waiting, and what is overdue or has failed."""
    session.show(session.brain.status(dismiss=dismiss), _status)


@command(app, example="nightclerk doctor --deep")
def doctor(
    session: Session,
    deep: Annotated[
        bool, typer.Option("--deep", help="Also check the log, images and index against the store.")
    ] = False,
) -> None:
    """Check the set-up, and say how to mend it."""
    session.show(diagnosis := session.brain.doctor(deep=deep), _diagnosis)
    if not diagnosis.ok:
        raise typer.Exit(1)


@command(app, example="nightclerk home --take")
def home(
    session: Session,
    take: Annotated[
        bool, typer.Option("--take", help="Make this machine the home. The old one stops writing.")
    ] = False,
) -> None:
    """Show or move the vault's home. That is the one machine that changes notes."""
    session.show(session.brain.home(take=take), _home)


@command(app, example="nightclerk trust --agree")
def trust(
    session: Session,
    agree: Annotated[
        bool, typer.Option("--agree", help="Allow all of it on this machine, until it changes.")
    ] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Take back every agreement.")] = False,
) -> None:
    """Show the programs, addresses and models that the vault asks for, or agree to them."""
    session.show(session.brain.trust(agree=agree, revoke=revoke), _trust)


@command(app, example="nightclerk export s3://team/brain")
def export(
    session: Session, destination: Annotated[str, typer.Argument(help="An empty folder or S3 prefix.")]
) -> None:
    """Copy the vault with its history, and verify the copy."""
    with session.progress("Copying"):
        copied = session.brain.export(destination)
    session.show(copied, _transferred)


@command(app, "import", example="nightclerk import s3://team/brain --vault ~/brain")
def import_from(
    session: Session, source: Annotated[str, typer.Argument(help="The vault to copy from.")]
) -> None:
    """Fill an empty --vault with a verified copy of another."""
    with session.progress("Copying"):
        copied = session.brain.import_from(source)
    session.show(copied, _transferred)


@command(service, example="nightclerk service install --wake")
def install(
    session: Session,
    wake: Annotated[bool, typer.Option("--wake", help="Also wake a sleeping machine for the night.")] = False,
    manager: ManagerOption = None,
) -> None:
    """Write the unit files, and print the commands that start them."""
    from ...workers.local import service

    done = service.install(session.brain._vault, manager or service.default_manager(), wake=wake)
    session.show(done, lambda result: _service("Wrote", result))


@command(service, example="nightclerk service remove")
def remove(session: Session, manager: ManagerOption = None) -> None:
    """Delete the unit files, and print the commands that stop them."""
    from ...workers.local import service

    done = service.remove(session.brain._vault, manager or service.default_manager())
    session.show(done, lambda result: _service("Removed", result))


def _status(result: "Status") -> str:
    addresses = result.addresses or {}
    rows = {
        "Vault": result.vault + ("" if result.home else " (its home is another machine)"),
        "Inbox": f"{result.inbox} waiting"
        + (f", and {result.outbox} in the outbox" if result.outbox else ""),
        "Review": f"{result.review} waiting" + ("; see `nightclerk review`" if result.review else ""),
        "Last night": f"{result.last_night:%Y-%m-%d %H:%M}" if result.last_night else "none yet",
        "Up": "running" if result.running else "not running; `nightclerk up` runs the nights",
        "Web page": addresses.get("web"),
        "Temporal UI": addresses.get("temporal_ui"),
    }
    lines = [f"{name:<12} {value}" for name, value in rows.items() if value]
    return "\n".join(lines + [f"! {line}" for line in result.overdue])


def _diagnosis(result: "Diagnosis") -> str:
    return "\n".join(f"{check.status:<8} {check.name:<12} {check.detail}" for check in result.checks)


def _home(result: "Home") -> str:
    if result.home:
        return "This machine is the vault's home."
    return "The vault's home is another machine. If that one is gone for good, run `nightclerk home --take`."


def _trust(result: "Trust") -> str:
    lines = [
        f"{'agreed' if one.agreed else 'waiting':<8} {one.name} = {one.value}\n         asks to {one.meaning}"
        for one in result.requests
    ]
    if not all(one.agreed for one in result.requests):
        lines.append("\nIf you want all of that on this machine, run `nightclerk trust --agree`.")
    return "\n".join(lines) or "This vault asks for no program, address or model."


def _transferred(result: "Transferred") -> str:
    left_out = "".join(f"Left out: {line}\n" for line in result.left_out)
    return (
        f"Copied and verified {result.files:,} files, with {result.changes:,} changes of history.\n{left_out}"
        f"To move over, stop `up` and set NIGHTCLERK_VAULT={shlex.quote(result.destination)}"
    )


def _service(verb: str, result: "Service") -> str:
    if not result.files:
        return "No service is installed for this vault."
    return "\n".join(
        [
            *(f"{verb} {path}" for path in result.files),
            "",
            "Now run:",
            *(f"  {line}" for line in result.commands),
        ]
    )


def _initialised(result: "Initialised") -> str:
    lines = [f"The vault at {result.vault} is ready; {len(result.created)} files were added."]
    lines += [f"{usual} was in use, so nightclerk uses {name}." for usual, name in result.renamed.items()]
    if not result.home:
        lines.append(
            "Its home is another machine. Here you can capture, search and read; see `nightclerk home`."
        )
    lines += ["", "Next:", f"  export NIGHTCLERK_VAULT={shlex.quote(result.vault)}"]
    lines += [
        '  nightclerk capture "Something worth remembering."',
        "  nightclerk connect claude-code   # or codex, gemini, cursor, claude-desktop",
        "  nightclerk up                    # files the day's captures every night",
        "  nightclerk agent new health      # or coach, finance, social, career, household; see `agent list`",
    ]
    return "\n".join(lines)
