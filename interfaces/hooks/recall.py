"""Recall for the prompt hook, which loads only the standard library. The work is done by `up`, or by a child."""

import json
import sys
from contextlib import suppress
from typing import Any

from ...brain.vault import Vault
from ...schemas.errors import NightclerkError, Unavailable
from ...workers.client import up_address

_FEWEST_BYTES = 10  # "yes" and "go ahead" are not worth loading anything for.


def recall_text(
    vault: Vault,
    prompt: str,
    *,
    agent: str | None,
    project: str | None,
    conversation: str | None,
    seconds: float,
) -> str:
    """The block to add to the prompt. It is "" if nothing bears on that, or if `seconds` pass first."""
    if len(prompt.strip().encode("utf-8", "replace")) < _FEWEST_BYTES or not vault.reachable:
        return ""
    arguments = {"prompt": prompt, "project": project, "conversation": conversation}
    if up_address.addresses(vault):
        from ..up_socket import ask_up

        with suppress(OSError, ValueError):  # It is just stopping.
            try:
                return ask_up(vault, "recall", agent, arguments, seconds)["text"]
            except TimeoutError:
                return ""
    return _in_a_child({"vault": vault.location, "agent": agent, "arguments": arguments}, seconds)


def _in_a_child(request: dict[str, Any], seconds: float) -> str:
    """A child can be stopped on time even inside a native library. What it has indexed by then is kept."""
    import subprocess

    command = [sys.executable, "-P", "-m", __name__]
    try:
        child = subprocess.run(
            command, input=json.dumps(request).encode(), capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        return ""
    if child.returncode:
        last_line = child.stderr.decode("utf-8", "replace").strip().rpartition("\n")[2]
        raise Unavailable(last_line or f"Recall ended with status {child.returncode}.")
    return json.loads(child.stdout)


def _answer_the_parent() -> None:
    from ..brain import Brain

    request = json.load(sys.stdin)
    try:
        recalled = Brain(request["vault"], agent=request["agent"]).recall(**request["arguments"])
    except NightclerkError as error:
        sys.exit(str(error))
    print(json.dumps(recalled.text))


if __name__ == "__main__":
    _answer_the_parent()
