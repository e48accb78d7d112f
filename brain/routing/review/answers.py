"""Carry out the answers in Review, and file what has waited too long for one."""

from ....schemas.capture import Capture
from ....schemas.errors import BadInput
from ...base.progress import beat
from ...pages import generated
from ...pages.editor import PageEditor, Refusal
from ...vault import Vault
from ...vault.captures import stream
from ...vault.changes.draft import Draft
from ...vault.questions import Choice, Question, open_questions
from ..checks.check_plan import notes_named
from ..filing.commit import commit_edit, editor_on, make_applier, wake_named
from ..inputs import precedents
from ..inputs.load_input import load_input, reading_editor
from ..planners.offline import plan_offline
from ..planners.parse_plan import as_json, proposal_of, read_plan
from ..records import Done, Proposal, Settled
from ..settle import Policy, cautious, settle
from . import asking, retiring


def asked_today(vault: Vault) -> int:
    today = vault.now().date()
    return sum(
        question.kind == asking.KIND and question.asked == today
        for question in open_questions(vault).values()
    )


def room_for_follow_ups(vault: Vault) -> int:
    """A false goal or rule misleads every run, so these may take twice the room of questions about filing."""
    waiting = sum(question.kind == retiring.KIND for question in open_questions(vault).values())
    return max(0, 2 * vault.settings.routing.questions_per_night - waiting)


def apply_answers(vault: Vault) -> Done:
    """Carry out the ticked and the lapsed questions. Each leaves Review in the change that does so."""
    done, today = Done(), vault.now().date()
    for path, question in open_questions(vault).items():
        overdue = (today - question.asked).days >= vault.settings.routing.lapse_days
        if question.kind == retiring.KIND:
            _retire(vault, path, question, overdue, done)
            continue
        lapsed = question.answer is None and question.kind == asking.KIND and overdue
        choice = question.choices[0] if lapsed and question.choices else question.answer
        if choice is None or question.kind == "sleep":
            continue
        if choice.action in ("dismiss", "refile", asking.FILE, asking.APPLY, asking.STREAM):
            _carry_out(vault, path, question, choice, lapsed, done)
            beat()
    return done


def _carry_out(vault: Vault, path: str, question: Question, choice: Choice, lapsed: bool, done: Done) -> None:
    shown = vault.store.read(path)
    generated.rescue(vault, path)
    captures = _captures_of(vault, question)
    files = captures and choice.action not in ("dismiss", asking.STREAM)
    settled = _settle_answer(vault, captures, choice, lapsed) if files else Settled()

    def edit(draft: Draft) -> PageEditor | None:
        if draft.read(path) != shown:
            return None
        wake_named(draft, (page for unit in settled.accepted for page in notes_named(unit.changes)))
        applier = make_applier(vault, editor_on(draft), captures, settled.notes)
        applier.may_edit = lambda _: True  # The plan was checked against what the person allowed.
        try:
            for unit in settled.accepted:
                applier.file(unit.changes, provisional=lapsed)
        except Refusal:
            return None
        draft.remove(path)
        return applier.editor

    if not lapsed and question.kind == asking.KIND and choice.action != "dismiss":
        places = (filing.result.notes[0] for filing in settled.filings if filing.result.notes)
        for capture in captures:
            precedents.record(vault, capture.id, next(places, None))
    commit_edit(
        vault, "File a capture whose question lapsed" if lapsed else "Apply an answer from Review", edit
    )
    if vault.store.stat(path) is None:
        done.captures += [filing.result for filing in settled.filings]
        done.created += [note.path for note in settled.notes]
        done.events.append("lapsed" if lapsed else "answered")


def _retire(vault: Vault, path: str, question: Question, overdue: bool, done: Done) -> None:
    """Without an answer the line stays. The question goes when it lapses, or when its line has gone."""
    choice, shown = question.answer, vault.store.read(path)
    if not (choice or overdue) and retiring.line_of(reading_editor(vault), question):
        return
    generated.rescue(vault, path)
    capture = next(iter(_captures_of(vault, question)), None)

    def edit(draft: Draft) -> PageEditor | None:
        if draft.read(path) != shown:
            return None
        editor = editor_on(draft)
        if choice and capture and choice.action != "dismiss":
            retiring.carry_out(editor, question, choice, capture)
        draft.remove(path)
        return editor

    if commit_edit(
        vault, "Apply an answer from Review" if choice else "Remove a question that has lapsed", edit
    ):
        done.events.append("answered" if choice else "lapsed")


def _captures_of(vault: Vault, question: Question) -> list[Capture]:
    return [entry.capture for name in question.captures if (entry := stream.find(vault, name))]


def _settle_answer(vault: Vault, captures: list[Capture], choice: Choice, lapsed: bool) -> Settled:
    day, applier = (
        load_input(vault, captures, placing=True),
        make_applier(vault, reading_editor(vault), captures),
    )
    proposal = _held_plan(choice.value, lapsed) if choice.action == asking.APPLY else None
    if proposal is None:
        places = {capture.id: choice.value for capture in captures} if choice.action == asking.FILE else None
        proposal = proposal_of(plan_offline(day, places=places, plain=choice.action != "refile"))
        applier.may_edit = lambda note: note == choice.value and not lapsed
    return settle(day, proposal, applier, Policy(0, 0, offline=True, provisional=lapsed))


def _held_plan(value: str, lapsed: bool) -> Proposal | None:
    try:
        held = read_plan(as_json(value))
    except BadInput:
        return None
    if lapsed:
        safe = ((item, change) for item in held.changes for change in cautious([item.change]))
        held.changes = [item.model_copy(update={"change": change}) for item, change in safe]
    return held if held.changes and not held.refused else None
