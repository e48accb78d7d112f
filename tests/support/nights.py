"""A night's steps without Temporal, for tests of what it decides and writes."""

from itertools import count

from nightclerk.brain.night import finish, steps
from nightclerk.brain.pages.cited import lines_of
from nightclerk.brain.routing.planners.parse_plan import read_answer
from nightclerk.schemas.routing import Ending, NightOptions

_numbers = count()


def run_night(vault, plan=None, planner=None, after_planning=lambda: None):
    name = f"{vault.now():%Y%m%d-%H%M%S}-{next(_numbers):06}"
    options = NightOptions(
        planner=planner, plan=None if plan is None else steps.hand_in(vault, read_answer(plan))
    )
    steps.begin(vault, name, "workflow", "run")
    for number in range(steps.snapshot(vault, name, options).batches):
        steps.plan(vault, name, number)
        after_planning()
        steps.file(vault, name, number)
    finish.project(vault, name)
    return finish.routed(vault, finish.report(vault, Ending(night=name)))


def outcomes(routed):
    return {result.id: result.outcome for result in routed.captures}


def filed_lines(vault, path):
    return lines_of(path, vault.text(path))


def current(vault, path):
    return [line.fact.words for line in filed_lines(vault, path) if not line.fact.replaced_by]


def plan_of(*entries, notes=()):
    """Each entry is a capture's id followed by its changes. A note is a path, or a path and a type."""
    described = [(note, "knowledge") if isinstance(note, str) else note for note in notes]
    return {
        "notes": [{"path": path, "type": kind, "open_when": "You work on this."} for path, kind in described],
        "captures": [{"id": name, "changes": list(changes)} for name, *changes in entries],
    }
