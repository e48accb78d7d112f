"""The built wheel, away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.data import ROOT

UV = shutil.which("uv") or str(ROOT / ".tools/bin/uv")
SOURCE = ("schemas", "brain", "activities", "workflows", "workers", "interfaces")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.timeout(600)
def test_the_demo_runs_twice_from_a_wheel(tmp_path):
    for name in SOURCE:
        shutil.copytree(ROOT / name, tmp_path / "source" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path / "source")
    run(UV, "build", "--wheel", "--out-dir", tmp_path / "dist", tmp_path / "source")
    run(UV, "venv", "--python", sys.executable, tmp_path / "venv")
    run(UV, "pip", "install", "--no-deps", "--python", tmp_path / "venv", *(tmp_path / "dist").glob("*.whl"))
    # The dependencies are borrowed. A folder named in a .pth file has its own .pth files ignored, so the
    # editable install of the checkout stays out of sight.
    [packages] = (tmp_path / "venv").glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    shipped = {path.relative_to(packages / "nightclerk") for path in (packages / "nightclerk").rglob("*")}
    written = {
        path.relative_to(tmp_path / "source")
        for name in SOURCE
        for path in (tmp_path / "source" / name).rglob("*")
    }
    assert written - shipped == set()
    where = run(
        tmp_path / "venv/bin/python", "-c", "import nightclerk.interfaces as found; print(found.__file__)"
    )
    assert Path(where.strip()).is_relative_to(packages)

    mine = {**os.environ, "NIGHTCLERK_VAULT": str(tmp_path / "my-real-vault")}
    for _ in range(2):
        shown = run(tmp_path / "venv/bin/nightclerk", "demo", "--vault", tmp_path / "demo", env=mine)
        report, brief, recall, idle, search, figure, ending = shown.split("───\n")[1:]
        assert "14 captures" in report
        assert "Never deploy on a Friday" in brief
        assert "- From now on always add a failing test" in brief
        assert "search lags by a minute" in recall
        assert idle.strip().startswith("Nothing.")
        assert search.index("120 requests") < search.index("40 requests")
        assert "Figure 1" in figure
        assert "nightclerk init" in ending
    assert not (tmp_path / "my-real-vault").exists()
