"""What the document benchmarks share: a new vault, the installed command, and the labelled papers."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.command import Command
from tests.support.data import DATA
from tests.support.servers import isolate


@contextmanager
def new_vault():
    """The command, and a scratch folder in which the vault is `vault`."""
    with tempfile.TemporaryDirectory(prefix="nc") as scratch:
        isolate(Path(scratch, "home"))
        command = Command(Path(scratch, "vault"), scratch)
        command("init", command.vault)
        yield command, Path(scratch)


def data(name):
    if not (folder := DATA / name).exists():
        print(f"Skipped: ../shared/data/{name} is not beside this checkout.")
        raise SystemExit(0)
    return folder


def labelled_papers():
    """Each paper's path, with its labelled figures."""
    labels = json.loads((data("papers") / "figures.json").read_text(encoding="utf-8"))
    return {data("papers") / name: figures for name, figures in sorted(labels.items())}


def ingest(command, paths):
    return command.json("ingest", *paths, status=None)["documents"]


def note_text(command, document):
    return Path(command.vault, document["note"]).read_text(encoding="utf-8")
