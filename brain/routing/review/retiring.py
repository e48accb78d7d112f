"""Where a capture seems to end an open goal, rule, task, decision or appointment, Review asks whether it does."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ....schemas import plan
from ....schemas.capture import Capture
from ....schemas.errors import BadInput
from ...base.ids import short_id
from ...markdown import stem
from ...pages import notes, state
from ...pages.cited import CitedLine, find_line
from ...pages.editor import PageEditor
from ...text.tokens import clip
from ...vault.captures import stream
from ...vault.captures.quotation import own_words
from ...vault.questions import Choice, Question, quoted
from ..checks.evidence import LookUp
from ..filing.tidying import remove_lines
from ..inputs.planner_input import PlannerInput
from .seems_to_end import Ending, OpenLines

KIND = "retiring"
RETIRE, CLOSE = "retire", "close"
_LONGEST = 400


class Open(NamedTuple):
    line: CitedLine
    noun: str


def questions(
    day: PlannerInput,
    editor: PageEditor,
    look_up: LookUp,
    said: Sequence[tuple[Capture, Sequence[plan.Action]]],
) -> Iterator[tuple[Capture, Question]]:
    """The likeliest first. `said` has each capture with the changes that it made."""
    unsettled = [capture for capture, changes in said if _may_be_asked_about(capture, changes)]
    if not unsettled or not (lines := list(_open_lines(day, editor))):
        return
    is_work = [item.noun in ("task", "goal") for item in lines]
    open_lines = OpenLines(day, [item.line.statement for item in lines], is_work)

    def may_end(capture: Capture, at: int) -> bool:
        cited = lines[at].line.cited
        earlier = look_up(cited[0]) if cited and capture.id not in cited else None
        return earlier is not None and _follows_in_scope(capture, earlier)

    endings: list[tuple[Ending, Capture]] = []
    for capture in reversed(unsettled):
        if ending := open_lines.ended_by(capture, own_words(capture), partial(may_end, capture)):
            endings.append((ending, capture))
    asked = set[int]()
    for ending, capture in sorted(endings, key=lambda pair: -pair[0].strength):
        if ending.line not in asked:
            asked.add(ending.line)
            yield capture, _question(editor, capture, lines[ending.line], ending.is_done)


def line_of(editor: PageEditor, question: Question) -> CitedLine | None:
    """The line that it asks about, if that is still open. A task may have moved to or from the overflow."""
    with suppress(
        ValueError, TypeError, AttributeError, IndexError, BadInput
    ):  # Somebody edited the question.
        path, handle = json.loads(question.choices[0].value)
        pages = (path, state.overflow_path(path), path.replace("/More/", "/"))
        ours = (page for page in pages if editor.layout.kind_of(page) in ("note", "state"))
        return next(filter(None, (find_line(editor.lines(page), handle) for page in ours)), None)
    return None


def carry_out(editor: PageEditor, question: Question, choice: Choice, capture: Capture) -> None:
    if (line := line_of(editor, question)) is None:
        return
    citation = stream.citation(editor.layout, capture)
    if choice.action == CLOSE:
        state.close_task(editor, line, citation)
    else:
        remove_lines(editor, [line])
        (state.retire if state.is_state(editor.layout, line.path) else notes.strike)(editor, line, citation)


def _open_lines(day: PlannerInput, editor: PageEditor) -> Iterator[Open]:
    near = (n.path for around in day.around.values() for n in around.neighbours if n.ours)
    for path in dict.fromkeys([*day.state, *editor.written, *near]):
        kind = day.layout.kind_of(path)
        noun = (
            {"Worklist": "task", "Goals": "goal", "Rules": "rule"}.get(stem(path))
            if kind == "state"
            else None
        )
        for line in editor.lines(path) if noun or kind == "note" else ():
            fact, own = line.fact, noun
            if own is None and fact.due:
                own = "appointment" if fact.due.coming(editor.today) else None
            if own is None and notes.heading_above(editor, line) in notes.DECISIONS:
                own = "decision"
            if own and not fact.done and not fact.replaced_by:
                yield Open(line, own)


def _may_be_asked_about(capture: Capture, changes: Sequence[plan.Action]) -> bool:
    settling = (plan.Supersede, plan.Correct, plan.Withdraw, plan.CloseTask, plan.OpenTask, plan.Merge)
    is_settled = capture.source == state.TICKED or any(isinstance(change, settling) for change in changes)
    return not is_settled and 0 < len(own_words(capture)) <= _LONGEST


def _follows_in_scope(capture: Capture, earlier: Capture) -> bool:
    is_in_scope = not (capture.project and earlier.project) or capture.project == earlier.project
    return is_in_scope and (earlier.occurred, earlier.captured) < (capture.occurred, capture.captured)


def _question(editor: PageEditor, capture: Capture, item: Open, is_done: bool) -> Question:
    line, value = item.line, json.dumps([item.line.path, item.line.handle])
    choices = [Choice("No, drop it", RETIRE, value), Choice("Yes, keep it", "dismiss")]
    if item.noun == "task":
        choices.insert(0 if is_done else 1, Choice("No, it is done", CLOSE, value))
    body = [
        quoted(f"{clip(line.statement, 60)} {line.fact.citations[0]}"),
        f"Later, {stream.citation(editor.layout, capture)}:",
        quoted(capture.text),
    ]
    return Question(
        id=short_id(KIND, line.path, line.handle),
        kind=KIND,
        title=f"Does this {item.noun} still stand?",
        body="\n\n".join(body),
        choices=tuple(choices),
        asked=editor.today,
        captures=(capture.id,),
    )
