"""Commands that look after the vault itself."""

import shlex
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from .session import Session, command

if TYPE_CHECKING:
    from ...schemas.vault import Initialised

app = typer.Typer()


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
        "  nightclerk up    # files it every night",
    ]
    return "\n".join(lines)
