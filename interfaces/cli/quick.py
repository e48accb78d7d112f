"""What the commands on the standard-library path share."""

import argparse
import os
import sys

from ...brain.text.encoding import decode
from ...schemas.errors import BadInput

VAULT_HELP = "The vault: a folder or s3://bucket/prefix. Default: NIGHTCLERK_VAULT."
AGENT_HELP = "Who is calling. Default: NIGHTCLERK_AGENT."
JSON_HELP = "Print only JSON."
MAX_INPUT_BYTES = 512 * 1024 * 1024


def quick_parser(command: str, description: str, example: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"nightclerk {command}",
        description=description,
        epilog=f"Example: {example}",
        allow_abbrev=False,
        # With a width, argparse does not import shutil to ask the terminal.
        formatter_class=lambda prog: argparse.HelpFormatter(prog, width=100),
    )
    parser.add_argument("--vault", help=VAULT_HELP)
    parser.add_argument("--agent", help=AGENT_HELP)
    parser.add_argument("--json", action="store_true", help=JSON_HELP)
    return parser


def read_file(name: str, most: int = MAX_INPUT_BYTES) -> str:
    """The text of a file, or of standard input for "-", in whatever encoding it was saved."""
    try:
        if name == "-":
            data = sys.stdin.buffer.read(most + 1)
        else:
            with open(os.path.expanduser(name), "rb") as file:
                data = file.read(most + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {name}: {error.strerror}. Check the path.") from error
    if len(data) > most:
        raise BadInput(
            f"The input is over {most >> 20} MB. Split it, or use `nightclerk ingest FILE` for a document."
        )
    return decode(data).text


def text_argument(value: str, most: int = MAX_INPUT_BYTES) -> str:
    """A TEXT argument: standard input for "-", else itself, whatever the locale."""
    return read_file(value, most) if value == "-" else decode(os.fsencode(value)).text
