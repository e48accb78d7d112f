"""Sleep's questions in Review. Each is asked once: the log remembers it after the file has gone."""

from collections.abc import Sequence

from ..vault import Vault
from ..vault.changes import log
from ..vault.changes.commit import Commit, commit
from ..vault.changes.draft import Draft
from ..vault.questions import Choice, Question, open_questions, question_path, render_question
from . import generated

AUTHOR = "sleep"
KIND = "sleep"


def waiting(vault: Vault) -> dict[str, Question]:
    return {path: question for path, question in open_questions(vault).items() if question.kind == KIND}


def room(vault: Vault) -> int:
    """How many more questions Review may hold."""
    unanswered = sum(question.answer is None for question in waiting(vault).values())
    return max(0, vault.settings.sleep.max_questions - unanswered)


def was_asked(vault: Vault, name: str) -> bool:
    return log.outcome(vault, f"ask-{name}") is not None


def ask(
    vault: Vault, name: str, title: str, body: str, choices: Sequence[Choice], through: Commit = commit
) -> str:
    """Put a question in Review, and return the change's id."""
    question = Question(name, KIND, title, body, tuple(choices), vault.now().date())
    draft = Draft(vault)
    draft.write(question_path(vault.layout, question), render_question(question))
    return draft.commit(author=AUTHOR, reason="Ask a question", id=f"ask-{name}", through=through).id


def withdraw(draft: Draft, action: str, value: str) -> None:
    """Remove the questions that offer what `draft` does anyway."""
    for path, question in waiting(draft.vault).items():
        if any((choice.action, choice.value) == (action, value) for choice in question.choices):
            draft.remove(path)
            generated.rescue(draft.vault, path)
