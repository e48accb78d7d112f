"""One run of ordinary life: days of captures and faults, a night after each, and the check."""

import time
from collections import Counter
from random import Random

from tests.support.servers import isolate

from . import checker
from .guards import source_without
from .life import FAULTS, Household
from .product import Product

_FAULTS_A_DAY = (1, 30)
_BACKUP_CHANCE = 0.05


def run_days(options, folder):
    isolate(folder / "user")
    env = {"NIGHTCLERK_SEARCH__EMBEDDER": "none"}
    env |= {"PYTHONPATH": source_without(options.without, folder / "source")} if options.without else {}
    product, record, began = Product(folder, env), checker.Record(), time.monotonic()
    try:
        product.ask("home", folder / "vault", "init")
        house = Household(folder, folder / "vault", product, record, Random(options.seed))
        done, nights, problems = _live(house, options)
        problems += product.ask("home", house.vault, "verify")["value"]
    finally:
        product.stop()
    (folder / "faults.txt").write_text("\n".join(done))
    return {
        "seed": options.seed,
        "store": "folder",
        "seconds": round(time.monotonic() - began),
        "faults": dict(Counter(name for name in done if name in FAULTS).most_common()),
        "nights": nights,
        "captures": dict(Counter(sent.way for sent in record.captures if sent.acknowledged)),
        "hand_edits": len(record.hand_edits),
        "needed_a_restart": False,
        "problems": problems,
    }


def _live(house, options):
    """The check comes after every night, since a later rollback could hide what it would find."""
    random, done, nights = house.random, [], 0
    wanted = [name for name in FAULTS if options.only in name]
    house.back_up()
    while True:
        for _ in range(2):
            house.capture()
        house.type_note("Idea")
        for _ in range(random.randint(*_FAULTS_A_DAY)):
            if random.random() < _BACKUP_CHANCE:
                house.back_up()
            untried = [name for name in wanted if name not in done]
            name = random.choices(wanted, [FAULTS[name][1] for name in wanted])[0]
            name = random.choice(untried) if untried and nights else name
            if FAULTS[name][0](house):
                done.append(name)
        latest = house.capture(machine="laptop")
        for _ in range(3):  # What is found only during a night, or after it, is filed by the next.
            house.night()
            done.append(f"(night {(nights := nights + 1)})")
            house.send(
                latest
            )  # The laptop runs no night, so a capture is when it looks for what it has lost.
            if not house.names("Inbox/*"):
                break
        problems = checker.check(house.record, checker.read_vault(str(house.vault)))
        if problems or (len(done) - nights >= options.faults and set(wanted) <= set(done)):
            return done, nights, problems
