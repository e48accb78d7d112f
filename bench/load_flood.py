"""Signals sent while no worker runs must be stored when one returns, or refused to the sender."""

import argparse
import asyncio
import os
import time
from collections import Counter

from temporalio.service import RPCError

from nightclerk.interfaces import CaptureClient
from nightclerk.schemas.errors import Unavailable

from .load_common import cluster, marks_in_inbox, worker

SENDERS = 16
STALLED_SECONDS = 120


async def flood(vault, way, signals, size):
    sender = await CaptureClient.connect(vault.id, agent="flood")
    accepted, refused, numbers = set(), Counter(), iter(range(signals))

    async def plainly(text):
        await sender.client.start_workflow(
            "Capture",
            id="flood",
            task_queue=f"vault-{vault.id}",
            start_signal="capture",
            start_signal_args=[text],
        )

    async def send():
        for number in numbers:
            try:
                await (sender.signal if way == "client" else plainly)(
                    f"mark-{number} " + "word " * (size // 5)
                )
                accepted.add(f"mark-{number}")
            except (RPCError, Unavailable) as error:
                refused[str(error)[:70]] += 1

    await asyncio.gather(*(send() for _ in range(SENDERS)))
    return accepted, refused


def measure(way, signals, size):
    with cluster() as (command, scratch, vault, _):
        accepted, refused = asyncio.run(flood(vault, way, signals, size))
        with worker(command, log := scratch / "worker.log", "--queue", "vault"):
            began = progressed = time.monotonic()
            stored = 0
            while stored < len(accepted) and time.monotonic() - progressed < STALLED_SECONDS:
                time.sleep(1)
                if stored < (stored := len(os.listdir(f"{command.vault}/Inbox"))):
                    progressed = time.monotonic()
            time.sleep(2)  # Time for a repeat to show, and for the log.
        marks = marks_in_inbox(command.vault)
        lost, repeated = len(accepted - set(marks)), len(marks) - len(set(marks))
        print(
            f"{way}, {signals:,} signals of {size:,} bytes: {len(accepted):,} accepted, {refused.total():,} refused, "
            f"{lost} lost, {repeated} repeated; stored in {progressed - began:.0f} s"
            + (", with the help of the history" if "from the history" in log.read_text() else ""),
            *(f"  {count:,}: {why}" for why, count in refused.items()),
            sep="\n",
            flush=True,
        )
        return lost + repeated


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--signals", type=int, default=12_000, help="Small ones. A hundredth as many are large."
    )
    parser.add_argument(
        "--way", choices=("client", "plain"), help="CaptureClient, or one workflow id. Default: both."
    )
    options = parser.parse_args()
    loads = ((options.signals // 100, 480_000), (options.signals, 300))
    ways = [options.way] if options.way else ["client", "plain"]
    raise SystemExit(any([measure(way, *load) for way in ways for load in loads]))  # noqa: C419 - run them all
