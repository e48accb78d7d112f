"""Other people's files, which are read from beside the checkout and never copied into it."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT.parent / "shared" / "data"


def shared(*parts):
    path = DATA.joinpath(*parts)
    if not path.exists():
        pytest.skip(f"../shared/data/{'/'.join(parts)} is not beside this checkout")
    return path


def real_vault(name, folder):
    """Unpack "foam-docs" or "kepano-obsidian" under `folder`, and return the vault's path."""
    with tarfile.open(shared("vaults", f"{name}.tar.gz")) as archive:
        archive.extractall(folder, filter="data")
    return Path(folder) / name


def awkward_vault(folder):
    """The vault's path, and what a tool should make of it."""
    path = Path(folder) / "awkward"
    made = subprocess.run(
        [sys.executable, shared("awkward-vault", "make.py"), path], capture_output=True, check=True
    )
    return path, json.loads(made.stdout)


def files_in(folder):
    """Every file's bytes by relative path, our own bookkeeping aside."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and ".nightclerk" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def locomo_turns(conversation=0):
    """Every turn of one conversation, as the fields of a capture."""
    sessions = json.loads(shared("locomo", "locomo-first5.json").read_bytes())[conversation]["conversation"]
    return [
        {"text": turn["text"], "agent": turn["speaker"], "run": name, "at": sessions[f"{name}_date_time"]}
        for name, turns in sessions.items()
        if isinstance(turns, list)
        for turn in turns
    ]
