"""A hundred agents capture at once. None may be lost, and memory must stay flat."""

import argparse
import asyncio
import multiprocessing
import os
import resource
import statistics
import time

SAMPLES = 10
BATCH = 50


def text_of(agent, number):
    return f"mark-{agent}-{number} The service of agent {agent} answered {number} requests before the noon deploy."


def direct(location, agent, captures, everyone, results):
    """A process of its own, which captures one at a time."""
    from nightclerk.interfaces import Brain

    brain, sizes = Brain(location, agent=f"agent-{agent}"), []
    everyone.wait()
    for number in range(captures):
        brain.capture(text_of(agent, number))
        if (number + 1) % (captures // SAMPLES) == 0:
            with open("/proc/self/statm") as status:
                sizes.append(int(status.read().split()[1]) * resource.getpagesize() / 1e6)
    results.put(sizes)


async def remote(vault, agents, captures, resident):
    """Agents that reach only Temporal, in batches. Gives the worker's memory after each of the first one's."""
    from nightclerk.interfaces import CaptureClient
    from nightclerk.schemas.errors import Unavailable

    memory = []

    async def one(agent):
        sender = await CaptureClient.connect(vault.id, agent=f"agent-{agent}")
        for start in range(0, captures, BATCH):
            batch = [
                {"text": text_of(agent, number)} for number in range(start, min(start + BATCH, captures))
            ]
            for attempts_left in reversed(range(10)):
                try:
                    await sender.capture_many(batch)
                    break
                except Unavailable:
                    if not attempts_left:
                        raise
            memory.append(resident())

    await asyncio.gather(*map(one, agents))
    return memory


def main():
    import psutil

    from .load_common import cluster, marks_in_inbox, worker

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agents", type=int, default=100, help="One in ten reaches only Temporal.")
    parser.add_argument("--captures", type=int, default=1000, help="For each agent.")
    options = parser.parse_args()
    local, each = options.agents * 9 // 10, options.captures
    spawn = multiprocessing.get_context("spawn")
    everyone, results = spawn.Barrier(local + 1), spawn.Queue()
    with (
        cluster() as (command, scratch, vault, _),
        worker(command, scratch / "worker.log", "--queue", "vault") as home,
    ):
        for agent in range(local):
            spawn.Process(
                target=direct, args=(command.vault, agent, each, everyone, results), daemon=True
            ).start()
        everyone.wait(300)
        began, process = time.monotonic(), psutil.Process(home.pid)
        before = process.memory_info().rss / 1e6
        memory = asyncio.run(
            remote(vault, range(local, options.agents), each, lambda: process.memory_info().rss / 1e6)
        )
        sizes = [results.get(timeout=900) for _ in range(local)]
        seconds, after = time.monotonic() - began, process.memory_info().rss / 1e6
        marks = marks_in_inbox(command.vault)

    sent = {f"mark-{agent}-{number}" for agent in range(options.agents) for number in range(each)}
    lost, repeated = len(sent - set(marks)), len(marks) - len(set(marks))
    print(f"{options.agents} agents, {len(sent):,} captures in {seconds:.0f} s, on {os.cpu_count()} cores")
    print(f"Lost {lost}, repeated {repeated}")
    early, late = (statistics.median(size[at] for size in sizes) for at in (0, -1))
    worst = max(size[-1] / size[0] for size in sizes)
    print(
        f"An agent: {early:.1f} MB after a tenth, {late:.1f} MB at the end; the worst grew {worst:.3f} times"
    )
    print(
        f"The home worker, which also indexes them: {before:.0f} MB before, "
        f"{memory[len(memory) // 10]:.0f} MB early, {after:.0f} MB at the end"
    )
    raise SystemExit(bool(lost or repeated))


if __name__ == "__main__":
    main()
