"""A night's steps without Temporal, for tests of what it decides and writes. It neither halves nor retries."""

from itertools import count

from nightclerk.activities.nightly import steps_for
from nightclerk.brain.models.llm import ModelError
from nightclerk.brain.night import finish, packet_steps, requests, steps
from nightclerk.brain.pages.cited import lines_of
from nightclerk.brain.routing import handing_in
from nightclerk.schemas.routing import Asking, Ending, Intake, NightOptions, PacketRef, Stop

_numbers = count()


def run_night(vault, plan=None, planner=None, after_planning=lambda: None):
    name = f"{vault.now():%Y%m%d-%H%M%S}-{next(_numbers):06}"
    options, failure = NightOptions(planner=planner), None
    if plan is not None:
        if held := handing_in.hold_for_check(vault, handed := handing_in.receive(vault, plan), None):
            return held
        options.plan = handing_in.store(vault, handed)
    steps.begin(vault, name, "workflow", "run")
    steps.catch_up_index(vault)
    steps.apply_answers(vault, name)
    found = steps.snapshot(vault, Intake(night=name, options=options))
    for ref in (PacketRef(night=name, packet=f"{number:05}") for number in range(found.packets)):
        try:
            if _round(vault, ref, found.planner, after_planning).to_repair and found.planner:
                _round(vault, ref.model_copy(update={"repair": True}), found.planner, after_planning)
        except (ModelError, _Stopped) as error:
            failure = None if isinstance(error, _Stopped) and error.outcome == "over_budget" else str(error)
            packet_steps.leave_the_rest(vault, Stop(ref=ref, reason=str(error), crashed=bool(failure)))
            break
    finish.project(vault, name)
    if options.plan:
        vault.store.discard(handing_in.path_of(options.plan))
    return finish.routed(vault, finish.report(vault, Ending(night=name, failure=failure, finished=True)))


class _Stopped(Exception):
    def __init__(self, asked):
        super().__init__(asked.reason)
        self.outcome = asked.outcome


def _round(vault, ref, planner, after_planning):
    def ask(about):
        if (asked := requests.ask(vault, Asking(ref=ref, about=about))).outcome != "answered":
            raise _Stopped(asked)

    if planner not in (None, "offline") and steps_for(vault, ref).prepare(vault, ref).captures:
        ask("plan")
    if planner != "offline" and steps_for(vault, ref).check(vault, ref).to_judge:
        ask("meaning")
    steps_for(vault, ref).settle(vault, ref)
    after_planning()
    return steps_for(vault, ref).file(vault, ref)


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
