"""What `up` costs while nothing happens, beside Temporal's own share of it."""

import time
from pathlib import Path

from tests.support.command import running_up

from .documents_common import new_vault
from .load_common import cpu_seconds, family

SETTLE_SECONDS = 30
WATCH_SECONDS = 190  # Long enough to hold one round of reconciling.

if __name__ == "__main__":
    with new_vault() as (command, _):
        for number in range(200):
            Path(command.vault, f"Notes/Note {number}.md").write_text(
                f"Service {number} deploys on Mondays.\n"
            )
        command("index")
        with running_up(command) as (up, _):
            time.sleep(SETTLE_SECONDS)
            parts = {}
            for process in family(up.pid):
                words = process.cmdline()
                name = "Temporal" if "start-dev" in words else "worker" if "worker" in words else "up"
                parts.setdefault(name, []).append(process)
            before = {name: cpu_seconds(processes) for name, processes in parts.items()}
            time.sleep(WATCH_SECONDS)
            shares = {name: (cpu_seconds(parts[name]) - before[name]) / WATCH_SECONDS for name in parts}
            for name, processes in parts.items():
                memory = sum(process.memory_info().rss for process in processes) / 1e6
                print(f"{name:<9} {shares[name]:.2%} of a core, {memory:.0f} MB")
            print(f"In all    {sum(shares.values()):.2%} of a core; the target is under 5%")
