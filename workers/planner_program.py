"""Run the program of the command planner."""

import os
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from ..brain.base.progress import beat
from ..brain.models.llm.errors import KeyRejected, ModelUnavailable
from ..brain.text.secrets import mask_secrets
from .local.subprocesses import Child

_LARGEST_OUTPUT = 20 * 1024 * 1024
_REDIRECTED = 'folder=$1; shift; "$@" <"$folder/brief" >"$folder/plan"; echo $? >"$folder/status"'


def run_program(command: Sequence[str], brief: str, seconds: float) -> str:
    """The program's own hooks capture nothing, and whatever it starts ends with it."""
    name = os.path.expanduser(command[0])
    if shutil.which(name) is None:
        raise KeyRejected(f"The planner's program {name} was not found. Check routing.command.")
    with tempfile.TemporaryDirectory(prefix="nightclerk-", ignore_cleanup_errors=True) as made:
        folder, deadline = Path(made), time.monotonic() + seconds
        (folder / "brief").write_text(brief, "utf-8")
        (output := folder / "plan").touch()
        wrapped = ["/bin/sh", "-c", _REDIRECTED, "sh", made, name, *command[1:]]
        child = Child(wrapped, folder / "log", {"NIGHTCLERK_NO_HOOKS": "1"})
        try:
            while child.running and output.stat().st_size <= _LARGEST_OUTPUT:
                if time.monotonic() > deadline:
                    raise ModelUnavailable(
                        f"{name} gave no plan in {seconds:g} seconds. Raise routing.command_timeout_seconds."
                    )
                beat()
                time.sleep(0.1)
        finally:
            child.stop(grace=0)
        status = (folder / "status").read_text().strip() if (folder / "status").exists() else "none"
        if status != "0":
            said = mask_secrets(child.last_words())[-200:]
            raise ModelUnavailable(
                f"{name} failed (exit status {status}). Run it by hand to see why. {said}".strip()
            )
        return output.read_text("utf-8", "replace")
