"""Acting on the questions of sleep that a person has answered."""

import json

from ...schemas.errors import BadInput, Conflict, NotFound
from ...schemas.sleep import SleepNote, SleepRequest
from ..markdown import stem, wikilink
from ..pages import generated, sleep_questions
from ..pages.sleep_questions import AUTHOR
from ..pages.waking import wake
from ..vault import Vault, health
from ..vault.changes.commit import commit
from ..vault.changes.draft import Draft
from ..vault.questions import Choice, Question
from .consolidation import merge
from .planning import plan, proposal_name
from .put_to_sleep import commit_summary, prepare_summary
from .rules import add_rule
from .survey import Survey


def propose(vault: Vault, note: SleepNote) -> SleepNote:
    body = (
        f"{wikilink(note.path)} has about {note.tokens_before:,} tokens. {note.why}\n\n"
        f"Asleep, it is a summary of about {note.tokens_after:,}. The whole note stays in the archive and in "
        "search, and `nightclerk wake` brings it back."
    )
    choices = [Choice("Put it to sleep", "sleep", note.path), Choice("Keep it whole", "dismiss")]
    change = sleep_questions.ask(
        vault, proposal_name(note), f"Put {stem(note.path)} to sleep?", body, choices
    )
    return note.model_copy(update={"change": change})


def answered(vault: Vault) -> list[str]:
    return [path for path, question in sleep_questions.waiting(vault).items() if question.answer]


def apply_answer(vault: Vault, path: str) -> bool:
    """Act on a ticked question.

    The question goes last, so an interrupted answer is taken up again. False if it has to wait.
    """
    question = sleep_questions.waiting(vault).get(path)
    if question is None or question.answer is None:
        return False
    try:
        _act(vault, question, question.answer)
    except Conflict as error:
        health.report(vault, f"sleep {question.id}", f"The answer in {path} could not be applied. {error}")
        return False
    except (NotFound, BadInput, ValueError, TypeError):  # What it asked about has gone.
        pass
    draft = Draft(vault)
    draft.remove(path)
    generated.rescue(vault, path)
    draft.commit(author=AUTHOR, reason="Close an answered question")
    health.clear(vault, f"sleep {question.id}")
    return True


def _act(vault: Vault, question: Question, answer: Choice) -> None:
    if answer.action == "sleep":
        survey = Survey(vault)
        for note in plan(survey, SleepRequest(paths=(answer.value,))).notes:
            prepare_summary(vault, note, survey.linked_parts(note.path))
            commit_summary(vault, note, question.id)
    elif answer.action == "wake":
        woken = wake(vault, answer.value, author=AUTHOR, commit=commit, append_edits=True)
        if woken.failed:
            raise Conflict(woken.why)
    elif answer.action == "merge":
        survey, paths = Survey(vault), json.loads(answer.value)
        if all(path in survey.cards and survey.cards[path].kind in ("note", "memory") for path in paths):
            merge(survey, paths)
    elif answer.action == "rule":
        page, line = answer.value.split("\n", 1)
        add_rule(vault, page, line)
