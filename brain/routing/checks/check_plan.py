"""Try a plan's changes one by one, and refuse those that code can tell are unsound."""

from collections.abc import Collection, Iterator, Sequence

from ....schemas import plan
from ...base.progress import beat
from ...markdown import link_key, stem
from ...pages.editor import Refusal
from ...pages.notes import as_open_when, domain_of
from ..filing.apply import ChangeApplier, Faults
from ..inputs.planner_input import PlannerInput
from ..inputs.subjects import REMARKS
from ..records import Proposal, Proposed, Refused
from .evidence import Evidence, gather, is_talk, project_of

_MOST_CHANGES = 60
_MOST_REWRITES = 12
_REWRITES = (plan.Correct, plan.Supersede, plan.Withdraw, plan.CloseTask, plan.SetState)
LAST_VERBS = (plan.Rewrite, plan.Drop, plan.Move, plan.Link, plan.Rename)
"""In this order, after the rest: moving a line or renaming its note gives it another handle."""


def check(day: PlannerInput, proposal: Proposal, applier: ChangeApplier) -> Proposal:
    """The plan with all that code can refuse moved to `refused`. The applier's editor is written in."""
    kept, refused = list[Proposed](), list(proposal.refused)
    items = [
        item.model_copy(update={"change": with_links(day, item.change)})
        for item in _in_order(proposal.changes)
    ]
    notes, faults = _check_notes(day, proposal.notes, items, applier, refused)
    applier.new_notes, made = {note.path: note for note in notes}, dict[str, list[plan.Action]]()
    for item in items:
        beat()
        reasons = [*_out_of_scope(day, item, applier), *_over_limits(item, made, applier)]
        titles = [faults[path] for path in notes_named([item.change]) if path in faults]
        before = applier.editor.written
        applier.editor.written = dict(before)
        try:
            applier.file([item.change])
        except Faults as error:
            reasons += error.reasons
        if reasons or titles:
            applier.editor.written = before
            refused.append(refusal_of(item, reasons, titles))
        else:
            kept.append(item.model_copy(update={"replaces": [line.fact.words for line in applier.named]}))
    return proposal.model_copy(update={"notes": notes, "changes": kept, "refused": refused})


def refusal_of(item: Proposed, reasons: Sequence[str], others: Sequence[str] = ()) -> Refused:
    """The record of a refused change. `reasons` name its fields, and `others` fields of the plan."""
    return Refused(
        reasons=[*(f"{item.field}.{reason}" for reason in reasons), *others],
        captures=item.captures,
        given=item.change.model_dump_json(exclude_defaults=True),
    )


def with_links(day: PlannerInput, change: plan.Action) -> plan.Action:
    """The change with links to the person's notes that it names. A line of state has no room for them."""
    if not isinstance(change, plan.Add | plan.Supersede | plan.Correct | plan.Remember | plan.OpenTask):
        return change
    cited = {source.id for source in change.sources}
    own = [capture for capture in day.captures if capture.id in cited and not is_talk(capture)]
    path = getattr(change, "note", "")
    is_wanted = own and day.layout.kind_of(path) in ("note", "memory")
    about = day.subjects.to_link(change.words, exactly=bool(own[0].project)) if is_wanted else ()
    return change.model_copy(update={"about": tuple(subject for subject in about if subject != path)})


def notes_named(changes: Collection[plan.Action]) -> list[str]:
    """The pages that the changes write into."""
    unwritten = (plan.Link, plan.Ask)
    named = (getattr(c, key, None) for c in changes if not isinstance(c, unwritten) for key in ("note", "to"))
    return [path for path in named if path]


def _in_order(items: Sequence[Proposed]) -> list[Proposed]:
    """A plan may call a note by the name that it is about to give it."""
    old = {item.change.to: item.change.note for item in items if isinstance(item.change, plan.Rename)}

    def by_old_name(item: Proposed) -> Proposed:
        keys = ("note",) if isinstance(item.change, plan.Rename) else ("note", "to")
        update = {key: old[path] for key in keys if (path := getattr(item.change, key, None)) in old}
        return item.model_copy(update={"change": item.change.model_copy(update=update)})

    def rank(item: Proposed) -> int:
        return LAST_VERBS.index(type(item.change)) if isinstance(item.change, LAST_VERBS) else -1

    return sorted(map(by_old_name, items), key=rank)


