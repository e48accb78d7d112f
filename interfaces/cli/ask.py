"""`ask`, `research` and `forget`."""

from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from .quick import text_argument
from .session import Session, command

if TYPE_CHECKING:
    from ...schemas.answers import Answer
    from ...schemas.forget import Forgotten

app = typer.Typer()


@command(app, example='nightclerk ask "What is the billing rate limit?" --save')
def ask(
    session: Session,
    question: Annotated[str, typer.Argument(help="In plain words.")],
    save: Annotated[bool, typer.Option("--save", help="File the answer as a note.")] = False,
) -> None:
    """Answer from the vault, with checked quotes. Without a model, it gives the cited passages."""
    session.show(answer := session.brain.ask(text_argument(question), save=save), _answer)
    if save and answer.known and not answer.saved:
        raise typer.Exit(1)


@command(app, example='nightclerk research "Scaling Bayesian inference to large datasets"')
def research(
    session: Session,
    topic: Annotated[str, typer.Argument(help="A subject or a question, in plain words.")],
    project: Annotated[
        str | None,
        typer.Option(help='Leave out other projects. Default: the enclosing repository; "" for all.'),
    ] = None,
) -> None:
    """Search in several rounds, and write a note of checked, cited claims. It needs a model."""
    session.show(answer := session.brain.research(text_argument(topic), project=project), _answer)
    if answer.answer and not answer.saved:
        raise typer.Exit(1)


@command(app, example="nightclerk forget k7f3q2m9xw0a --apply")
def forget(
    session: Session,
    id: Annotated[str, typer.Argument(help="The capture's id or key.")],
    apply: Annotated[bool, typer.Option("--apply", help="Really remove it. This cannot be undone.")] = False,
) -> None:
    """Remove a captured secret from everywhere. Without --apply, it only shows what would go."""
    session.show(session.brain.forget(id, apply=apply), _forgotten)


def _answer(answer: "Answer") -> str:
    cited = []
    for number, item in enumerate(answer.citations, 1):
        about = (f"[{number}]", item.link, item.date, item.replaced_by and "(since replaced)")
        cited.append(
            " ".join(str(part) for part in about if part) + "\n" + indent(item.quote.strip(), "    ")
        )
    saved = answer.saved and f"Saved as {answer.saved}"
    return "\n\n".join(filter(None, [answer.answer, *cited, answer.notice, saved]))


def _forgotten(result: "Forgotten") -> str:
    if result.applied and not result.out_of_reach:
        return f"{result.id} has already been forgotten."
    lines = (
        [f"Forgot {result.id}:"] if result.applied else [indent(result.text or "", "> "), "", "This would:"]
    )
    lines += [f"  {item.action:<6} {item.path}" for item in result.files]
    lines += [f"  clear  the index, and {result.records} undo images, log entries, plans and old versions"]
    lines += ["", "Out of reach:", *(f"  {place}" for place in result.out_of_reach)]
    if not result.applied:
        lines += ["", f"Nothing has changed. To go ahead, for good: nightclerk forget {result.id} --apply"]
    return "\n".join(lines)
