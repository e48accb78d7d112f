"""nightclerk in one warm process, so that a night costs no start-up. It is asked in JSON lines."""

import json
import os
import subprocess
import sys
import threading

from tests.support.data import ROOT


class Product:
    def __init__(self, folder, env):
        self._folder, self._env, self._process = folder, env, None

    def ask(self, machine, vault, verb, *, kill_after=None, **arguments):
        """The answer has `error` if the work was refused, and is None if the process was killed."""
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__],
                env=os.environ | self._env,
                cwd=ROOT,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            self._process.stdout.readline()
        request = [str(self._folder / machine), str(vault), verb, arguments]
        print(json.dumps(request), file=self._process.stdin, flush=True)
        killer = threading.Timer(kill_after or 600, self._process.kill)
        killer.start()
        answer = self._process.stdout.readline()
        killer.cancel()
        killer.join()
        if not answer.endswith("\n") or (kill_after and self._has_died()):
            self.stop()
        return json.loads(answer) if answer.endswith("\n") else None

    def _has_died(self):
        try:
            return self._process.wait(0.05) is not None
        except subprocess.TimeoutExpired:
            return False

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.communicate()
        self._process = None


def _serve():
    import traceback

    from nightclerk.brain.admin.verification import verify
    from nightclerk.brain.vault import Vault
    from nightclerk.interfaces import Brain
    from nightclerk.schemas.errors import NightclerkError
    from tests.support.nights import run_night

    def night(location):
        if failure := run_night(Vault.open(location), planner="offline").failure:
            raise NightclerkError(failure)

    verbs = {
        "init": lambda location: Brain(location).init() and None,
        "capture": lambda location, **fields: Brain(location).capture(**fields).path,
        "night": night,
        "verify": lambda location: [c.detail for c in verify(Vault.open(location)) if c.status == "problem"],
    }
    os.chdir(os.environ["HOME"])
    print(flush=True)
    for line in sys.stdin:
        os.environ["NIGHTCLERK_STATE"], location, verb, arguments = json.loads(line)
        try:
            answer = {"value": verbs[verb](location, **arguments)}
        except NightclerkError as error:
            answer = {"error": str(error)}
        except Exception:
            answer = {"error": traceback.format_exc()[-1500:]}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    _serve()
