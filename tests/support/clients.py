"""The makers' own agent clients, run against a scripted model in a network that has only loopback."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from nightclerk.brain.base.locks import file_lock
from nightclerk.brain.base.machine import cache_root, private_folder
from tests.support import scripted_model

PACKAGES = {
    "claude-code": ("@anthropic-ai/claude-code", "2.1.358", "claude"),
    "codex": ("@openai/codex", "0.177.3", "codex"),
    "gemini": ("@google/gemini-cli", "0.72.0", "gemini"),
}
_URL = f"http://127.0.0.1:{scripted_model.PORT}"
_ENVIRONMENT = {
    "ANTHROPIC_API_KEY": "made-up",
    "ANTHROPIC_BASE_URL": _URL,
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "SCRIPTED_API_KEY": "made-up",
    "GEMINI_API_KEY": "made-up",
    "GEMINI_MODEL": "gemini-2.5-flash",
    "GOOGLE_GEMINI_BASE_URL": _URL,
    "AWS_EC2_METADATA_DISABLED": "true",
    "LANG": "C.UTF-8",
}
_CODEX_SETTINGS = f"""model_provider = "scripted"

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{_URL}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
"""
_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
}
_NPM_ENV = dict(os.environ)  # From before the tests change HOME, where npm's settings are.
OWN_NETWORK = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]


class Run(NamedTuple):
    stdout: str
    stderr: str
    requests: list[dict]
    """What the model was sent."""

    @property
    def sent(self):
        """The last request, as text to look in."""
        return json.dumps(self.requests[-1], ensure_ascii=False)


@cache
def installed(client):
    """The folder that holds the client's command. Its package is fetched once, into the cache."""
    tools = all(map(shutil.which, ("npm", "unshare", "ip")))
    if not tools or subprocess.run([*OWN_NETWORK, "true"], capture_output=True).returncode:
        if os.environ.get("REQUIRE_REAL_CLIENTS"):
            pytest.fail("The real clients need npm, unshare, ip and leave to make a network namespace.")
        pytest.skip("the real clients need npm, unshare, ip and leave to make a network namespace")
    package, version, _ = PACKAGES[client]
    folder = Path(private_folder(os.path.join(cache_root(), "clients", f"{client}-{version}")))
    with file_lock(f"{folder}.lock", "installing a client", wait=600):
        if not (folder / "ready").exists():
            options = ["--prefix", folder, "--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts"]
            subprocess.run(["npm", "install", *options, f"{package}@{version}"], check=True, env=_NPM_ENV)
            if client == "claude-code":  # Its script only links the platform's binary into place.
                subprocess.run(["node", "install.cjs"], cwd=folder / "node_modules" / package, check=True)
            (folder / "ready").touch()
    return folder / "node_modules/.bin"


class RealClient:
    """`RealClient("claude-code", cwd).run(["claude", "-p", "Hello"], ["Hi."])`, with the test's own HOME."""

    def __init__(self, name, cwd):
        self.name, self.cwd, self.programs = name, cwd, installed(name)
        home = Path.home()
        if name == "codex":
            _write(home / ".codex/config.toml", _CODEX_SETTINGS)
        elif name == "gemini":
            _write(home / ".gemini/settings.json", json.dumps(_GEMINI_SETTINGS))
            _write(home / ".gemini/trustedFolders.json", json.dumps({str(cwd): "TRUST_FOLDER"}))

    def run(self, command, script, *, input="", env=None):
        """Run any command that starts the client. `script` is the model's answers; the last one repeats."""
        ours = {name: value for name, value in os.environ.items() if name.startswith("NIGHTCLERK_")}
        path = os.pathsep.join([str(self.programs), os.path.dirname(sys.executable), os.environ["PATH"]])
        inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, "-P"]
        with tempfile.TemporaryDirectory() as folder:
            _write(Path(folder, "script.json"), json.dumps(script))
            _write(log := Path(folder, "requests.jsonl"), "")
            done = subprocess.run(
                [
                    *OWN_NETWORK,
                    *inside,
                    scripted_model.__file__,
                    folder,
                    "timeout",
                    "240",
                    *map(str, command),
                ],
                input=input,
                capture_output=True,
                encoding="utf-8",
                cwd=self.cwd,
                env={**_ENVIRONMENT, **ours, "HOME": str(Path.home()), "PATH": path, **(env or {})},
            )
            assert done.returncode == 0, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
            return Run(done.stdout, done.stderr, [json.loads(line) for line in log.read_text().splitlines()])


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
