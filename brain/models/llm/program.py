"""A program as the model: it reads the prompt, and prints the answer."""

import os
import shutil
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...base.progress import beat
from ...base.subprocesses import Child
from ...text.secrets import mask_secrets
from ...text.tokens import estimate_tokens
from .clients import CLIENTS, Call, Client, Launch, Printed
from .errors import ModelUnavailable, TooLarge
from .json_text import as_one_text
from .request import Request, Response

_LARGEST_OUTPUT = 20 * 1024 * 1024
# The prompt's file is deleted once it is open, so a worker that is killed leaves no copy of it.
_REDIRECTED = """files=$1; cd "$2" || exit; shift 2
exec <"$files/prompt"; rm "$files/prompt"
"$@" >"$files/answer"; echo $? >"$files/status"
"""


@dataclass(frozen=True)
class Program:
    """A command as the backend. Claude Code, Codex and Gemini CLI are confined; any other runs as given."""

    command: Sequence[str]
    seconds: float
    private_folder: str
    """Not the system's temporary folder: a client reads settings from the folders above its own."""

    @property
    def name(self) -> str:
        return os.path.basename(self.command[0])

    @property
    def sees_images(self) -> bool:
        return bool(self._client and self._client.sees_images)

    @property
    def _client(self) -> Client | None:
        return next((client for client in CLIENTS.values() if client.program == self.name), None)

    @property
    def _path(self) -> str:
        found = shutil.which(os.path.expanduser(self.command[0]))
        return os.path.abspath(found) if found else ""

    def lacks(self) -> str | None:
        if not self._path:
            return (
                f"The model's program {self.command[0]} was not found. "
                "Put it on the PATH where the workers run, or choose the planner `command` and give its whole path."
            )
        return None

    def send(self, request: Request) -> Response:
        # Agents send the file that an @ names, even with no tools. In JSON this is the same character.
        prompt = as_one_text(request.answer, request.system, request.content).replace("@", r"\u0040")
        client, given, deadline = self._client, list(self.command[1:]), time.monotonic() + self.seconds
        (folder := Path(self.private_folder, "nightclerk-model") if client else Path.cwd()).mkdir(
            exist_ok=True
        )
        with tempfile.TemporaryDirectory(
            "", "model-", self.private_folder, ignore_cleanup_errors=True
        ) as made:
            run = partial(
                self._run, folder=folder, files=Path(made), deadline=deadline, tokens=request.tokens
            )
            call = Call(
                given, prompt, request.image, folder, Path(made), lambda other: run(Launch(other, ""))[1]
            )
            status, output, complaint = run(client.launch(call) if client else Launch(given, prompt))
        printed = client.read(output) if client else Printed(output)
        if status != "0" or printed.error:
            said = mask_secrets(printed.error or complaint)[-300:]
            raise ModelUnavailable(
                f"{self.name} failed (exit status {status}). Run it by hand to see why. {said}",
                printed.input_tokens + printed.output_tokens,
            )
        return Response(
            printed.text,
            printed.input_tokens or request.tokens,
            printed.output_tokens or estimate_tokens(printed.text),
        )

    def _run(
        self, launch: Launch, folder: Path, files: Path, deadline: float, tokens: int
    ) -> tuple[str, str, str]:
        """Its exit status, output and last complaint. Whatever it starts ends with it."""
        (files / "prompt").write_text(launch.input, "utf-8", "replace")
        (output := files / "answer").write_bytes(b"")
        (files / "status").unlink(missing_ok=True)
        wrapped = ["/bin/sh", "-c", _REDIRECTED, "sh", str(files), str(folder), self._path, *launch.arguments]
        child = Child(wrapped, files / "log", {**launch.environment, "NIGHTCLERK_NO_HOOKS": "1"})
        try:
            while child.running:
                if output.stat().st_size > _LARGEST_OUTPUT:
                    raise TooLarge(f"{self.name} printed more than 20 MB.")
                if time.monotonic() > deadline:
                    raise ModelUnavailable(
                        f"{self.name} gave no answer in {self.seconds:g} seconds. "
                        "If it needs longer, raise routing.command_timeout_seconds.",
                        tokens,
                    )
                beat()
                time.sleep(0.05)
        finally:
            child.stop(grace=0)
            for path in launch.leaves():
                path.unlink(missing_ok=True)
        status = (files / "status").read_text().strip() if (files / "status").exists() else "none"
        return status, output.read_text("utf-8", "replace"), child.last_words()
