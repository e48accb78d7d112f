"""Undo, with an account of what it leaves, and a question for each capture that loses its place."""

from collections.abc import Iterator

from ...schemas.capture import Capture
from ...schemas.change import Undone
from ...schemas.errors import Conflict
from ...schemas.mending import Mend
from ..base.messages import some
from ..pages.cited import as_text, lines_of
from ..pages.writing import is_private
from ..search import open_index
from ..text.quotes import stands_in
from ..vault import Vault, mended
from ..vault.captures import stream
from ..vault.captures.exchange import is_exchange
from ..vault.changes.commit import Commit, recover_if_home
from ..vault.changes.draft import Draft
from ..vault.changes.undo import Reversal, plan_undo
from ..vault.layout import is_markdown
from ..vault.questions import Choice, Question, open_questions, question_path, quoted, render_question
from ..vault.scope import Scope
from .requests import choice_for
from .whereabouts import current_lines

_NOTES_OFFERED = 5
_MOST_SEARCHED_FOR = 100


def undo(vault: Vault, change_id: str, *, agent: str | None, commit: Commit, dry_run: bool = False) -> Undone:
    recover_if_home(vault)
    planned = plan_undo(vault, change_id, agent)
    if isinstance(planned, Undone):
        return planned
    stays, placeless = _after(planned)
    questions = list(_ask(planned, placeless, search=not dry_run))
    result = Undone(
        id=planned.id,
        undid=change_id,
        paths=[step.path for step in planned.draft.steps],
        review=next(iter(questions), None),
        asks=[capture.id for capture in placeless],
        stays=stays,
        account=_account(planned, stays, len(questions)),
        applied=not dry_run,
    )
    if not dry_run and (outcome := commit(vault, planned.change(), planned.draft.contents)).status != "done":
        if outcome.refusal:
            raise Conflict(f"The undo stopped at {outcome.conflict}. {outcome.refusal}")
        raise Conflict(f"{outcome.conflict} was edited during the undo. Run the undo again.")
    return result


def _after(planned: Reversal) -> tuple[dict[str, list[str]], list[Capture]]:
    """Of the captures that the change took from the inbox: the pages that still cite each, and those with no place."""
    draft, vault = planned.draft, planned.draft.vault
    if not planned.captures:
        return {}, []
    settled = {item.capture for item in mended.parse(draft.text(mended.page_of(vault.layout)) or "")}
    for path, question in open_questions(vault).items():
        settled.update(question.captures if draft.read(path) else ())
    with open_index(vault).catalogue(Scope(planned.agent)) as reader:
        citing = {
            item.id: {line.path for line in current_lines(reader, [item.id])} for item in planned.captures
        }
    stays = {
        name: kept
        for name, paths in citing.items()
        if (kept := sorted(path for path in paths if f"#^{name}" in (draft.text(path) or "")))
    }
    placeless = (item for item in planned.captures if item.id not in stays and item.id not in settled)
    return stays, [item for item in placeless if citing[item.id] or not is_exchange(item)]


def _ask(planned: Reversal, captures: list[Capture], *, search: bool) -> Iterator[str]:
    """Draft a question for each capture. Sent back to the inbox, it would be filed wrongly again."""
    draft, vault = planned.draft, planned.draft.vault
    index, undone = open_index(vault), {step.path for step in draft.steps}
    cards = index.notes(Scope(kinds=("note",))) if captures and search else []
    latest = [card.path for card in sorted(cards, key=lambda card: -card.modified)[:50]]
    for number, capture in enumerate(captures):
        near = index.related(capture.text) if search and number < _MOST_SEARCHED_FOR else []
        offered = (
            path
            for path in dict.fromkeys([*(item.path for item in near), *latest])
            if vault.layout.kind_of(path) == "note" and not is_private(vault, path)
            if path not in undone or (draft.read(path) and f"#^{capture.id}" not in (vault.text(path) or ""))
        )
        line = _only_line(draft, capture) if is_exchange(capture) else None
        moves = (
            choice_for(
                f"File it in {as_text(path[:-3])}", Mend(do="move", target=capture.id, to=path, line=line)
            )
            for path, _ in zip(offered, range(_NOTES_OFFERED), strict=False)
        )
        said = f"{quoted(line or capture.text)}\n\n{stream.citation(vault.layout, capture)}"
        question = Question(
            id=f"{planned.id}-{number + 1}" if number else planned.id,
            kind="undo",
            title="Where should this go instead?",
            body=f"{said}\n\nIts filing was undone. `nightclerk move {capture.id} NOTE` sends it to any note.",
            choices=(
                Choice("Leave it in the stream only", "dismiss"),
                Choice("File it again", "refile"),
                *moves,
            ),
            asked=vault.now().date(),
            captures=(capture.id,),
        )
        draft.write(path := question_path(vault.layout, question), render_question(question))
        yield path


def _only_line(draft: Draft, exchange: Capture) -> str | None:
    """The words that the undo takes out, if they were one line and stand in the exchange. The rest is not meant."""
    pages = (step.path for step in draft.steps if is_markdown(step.path))
    lines = (line for path in pages for line in lines_of(path, draft.vault.text(path)))
    said = {line.statement for line in lines if exchange.id in line.cited}
    return words if len(said) == 1 and stands_in(words := said.pop(), exchange.text) else None


def _account(planned: Reversal, stays: dict[str, list[str]], questions: int) -> str:
    layout = planned.draft.vault.layout
    steps = [step for step in planned.draft.steps if layout.kind_of(step.path) not in ("inbox", "stream")]
    pages = [step for step in steps if layout.kind_of(step.path) != "review"]
    asked = [step for step in steps if layout.kind_of(step.path) == "review"]
    named = {
        "Removed": [step.path for step in pages if not step.after],
        "Brought back": [step.path for step in pages if not step.before],
        "Edited": [step.path for step in pages if step.before and step.after],
        "Not undone, because a later change filed it, is what stands in": sorted(
            {path for paths in stays.values() for path in paths}
        ),
    }
    counted = {
        "Questions withdrawn": sum(not step.after for step in asked),
        "Questions opened again": sum(not step.before for step in asked) - questions,
        "Captures sent to Review": questions,
        "Captures back in the inbox": sum(
            layout.kind_of(step.path) == "inbox" and not step.before for step in planned.draft.steps
        ),
    }
    parts = [f"{label}: {some(paths, 5)}." for label, paths in named.items() if paths]
    parts += [f"{label}: {count:,}." for label, count in counted.items() if count]
    return " ".join(parts) or "No note changes."
