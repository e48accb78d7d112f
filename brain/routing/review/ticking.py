"""List the questions in Review, and tick a box as a person would."""

from ....schemas.errors import BadInput, Conflict, NotFound
from ....schemas.routing import OpenQuestion, Review
from ...vault import Vault
from ...vault.changes.draft import Draft
from ...vault.changes.history import removal_of
from ...vault.questions import open_questions, with_tick


def listing(vault: Vault) -> Review:
    return Review(
        questions=[
            OpenQuestion(
                id=question.id,
                kind=question.kind,
                path=path,
                title=question.title,
                body=question.body,
                choices=[choice.label for choice in question.choices],
                answer=question.choices.index(question.answer) + 1 if question.answer else None,
                asked=question.asked,
            )
            for path, question in open_questions(vault).items()
        ]
    )


def tick(draft: Draft, name: str, choice: int) -> None:
    """Tick one box and clear the others. `name` is the question's id or path, or the id of its capture."""
    found = (
        pair
        for pair in open_questions(draft.vault).items()
        if name in (pair[0], pair[1].id, *pair[1].captures)
    )
    if (pair := next(found, None)) is None:
        if removal := removal_of(draft.vault, name):
            when, reason = removal[0].at, removal[0].change.reason
            raise NotFound(f"That question was settled on {when:%Y-%m-%d} at {when:%H:%M}: {reason}.")
        raise NotFound(f"There is no open question {name!r}. `nightclerk review` lists them.")
    path, question = pair
    if not 1 <= choice <= len(question.choices):
        raise BadInput(
            f"That question has no choice {choice}. Give a number from 1 to {len(question.choices)}."
        )
    if (text := draft.text(path)) is None:
        raise Conflict("That question has just been settled. `nightclerk review` lists the rest.")
    draft.write(path, with_tick(text, choice))
