"""Run git in a folder, with nothing left running afterwards."""

import os
import signal
from contextlib import suppress

# An agent's own repository may be named in the environment, so only these of git's variables are passed on.
_PASSED_ON = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG", "GIT_EXEC_PATH")
# Upkeep would outlive a hook, and a monitor is a program that even a listing would start.
_QUIET = ("-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsmonitor=false")
# A partial clone fetches what it lacks, through a program that its own settings may name.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


class GitFailed(Exception):
    pass


def run_git(folder: str, *arguments: str, seconds: float = 30) -> str:
    """What git printed. Raises `GitFailed`, or `OSError` where there is no git."""
    import subprocess

    env = {
        name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name.startswith(_PASSED_ON)
    }
    with subprocess.Popen(
        ["git", "-C", folder, *_QUIET, *arguments],
        env={**env, "NIGHTCLERK_NO_HOOKS": "1", **_OFFLINE},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="surrogateescape",
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired as error:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)  # Git then removes its own lock files.
            raise GitFailed(f"git took over {seconds:.0f} seconds") from error
    if process.returncode:
        raise GitFailed((errors or output).strip().partition("\n")[0].rstrip(".") or "git refused")
    return output
