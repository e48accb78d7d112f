"""Server programs: from a setting, then PATH, then a pinned conda-forge package that is fetched once."""

import asyncio
import os
import shutil
import sys
from pathlib import Path

from ...brain.base.locks import file_lock
from ...brain.base.machine import cache_root, private_folder
from ...schemas.errors import NotFound, Unavailable

_PACKAGES = {"temporal": ("temporalio-cli", "1.7.0"), "minio": ("minio-server", "2025.01.20.14.49.07")}


def find_program(name: str, setting: str | None = None) -> str | None:
    """Where the program is, without fetching it."""
    if setting:
        if found := shutil.which(os.path.expanduser(setting)):
            return found
        raise NotFound(
            f"The program {setting} does not exist or cannot be run. Correct the setting {name}.program."
        )
    fetched = _prefix(name) / "bin" / name
    return shutil.which(name) or (str(fetched) if (_prefix(name) / ".complete").exists() else None)


def ensure_program(name: str, setting: str | None = None) -> str:
    """Find the program, or fetch it. Blocks while fetching, so call it from a thread in async code."""
    if found := find_program(name, setting):
        return found
    prefix = _prefix(name)
    private_folder(str(prefix.parent))
    with file_lock(f"{prefix}.lock", f"downloading {name}", wait=1800):
        if not (prefix / ".complete").exists():
            print(
                f"First use: downloading the {name} program from conda-forge into {prefix}", file=sys.stderr
            )
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                asyncio.run(_install("==".join(_PACKAGES[name]), prefix))
            except Exception as error:  # py-rattler's errors share no narrower base.
                raise Unavailable(
                    f"Could not download the {name} program: {str(error).splitlines()[0].rstrip('.')}. "
                    f"Check the network, or install `{name}` on PATH."
                ) from error
            (prefix / ".complete").touch()
    return str(prefix / "bin" / name)


def _prefix(name: str) -> Path:
    return Path(cache_root(), "programs", "-".join(_PACKAGES[name]))


async def _install(spec: str, prefix: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    downloads = prefix / ".downloads"
    gateway = Gateway(cache_dir=downloads / "repodata")
    records = await solve(["conda-forge"], [spec], gateway=gateway, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, cache_dir=downloads / "packages", show_progress=True)
    shutil.rmtree(downloads, ignore_errors=True)
