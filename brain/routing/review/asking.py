"""The question that a doubtful capture becomes."""

from datetime import date

from ....schemas import plan
from ....schemas.capture import Capture
from ...base.ids import short_id
from ...markdown import stem, wikilink
from ...pages.cited import as_text
from ...pages.notes import domain_of
from ...text.tokens import clip
from ...vault.questions import Choice, Question, quoted
from ..inputs.planner_input import PlannerInput
from ..planners.offline.placing import GENERAL, choose_domain, project_domain

KIND = "filing"
FILE, APPLY, STREAM = "file", "apply", "stream"
"""A choice files the words in a domain or a note, applies the plan that it holds, or files nothing."""
_CLOSE_ENOUGH = 0.5


def filing_question(
    day: PlannerInput, capture: Capture, proposal: plan.Plan | None, reason: str, today: date, offline: bool
) -> tuple[Question, str | None]:
    """The question, and the domain of its first suggestion, which is what an unanswered one lapses to."""
    changes = proposal.captures[0].changes if proposal else ()
    proposed = [change for change in changes if not isinstance(change, plan.Ask | plan.Link | plan.Journal)]
    places = [path for change in changes if isinstance(change, plan.Ask) for path in change.options[:4]]
    domains = [domain_of(day.layout, getattr(change, "note", "")) for change in proposed]
    domains += [domain_of(day.layout, path) for path in places]
    domains += [choose_domain(day, capture).domain, project_domain(capture)]
    domains += [name for name, _ in day.around[capture.id].domains[:4]]
    ranked = list(dict.fromkeys(filter(None, domains)))[:4] or [GENERAL]

    choices = []
    if proposal and proposed and not offline:
        kept = tuple(change for change in changes if not isinstance(change, plan.Ask))
        agreed = proposal.model_copy(update={"captures": (plan.Entry(id=capture.id, changes=kept),)})
        label = "; ".join(_describe(change) for change in proposed[:4])
        choices.append(
            Choice(label[0].upper() + label[1:], APPLY, agreed.model_dump_json(exclude_defaults=True))
        )
    choices += [Choice(f"File it in {as_text(path.removesuffix('.md'))}", FILE, path) for path in places]
    choices += [Choice(f"File it under {as_text(name)}", FILE, name) for name in ranked]
    theirs = (
        n for n in day.around[capture.id].neighbours if not n.ours and day.layout.kind_of(n.path) == "note"
    )
    if (near := next(theirs, None)) and near.similarity >= _CLOSE_ENOUGH and near.path not in places:
        choices.append(Choice(f"Add it to your note {wikilink(near.path, stem(near.path))}", FILE, near.path))
    choices.append(Choice("Leave it in the stream only", STREAM))
    said = f"{day.citation(capture)} · {as_text(capture.agent)}"
    body = "\n\n".join([quoted(clip(capture.text, 400)), said, as_text(reason)])
    question = Question(
        id=short_id(KIND, capture.id),
        kind=KIND,
        title="Where does this belong?",
        body=f"{body}\nTick one box. Without an answer, the first is taken as provisional.",
        choices=tuple(choices),
        asked=today,
        captures=(capture.id,),
    )
    return question, ranked[0]


def _describe(change: plan.Action) -> str:
    words = f" “{as_text(clip(change.words, 40))}”" if isinstance(change, plan.Wording) else ""
    place = getattr(change, "note", "") or getattr(change, "page", "")
    verb = {"supersede": "replace a line with", "correct": "correct a line to", "set_state": "write"}.get(
        change.do
    )
    return f"{verb or change.do.replace('_', ' ')}{words}{f' in {as_text(stem(place))}' if place else ''}"
