"""`nightclerk capture`."""

import argparse
import json
import sys

from ...brain.text.secrets import MASK, mask_secrets
from ...brain.vault.captures.intake import MAX_CAPTURE_BYTES
from ...schemas.capture import Batch, Receipt
from ...schemas.errors import BadInput
from ..verbs.capture import CaptureVerbs
from .quick import quick_parser, read_file, text_argument

_FIELDS = {
    "run": "The run or conversation that this belongs to.",
    "project": "Default: the name of the enclosing git repository.",
    "at": "When it happened, such as 2026-03-04T09:30. Default: now.",
    "key": "Your own id for it. Other words under a key that is taken get the key and a suffix.",
    "type": "What it is, such as decision, knowledge, recipe, task, rule, goal or preference.",
    "basis": "observed or inferred.",
    "confidence": "From 0 to 1.",
    "source": "Where it came from: a URL, a file or a person. Words from a URL or a file become no rule or task.",
    "replaces": "The id or key of the capture that this one outdates.",
}


def parser() -> argparse.ArgumentParser:
    arguments = quick_parser(
        "capture",
        "Remember a fact. It is on disk and searchable when this returns, and the night files it.",
        'nightclerk capture "The billing API allows 40 requests a minute." --agent scout',
    )
    what = arguments.add_mutually_exclusive_group(required=True)
    what.add_argument(
        "text", nargs="?", metavar="TEXT", help="The words, up to 1 MB, or - for standard input."
    )
    what.add_argument(
        "--jsonl", metavar="FILE", help="One object a line, with text and any of these options; or -."
    )
    for name, description in _FIELDS.items():
        arguments.add_argument(f"--{name}", help=description)
    arguments.add_argument("--tag", action="append", default=[], help="Can be repeated.")
    arguments.add_argument(
        "--private", action="store_true", help="For the advisor that --agent names, and for nobody else."
    )
    return arguments


def run(arguments: list[str]) -> int:
    options = parser().parse_args(arguments)
    brain = CaptureVerbs(options.vault, agent=options.agent)
    fields = {name: getattr(options, name) for name in _FIELDS} | {
        "tags": options.tag,
        "private": options.private,
    }
    if options.jsonl is None:
        # Room for UTF-16, so that the limit itself is applied in one place.
        text = text_argument(options.text, 4 * MAX_CAPTURE_BYTES)
        batch = Batch([brain.capture(text, **fields)], [])
        if mask_secrets(text) != text:
            print(f"nightclerk: what looked like a key or a password was stored as {MASK}.", file=sys.stderr)
    elif not any(batch := brain.capture_jsonl(read_file(options.jsonl), **fields)):
        raise BadInput(f'{options.jsonl} has no lines. Write one object a line, such as {{"text": "…"}}.')
    for line, error in batch.rejected:
        print(f"nightclerk: line {line} was not captured: {error}", file=sys.stderr)
    if notice := next((receipt.notice for receipt in batch.captures if receipt.notice), None):
        print(f"nightclerk: {notice}", file=sys.stderr)
    print(_as_json(batch) if options.json else _as_text(batch.captures))
    return 1 if batch.rejected else 0


def _as_json(batch: Batch) -> str:
    captures = [
        {name: value for name, value in item._asdict().items() if value is not None}
        for item in batch.captures
    ]
    return json.dumps(
        {"captures": captures, "rejected": [item._asdict() for item in batch.rejected]}, ensure_ascii=False
    )


def _as_text(receipts: list[Receipt]) -> str:
    if len(receipts) == 1:
        only = receipts[0]
        return f"Already have {only.id}; nothing was added." if only.duplicate else f"Captured {only.id}"
    repeats = sum(receipt.duplicate for receipt in receipts)
    return f"Captured {len(receipts) - repeats}" + (f"; already had {repeats}." if repeats else ".")
