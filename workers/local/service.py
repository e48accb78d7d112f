"""Unit files that keep `up` running under systemd or launchd."""

import os
import plistlib
import shlex
import sys
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

import platformdirs

from ...brain.base.machine import cache_root, state_root
from ...brain.base.subprocesses import OWN_COMMAND
from ...brain.vault import Vault
from ...schemas.errors import Unavailable
from ...schemas.vault import Service

Manager = Literal["systemd", "launchd"]

_WAKE_EARLY = timedelta(minutes=1)
_STAY_AWAKE_SECONDS = 900


def default_manager() -> Manager:
    return "launchd" if sys.platform == "darwin" else "systemd"


def install(vault: Vault, manager: Manager, *, wake: bool = False) -> Service:
    """Writes the files, and says which commands start them. Waking a machine needs root, so we only prepare it."""
    files, commands = (_systemd if manager == "systemd" else _launchd)(vault, wake)
    for path, content in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            raise Unavailable(f"Cannot write {path}: {error.strerror}. Check that folder.") from error
    return Service(files=list(map(str, files)), commands=commands)


def remove(vault: Vault, manager: Manager) -> Service:
    files, _ = (_systemd if manager == "systemd" else _launchd)(vault, True)
    present = [path for path in files if path.exists()]
    for path in present:
        path.unlink()
    name = _name(vault)
    if manager == "launchd":
        commands = [f"launchctl bootout gui/{os.getuid()}/{name}"]
    else:
        commands = [f"systemctl --user disable --now {name}.service"]
        commands += [
            f"sudo systemctl disable --now {path.name}" for path in present if path.suffix == ".timer"
        ]
    return Service(files=list(map(str, present)), commands=commands if present else [])


def _systemd(vault: Vault, wake: bool) -> tuple[dict[Path, bytes], list[str]]:
    name, config = _name(vault), platformdirs.user_config_path()
    unit = [
        "[Unit]",
        f"Description=nightclerk for vault {vault.id}",
        "\n[Service]",
        "ExecStart=" + " ".join(_unit_word(word).replace("$", "$$") for word in _command(vault)),
        *(f"Environment={_unit_word(f'{key}={value}')}" for key, value in _environment().items()),
        "# Put ANTHROPIC_API_KEY, AWS_* or TEMPORAL_* in this file, readable only by you.",
        f"EnvironmentFile=-{str(config / 'nightclerk' / 'env').replace('%', '%%')}",
        "Restart=on-failure",
        "RestartSec=10",
        "KillMode=mixed",
        "\n[Install]",
        "WantedBy=default.target",
    ]
    files = {config / "systemd" / "user" / f"{name}.service": unit}
    commands = [
        "systemctl --user daemon-reload",
        f"systemctl --user enable --now {name}.service",
        "loginctl enable-linger",
    ]
    if wake:
        timer, holder = (Path(vault.state, f"{name}-wake.{kind}") for kind in ("timer", "service"))
        files[timer] = [
            "[Unit]\nDescription=Wake for nightclerk's night\n\n[Timer]",
            f"OnCalendar=*-*-* {_wake_time(vault):%H:%M} {vault.config.timezone}",
            "WakeSystem=true\n\n[Install]\nWantedBy=timers.target",
        ]
        files[holder] = [
            "[Unit]\nDescription=Stay awake for nightclerk's night\n\n[Service]",
            f"ExecStart=systemd-inhibit --what=sleep --who=nightclerk sleep {_STAY_AWAKE_SECONDS}",
        ]
        commands.append(f"sudo cp {shlex.join([str(timer), str(holder)])} /etc/systemd/system/")
        commands.append(f"sudo systemctl enable --now {timer.name}")
    return {path: "\n".join([*lines, ""]).encode() for path, lines in files.items()}, commands


def _launchd(vault: Vault, wake: bool) -> tuple[dict[Path, bytes], list[str]]:
    path = Path.home() / "Library" / "LaunchAgents" / f"{_name(vault)}.plist"
    agent = {
        "Label": _name(vault),
        "ProgramArguments": _command(vault),
        "EnvironmentVariables": _environment(),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "StandardOutPath": os.path.join(vault.state, "up.log"),
        "StandardErrorPath": os.path.join(vault.state, "up.log"),
    }
    commands = [f"launchctl bootstrap gui/{os.getuid()} {shlex.quote(str(path))}"]
    if wake:
        commands.append(f"sudo pmset repeat wakeorpoweron MTWRFSU {_wake_time(vault).astimezone():%H:%M:%S}")
    return {path: plistlib.dumps(agent)}, commands


def _name(vault: Vault) -> str:
    return f"nightclerk-{vault.id}"


def _command(vault: Vault) -> list[str]:
    return [*OWN_COMMAND, "up", "--vault", vault.location]


def _environment() -> dict[str, str]:
    """The service must be the same home as this shell. No secret is copied."""
    return {
        "NIGHTCLERK_STATE": state_root(),
        "NIGHTCLERK_CACHE": cache_root(),
        "PATH": os.environ.get("PATH", ""),
    }


def _wake_time(vault: Vault) -> datetime:
    hour, minute = map(int, vault.settings.schedule.night.split(":"))
    return vault.now().replace(hour=hour, minute=minute, second=0) - _WAKE_EARLY


def _unit_word(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("\n", "\\n") + '"'
