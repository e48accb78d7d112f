"""What every typer command gets: the shared options, a `Brain`, and one way to print."""

import inspect
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from ...brain.base import telemetry
from .quick import AGENT_HELP, JSON_HELP, VAULT_HELP

if TYPE_CHECKING:
    from ..brain import Brain

Result = TypeVar("Result")
Command = Callable[..., None]

_TEXT = "\0"  # No real argument can hold this.
_CONTROLS = dict.fromkeys(
    (*range(9), *range(11, 32), *range(127, 160))
)  # A note must not drive the terminal.
_SHARED = [
    inspect.Parameter(
        f"shared_{name}", inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )
    for name, default, annotation in (
        ("vault", None, Annotated[str | None, typer.Option("--vault", metavar="VAULT", help=VAULT_HELP)]),
        ("agent", None, Annotated[str | None, typer.Option("--agent", metavar="NAME", help=AGENT_HELP)]),
        ("json", False, Annotated[bool, typer.Option("--json", help=JSON_HELP)]),
    )
]


@dataclass
class Session:
    vault: str | None
    agent: str | None
    json: bool

    @cached_property
    def brain(self) -> "Brain":
        from ..brain import Brain

        return Brain(self.vault, agent=self.agent)

    def call(self, verb: str, **arguments: Any) -> Any:
        """A verb's result as JSON values: from the warm process if `up` is running, else from this one."""
        from ..up_socket import call

        return call(self.brain, verb, arguments)

    def show(self, result: Result, as_text: Callable[[Result], str]) -> None:
        """Print `result`, a pydantic model or JSON values, as one line of JSON or as text for a person."""
        if not self.json:
            text = as_text(result).rstrip("\n")
            print(text.translate(_CONTROLS) if sys.stdout.isatty() else text, flush=True)
        elif dump := getattr(result, "model_dump_json", None):
            print(dump(), flush=True)
        else:
            print(json.dumps(result, ensure_ascii=False), flush=True)

    @contextmanager
    def progress(self, first: str) -> Iterator[Callable[[str], None]]:
        """Gives a function that says what is going on: a spinner on a terminal, else plain lines on stderr."""
        if not sys.stderr.isatty():
            yield (lambda _: None) if self.json else (lambda step: print(step, file=sys.stderr, flush=True))
            return
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(Text(first)) as spinner:
            yield lambda step: spinner.update(Text(step))


def marking_text(arguments: list[str]) -> list[str]:
    """Keep "- a list item", "--- properties" or "-5 degrees" from being taken for an option."""
    return [_TEXT + word if re.match(r"---|-[^=]*\s", word) else word for word in arguments]


def _unmarked(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_unmarked, value))
    return value.removeprefix(_TEXT) if type(value) is str else value


def command(app: typer.Typer, name: str | None = None, *, example: str) -> Callable[[Command], Command]:
    """Register a function whose first parameter is a `Session`. It gains --vault, --agent and --json.

    Its docstring is its help. To fail, raise a `NightclerkError`, or `typer.Exit(1)` after showing a result.
    """

    def register(function: Command) -> Command:
        @wraps(function)
        def with_session(
            shared_vault: str | None, shared_agent: str | None, shared_json: bool, **own: Any
        ) -> None:
            with _traced(name or function.__name__):
                session = Session(_unmarked(shared_vault), _unmarked(shared_agent), shared_json)
                function(session, **{key: _unmarked(value) for key, value in own.items()})

        parameters = [*list(inspect.signature(function).parameters.values())[1:], *_SHARED]
        with_session.__signature__ = inspect.Signature(parameters)  # pyright: ignore[reportAttributeAccessIssue]
        with_session.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(name, epilog=f"Example: {example}")(with_session)
        return function

    return register


def _traced(name: str) -> AbstractContextManager[None]:
    """A server's work is many traces, not one; any other command is the root of its own."""
    if not telemetry.requested():
        return nullcontext()
    from ...workers.telemetry import command_span, turn_on

    turn_on()
    return nullcontext() if name in ("up", "worker", "mcp") else command_span(name)
