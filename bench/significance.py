"""How much of what matters the hooks keep, and how much of the rest they drop.

    python -m bench.significance [--mistakes]

Each model-labelled conversation goes through the real stop hook as a Claude Code transcript.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from nightclerk.brain.vault import Vault
from nightclerk.brain.vault.captures import inbox
from nightclerk.interfaces import Brain, hooks
from nightclerk.interfaces.hooks.clients import parse_call
from tests.support.servers import isolate

SETS = Path(__file__).with_name("transcripts")


class Item(NamedTuple):
    speaker: str
    matters: bool
    text: str


def conversations(name):
    for block in ("\n" + (SETS / f"{name}.txt").read_text(encoding="utf-8")).split("\n= ")[1:]:
        marked = (line.split(" ", 1) for line in block.strip().split("\n")[1:])
        yield [Item(mark[0], mark.endswith("+"), text.replace("\\n", "\n")) for mark, text in marked]


def transcript(items):
    messages = []
    for speaker, _, text in items:
        if messages and messages[-1][0] == speaker.upper():
            messages[-1][1] += (" " if speaker.islower() else "\n\n") + text
        else:
            messages.append([speaker, text])
    rows = (
        {
            "type": "assistant" if speaker == "A" else "user",
            "message": {
                "content": [
                    {"type": "tool_result", "content": text}
                    if speaker == "T"
                    else {"type": "text", "text": text}
                ]
            },
        }
        for speaker, text in messages
    )
    return "".join(json.dumps(row) + "\n" for row in rows)


def kept_shares(items, folder):
    """For each item, the share of its characters that the captures hold."""
    Brain(folder / "vault").init()
    (folder / "transcript.jsonl").write_text(transcript(items))
    payload = json.dumps({"transcript_path": str(folder / "transcript.jsonl"), "cwd": str(folder)})
    hooks.handle("stop", parse_call("claude-code", payload), str(folder / "vault"), None)
    captured = "\n".join(item.capture.text for item in inbox.waiting(Vault.open(str(folder / "vault"))))
    for item in items:
        pieces = item.text.removeprefix("- ").replace(". ", ".\n").split("\n")
        yield sum(len(piece) for piece in pieces if piece in captured) / sum(map(len, pieces))


def score(name, folder):
    return [
        pair
        for number, items in enumerate(conversations(name))
        for pair in zip(items, kept_shares(items, Path(folder, f"{name}-{number}")), strict=True)
    ]


def figures(scored):
    """The share of what matters that was kept, and of the rest that was dropped, with and without tool output."""

    def dropped(rest):
        return 1 - sum(len(item.text) * share for item, share in rest) / sum(
            len(item.text) for item, _ in rest
        )

    matters = [share > 0.5 for item, share in scored if item.matters]
    rest = [(item, share) for item, share in scored if not item.matters]
    return (
        sum(matters) / len(matters),
        dropped(rest),
        dropped([pair for pair in rest if pair[0].speaker != "T"]),
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder, "home"))
        for name in ("tuning", "held-out"):
            scored = score(name, folder)
            kept, dropped, prose = figures(scored)
            print(
                f"{name}: kept {kept:.1%} of {sum(item.matters for item, _ in scored)} items that matter; "
                f"dropped {dropped:.1%} of the rest by volume ({prose:.1%} without tool output)"
            )
            for item, share in scored if name == "tuning" and "--mistakes" in sys.argv else ():
                if (share > 0.5) != item.matters:
                    print(f"  {'missed' if item.matters else 'kept  '} {item.speaker} {item.text}")


if __name__ == "__main__":
    main()
