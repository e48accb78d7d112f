"""The `nightclerk` command."""

import gc
import os
import sys
from importlib import import_module

from ...schemas.errors import NightclerkError

QUICK_COMMANDS = {
    "capture": ("nightclerk.interfaces.cli.capture", "Remember a fact, in milliseconds."),
    "context": ("nightclerk.interfaces.cli.context", "Print the brief that a run starts from."),
    "hook": ("nightclerk.interfaces.cli.hook", "What an agent's client calls at its start and stop."),
}
"""These run inside every agent turn, so they parse their own arguments, before typer and pydantic load.

Each module has `parser()` and `run(arguments) -> int`.
"""


def main() -> None:
    gc.set_threshold(50_000)  # Start-up makes many objects and no garbage.
    status = run(sys.argv[1:])
    gc.freeze()  # Nor is there any point in collecting at exit.
    sys.exit(status)


def run(arguments: list[str]) -> int:
    for pipe in (sys.stdout, sys.stderr):
        if reconfigure := getattr(pipe, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="replace")
    arguments = _command_first(arguments)
    try:
        if arguments and arguments[0] in QUICK_COMMANDS:
            status = import_module(QUICK_COMMANDS[arguments[0]][0]).run(arguments[1:])
        else:
            status = import_module("nightclerk.interfaces.cli.app").run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if os.environ.get("NIGHTCLERK_DEBUG"):
            raise
        return fail(error, as_json="--json" in arguments)
    return status


def _command_first(arguments: list[str]) -> list[str]:
    """`--vault`, `--agent` and `--json` are welcome before the command as well as after it."""
    count = 0
    while count < len(arguments) and arguments[count].partition("=")[0] in ("--vault", "--agent", "--json"):
        count += 2 if arguments[count] in ("--vault", "--agent") else 1
    shared, rest = arguments[:count], arguments[count:]
    end = rest.index("--") if "--" in rest else len(rest)
    return [*rest[:end], *shared, *rest[end:]] if rest else []


def fail(error: Exception, *, as_json: bool) -> int:
    message = str(error)
    if not isinstance(error, NightclerkError):
        message = (
            f"Unexpected {type(error).__name__}: {error}. Run it again with NIGHTCLERK_DEBUG=1 to see where."
        )
    print(f"nightclerk: {message}", file=sys.stderr)
    if as_json:
        import json

        print(json.dumps({"error": message}, ensure_ascii=False))
    return 1