def _out_of_scope(day: PlannerInput, item: Proposed, applier: ChangeApplier) -> Iterator[str]:
    own = [capture for capture in day.captures if capture.id in item.captures]
    if item.captures and not own and all(map(applier.look_up, item.captures)):
        yield "sources: None is in this packet. They have been filed, or wait for another."
    if item.in_entry:
        return
    projects = {(project_of(capture) or "").casefold() for capture in own or day.captures}
    for key in ("note", "to"):
        path = getattr(item.change, key, "")
        card = day.known_as(path) if path and projects - {""} else None
        if (
            card
            and (theirs := applier.editor.value(card.path, "project"))
            and theirs.casefold() not in projects
        ):
            yield f"{key}: {path} belongs to another project."


def _over_limits(item: Proposed, made: dict[str, list[plan.Action]], applier: ChangeApplier) -> Iterator[str]:
    """However a capture is worded, it cannot have the vault rewritten."""
    for name in item.captures[-1:]:
        (changes := made.setdefault(name, [])).append(item.change)
        rewrites = isinstance(item.change, _REWRITES) and sum(isinstance(c, _REWRITES) for c in changes)
        if len(changes) > _MOST_CHANGES or (
            rewrites > _MOST_REWRITES and not ((capture := applier.look_up(name)) and capture.replaces)
        ):
            yield f"do: One capture can make {_MOST_CHANGES} changes, and rewrite {_MOST_REWRITES} lines."


def _check_notes(
    day: PlannerInput,
    notes: Sequence[plan.NewNote],
    items: Sequence[Proposed],
    applier: ChangeApplier,
    refused: list[Refused],
) -> tuple[list[plan.NewNote], dict[str, str]]:
    """The new notes, and why some cannot have their paths. A bad `open_when` costs only itself."""
    kept, faults, spellings = list[plan.NewNote](), dict[str, str](), dict[str, str]()
    for number, note in enumerate(notes):
        users = [item.change for item in items if note.path in notes_named([item.change])]
        known = day.known_as(note.path)
        if not users or (known and known.path == note.path):
            continue
        field = f"notes[{number}]"
        spelled = known.path if known else spellings.setdefault(link_key(note.path), note.path)
        evidence, context = _grounds_for_a_name(day, users, applier)
        if fault := next(evidence.lacks(f"{field}.path", stem(note.path), context, names=False), None):
            faults[note.path] = fault
        elif fault := _name_clash(day, note.path, spelled, evidence):
            faults[note.path] = f"{field}.path: {fault}"
        reasons = list(evidence.lacks(f"{field}.open_when", note.open_when, context, names=False))
        try:
            as_open_when(note.open_when)
        except Refusal as error:
            reasons.append(f"{field}.open_when: {error}")
        if reasons:
            refused.append(Refused(reasons=reasons, given=note.model_dump_json()))
        kept.append(note.model_copy(update={"open_when": stem(note.path)}) if reasons else note)
    return kept, faults


def _grounds_for_a_name(
    day: PlannerInput, changes: Sequence[plan.Action], applier: ChangeApplier
) -> tuple[Evidence, str]:
    """What the changes into a new note cite, and what else its name may draw on.

    A subject is often named elsewhere in a conversation than in the exchange that a line cites.
    """
    evidence = Evidence(
        [pair for change in changes for pair in gather(change.sources, applier.look_up)[0].cited]
    )
    talks = {capture.conversation for capture in evidence.captures} - {None}
    moved = (day.known_as(change.note) for change in changes if isinstance(change, plan.Move))
    context = [applier.editor.text(source.path) or "" for source in moved if source]
    context += [capture.text for capture in day.captures if capture.conversation in talks]
    return evidence, " ".join(context)


def _name_clash(day: PlannerInput, path: str, spelled: str, evidence: Evidence) -> str | None:
    """`spelled` is the path as the vault, or else the plan, first spelled it."""
    if not evidence.is_conversation and stem(path) != REMARKS and day.subjects.note_called(stem(path)):
        return (
            "The person has a note of that name. Use a wider note, such as "
            f"{path.rpartition('/')[0]}/{REMARKS}.md; its lines are linked to theirs."
        )
    domain = domain_of(day.layout, path) or ""
    twins = (name for name in day.domains if domain not in day.domains and link_key(name) == link_key(domain))
    usual = next(twins, None if spelled == path else spelled)
    return usual and f"It differs only in spelling from {usual}. Use that."
