"""The copies in this machine's state folder, for every path that the vault has had."""

import shutil
from pathlib import Path

from ..vault import Vault
from ..vault.vault import local_store
from .scrubbing import Scrubber


def clear_machine(vault: Vault, scrubber: Scrubber) -> None:
    """Remove the words from logs, pictures and indexes.

    The vault's own index is purged by its caller. One of an earlier path, or of a second copy, is only a cache.
    """
    for folder in (folder for folder in Path(vault.identity).iterdir() if folder.is_dir()):
        for name in ("pictures",) if folder == Path(vault.state) else ("pictures", "index"):
            shutil.rmtree(folder / name, ignore_errors=True)
        for log in (*folder.glob("*.log"), *folder.glob("*.old")):
            if scrubber.holds_trace(data := log.read_bytes()):
                log.write_bytes(
                    b"".join(line for line in data.splitlines(True) if not scrubber.holds_trace(line))
                )
    problems = local_store(vault.location, "problems")
    for entry in list(problems.walk(hidden=True)):
        if scrubber.holds_trace(problems.read(entry.path) or b""):
            problems.discard(entry.path)
