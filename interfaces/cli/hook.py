"""`nightclerk hook`. It always exits 0: to a client, 2 means "keep the agent going", and 1 interrupts the person."""

import argparse
import os
import signal
import sys
from typing import NoReturn

from ...schemas.errors import BadInput
from .. import hooks
from ..hooks.clients import CLIENTS, parse_call
from .quick import quick_parser, read_file


def parser() -> argparse.ArgumentParser:
    arguments = quick_parser(
        "hook",
        "What an agent's client calls, with its JSON on standard input. `nightclerk connect` sets it up.",
        "nightclerk hook stop --client claude-code",
    )
    arguments.add_argument(
        "event",
        choices=hooks.EVENTS,
        help="start prints the brief, prompt what bears on a prompt; stop and end capture what is new.",
    )
    arguments.add_argument("--client", choices=CLIENTS, default=CLIENTS[0], help=f"Default: {CLIENTS[0]}.")
    return arguments


def run(arguments: list[str]) -> int:
    if os.environ.get("NIGHTCLERK_NO_HOOKS", "") not in ("", "0"):
        return 0
    options = argparse.Namespace(event="stop", client=CLIENTS[0], vault=None)
    try:
        strict = parser()
        strict.error = _refuse
        strict.parse_known_args(arguments, options)  # A flag from a later version must not stop captures.
        if options.event == "prompt":  # The person is waiting, even for a store that hangs.
            signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
            signal.alarm(hooks.PROMPT_SECONDS)
        reply = _answer(options)
    except Exception as error:
        reply = hooks.fail(options.event, options.client, options.vault, error)
    signal.alarm(0)
    if reply:
        print(reply)
    return 0


def _answer(options: argparse.Namespace) -> str:
    try:
        call = parse_call(options.client, "" if sys.stdin is None or sys.stdin.isatty() else read_file("-"))
    except BadInput:
        if options.event != "start":
            raise
        call = parse_call(options.client, "")  # The brief does not depend on it.
    if call.consent:
        print(call.consent)
    agent = options.agent or os.environ.get("NIGHTCLERK_AGENT")
    return hooks.handle(options.event, call, options.vault, agent)


def _refuse(message: str) -> NoReturn:
    raise BadInput(f"Its command is wrong ({message}). Run `nightclerk connect` again.")
