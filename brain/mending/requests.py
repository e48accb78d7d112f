"""Commit a mend as one change. Where the home cannot be reached, it waits in Review for the next night."""

from pydantic import ValidationError

from ...schemas.errors import BadInput, Conflict, NightclerkError, NotHome
from ...schemas.mending import Mend
from ...schemas.notes import Written
from ...schemas.routing import Filed
from ..base.ids import capture_id, digest, random_id
from ..brief.ranking import store_ranking
from ..pages import generated
from ..pages.cited import as_text
from ..pages.editor import Refusal
from ..pages.writing import is_private
from ..routing.inputs import precedents
from ..routing.records import Done
from ..text.secrets import mask_secrets
from ..vault import Vault
from ..vault.captures import private
from ..vault.captures.capture_file import render_capture
from ..vault.captures.inbox import Waiting
from ..vault.captures.intake import PERSON, make_capture
from ..vault.changes.commit import Commit, commit, recover_if_home
from ..vault.changes.draft import Draft
from ..vault.questions import Choice, Question, open_questions, question_path, render_question
from . import notes
from .drafted import Drafted
from .lines import LineMender
from .whereabouts import whereabouts

ACTION = "mend"
"""Of a choice in Review whose value is a `Mend`."""
_ATTEMPTS = 10


def carry_out(vault: Vault, mend: Mend, through: Commit = commit, *, asked: str | None = None) -> Written:
    """Make a mend, as one change. `asked` is the question that the mend answers, which goes in the same change."""
    for _ in range(_ATTEMPTS):
        recover_if_home(vault)
        drafted = _fill(draft := Draft(vault), mend)
        if asked:
            draft.remove(asked)
        data, path = draft.read(drafted.path), drafted.path
        if not asked and not (draft.steps and drafted.reason):
            return Written(path=path, outcome="unchanged", hash=draft.hash_before(path))
        change = draft.change(author=mend.agent or PERSON, reason=drafted.reason or "Apply an answer")
        try:
            outcome = through(vault, change, draft.contents)
        except NotHome:
            if any(is_private(vault, step.path) for step in change.steps):
                raise  # In Review, it would reach every agent, and git.
            return Written(path=_leave_for_the_home(vault, mend), outcome="captured", hash=None)
        if outcome.status == "stopped":
            raise Conflict(
                f"The change stopped at {outcome.conflict}. {outcome.refusal or 'It was edited just then.'} "
                f"Run `nightclerk undo {change.id}`, and try again."
            )
        if outcome.status == "done":
            if drafted.teaches:
                precedents.record(vault, drafted.teaches, path, change.id)
            if drafted.former:
                precedents.follow(vault, drafted.former, path)
                store_ranking(vault)  # The brief names notes by their paths.
            return Written(
                path=path,
                outcome="edited" if draft.hash_before(path) or data is None else "created",
                hash=None if data is None else digest(data),
                change=change.id,
                capture=drafted.capture,
            )
    raise Conflict("The pages keep changing, so nothing was written. Try again in a moment.")


def choice_for(label: str, mend: Mend, *, ticked: bool = False) -> Choice:
    return Choice(label, ACTION, mend.model_dump_json(exclude_defaults=True), ticked)


def apply_ticked(vault: Vault) -> Done:
    """Carry out the mends that are ticked in Review. One that cannot be made stays there, and is reported."""
    done, refusals = Done(), list[str]()
    for path, question in open_questions(vault).items():
        if question.answer is None or question.answer.action != ACTION:
            continue
        try:
            generated.rescue(vault, path)
            carry_out(vault, Mend.model_validate_json(question.answer.value), asked=path)
        except (NightclerkError, ValidationError) as error:
            refusals.append(f"{path} was not carried out. {error}")
            continue
        done.events.append("answered")
        done.captures += [
            Filed(id=item.id, outcome="filed", notes=[line.path for line in item.lines])
            for item in whereabouts(vault, question.captures)
            if item.lines
        ]
    return done.model_copy(update={"notice": " ".join(refusals) or None})


def _fill(draft: Draft, mend: Mend) -> Drafted:
    try:
        if mend.do in ("rename", "merge"):
            return (notes.rename if mend.do == "rename" else notes.merge)(draft, mend)
        own = private.captures_of(draft.vault, mend.agent)
        if kept := next((item for item in own if item.capture.id == capture_id(mend.target)), None):
            return _mend_private(draft, mend, kept)
        mender = LineMender(draft, mend)
        return {"correct": mender.correct, "move": mender.move, "drop": mender.drop}[mend.do]()
    except Refusal as refusal:
        raise BadInput(f"{refusal} Nothing was changed.") from refusal


def _mend_private(draft: Draft, mend: Mend, kept: Waiting) -> Drafted:
    """Correct or drop a private capture in its own file. Nothing of it may reach the stream or a shared page."""
    if mend.do == "move":
        raise BadInput("That capture is private, so it goes to no note. To share it, capture it again.")
    draft.remove(kept.path)
    if mend.do == "correct":
        text = make_capture({"text": mend.to}, draft.vault.now()).text
        draft.write(kept.path, render_capture(kept.capture._replace(text=text)))
    return Drafted(kept.path, f"{mend.do.capitalize()} a private capture")


def _leave_for_the_home(vault: Vault, mend: Mend) -> str:
    mend = mend.model_copy(
        update={"to": mask_secrets(mend.to), "line": mend.line and mask_secrets(mend.line)}
    )
    label = as_text(f"{mend.do.capitalize()} {mend.target}{f': {mend.to}' if mend.to else ''}")
    question = Question(
        id=random_id(),
        kind=ACTION,
        title="A change from another machine",
        body="It was asked for away from the vault's home. The next night makes it, unless you move the tick.",
        choices=(choice_for(label, mend, ticked=True), Choice("Leave things as they are", "dismiss")),
        asked=vault.now().date(),
        captures=() if mend.do in ("rename", "merge") else (mend.target,),
    )
    vault.store.create(path := question_path(vault.layout, question), render_question(question).encode())
    return path
