"""`nightclerk context`."""

import argparse
import json

from ...schemas.context import DEFAULT_BUDGET, MAX_BUDGET
from ..verbs.agents import AgentVerbs
from .quick import quick_parser


def parser() -> argparse.ArgumentParser:
    arguments = quick_parser(
        "context",
        "Print the brief that a run starts from: warnings, role, profile, goals, rules, where the last "
        "conversations ended, open work, the latest captures and the notes that matter most.",
        "nightclerk context --agent scout --budget 4000",
    )
    arguments.add_argument(
        "--budget",
        type=int,
        default=DEFAULT_BUDGET,
        metavar="TOKENS",
        help=f"Default: {DEFAULT_BUDGET}. At most {MAX_BUDGET}.",
    )
    arguments.add_argument(
        "--project",
        help="The project to brief on, or '' for all. Default: that of the enclosing git repository.",
    )
    return arguments


def run(arguments: list[str]) -> int:
    options = parser().parse_args(arguments)
    brain = AgentVerbs(options.vault, agent=options.agent)
    brief = brain.context(budget=options.budget, project=options.project)
    print(json.dumps(brief._asdict(), ensure_ascii=False) if options.json else brief.text)
    return 0
