"""What each web page costs `up`, in a vault of 10,000 notes and in one of 100,000. Search is by keyword."""

import argparse
import json
import os
import statistics
from pathlib import Path
from random import Random

import psutil

from tests.interfaces.web.serving import Site
from tests.support.command import running_up

from .documents_common import new_vault
from .scale_notes import fact, notes

VISITS = 5
ROUTES = ("/", "/review", "/browse", "/folder/Notes/Domain 1", "/sources", "/figures", "/agenda", "/timeline")
ROUTES += ("/brief", "/health", "/capture", "/history", "/search?q=service+requests", "/names?q=ba")


def page_costs(count):
    """The median CPU seconds of each route, after one visit that is not counted."""
    with new_vault() as (command, _):
        os.environ["NIGHTCLERK_SEARCH__EMBEDDER"] = "none"
        for name, text in notes(count):
            (path := Path(command.vault, name)).parent.mkdir(exist_ok=True)
            path.write_text(text)
        command("index")
        random = Random(1)
        said = (json.dumps({"text": fact(random), "key": f"fact-{number}"}) for number in range(20))
        command("capture", "--jsonl", "-", input="\n".join(said))
        with running_up(command) as (up, addresses):
            command("route")
            site, process = Site(addresses["web"]), psutil.Process(up.pid)

            def visit(route):
                before = sum(process.cpu_times()[:2])
                site.page(route)
                return sum(process.cpu_times()[:2]) - before

            routes = {route: route for route in ROUTES} | {"a note": f"/note/{name}", "Mend": "/mend/fact-0"}
            return {
                label: statistics.median([visit(route) for _ in range(1 + VISITS)][1:])
                for label, route in routes.items()
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=100_000, help="In the larger vault.")
    largest = parser.parse_args().notes
    small, large = page_costs(largest // 10), page_costs(largest)
    for label in small:
        print(f"{label}: CPU {small[label]:.2f} s and {large[label]:.2f} s")


if __name__ == "__main__":
    main()
