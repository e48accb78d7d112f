"""The one place where the features' commands are put together."""

import os
from collections.abc import Callable
from importlib import import_module
from inspect import Parameter, Signature
from typing import Annotated

import typer

from . import (
    QUICK_COMMANDS,
    admin,
    agenda,
    agents,
    ask,
    backfill,
    demo,
    documents,
    lint,
    notes,
    routing,
    search,
    serving,
    sleep,
)
from .session import marking_text

app = typer.Typer(
    name="nightclerk",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="New here? Run `nightclerk demo`. Every command takes --vault, --agent, --json and --help.",
)


def _stand_in(module: str) -> Callable[..., None]:
    """A quick command runs before typer, which lists it only for help and completion."""

    def command() -> None: ...

    if "_NIGHTCLERK_COMPLETE" in os.environ:
        options = [
            Parameter(
                action.dest,
                Parameter.KEYWORD_ONLY,
                default=typer.Option(None, *action.option_strings, help=action.help),
                annotation=bool if action.nargs == 0 else str,
            )
            for action in import_module(module).parser()._actions
            if action.option_strings and action.dest != "help"
        ]
        command.__signature__ = Signature(options)  # pyright: ignore[reportFunctionMemberAccess]
    return command


for name, (module, summary) in QUICK_COMMANDS.items():
    app.command(name, help=summary)(_stand_in(module))
for feature in (
    search,
    agenda,
    notes,
    ask,
    routing,
    documents,
    backfill,
    agents,
    sleep,
    lint,
    admin,
    serving,
    demo,
):
    app.add_typer(feature.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"nightclerk {version('nightclerk')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """A second brain for AI agents: capture by day, file by night, brief in the morning."""


def run(arguments: list[str]) -> int:
    try:
        app(marking_text(arguments), prog_name="nightclerk")
    except SystemExit as ending:
        return ending.code if isinstance(ending.code, int) else 1
    return 0
