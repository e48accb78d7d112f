"""Where a capture seems to end an open goal, rule, task, decision or appointment, Review asks whether it does.

Nothing is changed on these guesses, so they may be looser than those by which a task is closed.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ....schemas import plan
from ....schemas.capture import Capture
from ....schemas.errors import BadInput
from ...base.ids import short_id
from ...markdown import stem
from ...pages import notes, state
from ...pages.cited import CitedLine, find_line
from ...pages.editor import PageEditor
from ...text.key_words import is_english, key_words, shared_words
from ...text.tokens import clip, estimate_tokens
from ...text.when import dates_in
from ...text.when.tense import tells_of_the_past
from ...vault.captures import stream
from ...vault.captures.quotation import own_words
from ...vault.questions import Choice, Question, quoted
from ..checks.evidence import LookUp
from ..filing.tidying import remove_lines
from ..inputs.planner_input import PlannerInput

KIND = "retiring"
RETIRE, CLOSE = "retire", "close"
_LONGEST = 400
_LONGEST_ASIDE = 20
_ALIKE = 0.4
_TAKES_BACK = re.compile(
    r"(?i)\b(?:drop(?:ped|ping)?|g[ai]v(?:e|en|ing) up|cancel\w*|call(?:ed|ing)? off|scra(?:p"
    r"|tch)\w*|abandon\w*|ditch\w*"
    r"|shelv\w+|skip(?:ping)?|quit\w*|stop(?:ped|ping)|no longer|any ?more|no more|no need"
    r"|never ?mind|nvm|forget|after all"
    r"|changed? (?:my|our|of) (?:mind|plan)s?|instead|actually|on hold|(?:is|['’]s) (?:off|over|dead|out)|off the table"
    r"|not (?:doing|going|gonna|happening|needed|necessary|worth|bother\w*)|won['’]?t"
    r"|do(?:es)?n['’]?t (?:need|have to|want)"
    r"|(?:fine|ok|okay|allowed)(?: again| now)?|can \w+ .*(?:again|now)|back (?:to|on)|lift(?:ed"
    r"|ing)|revers\w+|withdr[ae]w\w*"
    r"|decided against|pull(?:ed|ing) out|doch|mehr|gestrichen|aufge(?:geben|hoben)|ab(?:gesagt|geblasen)|(?:ent)?fällt"
    r"|hinfällig|stattdessen|vergiss|wieder|verworfen|gebe .*auf|hat sich erledigt)\b"
    r"|不[^，。]{1,14}了|不再|不用|取消|放[弃棄]|算了|作[废廢]|改[投用成为主]|可以.*了"
)
_DENIES = re.compile(r"(?i)\b(?:not?|never|nicht|kein\w*|nie)\b|n['’]t\b|[不没]")
_IS_OVER = re.compile(r"(?i)\b(?:done|finished|sorted|erledigt|fertig)\b|[了过]")
_SAYS_NOTHING = key_words(
    "goal rule task todo decided decision want need must never always thing plan use go going get got make do done"
    " finished sorted sent new now again back week month year day time due re eur euro please still just ziel regel"
    " aufgabe beschlossen erledigt fertig 目标 规则 决定 待办 记得"
)


class Open(NamedTuple):
    line: CitedLine
    noun: str
    words: frozenset[str]


def questions(
    day: PlannerInput,
    editor: PageEditor,
    look_up: LookUp,
    said: Sequence[tuple[Capture, Sequence[plan.Action]]],
) -> Iterator[tuple[Capture, Question]]:
    """`said` has each capture with the changes that it made. Of several about one line, the last counts."""
    settling = (plan.Supersede, plan.Correct, plan.Withdraw, plan.CloseTask, plan.OpenTask, plan.Merge)
    lines: list[Open] | None = None
    for capture, changes in reversed(said):
        text = own_words(capture)
        if (
            len(text) > _LONGEST
            or capture.source == state.TICKED
            or any(isinstance(c, settling) for c in changes)
        ):
            continue
        lines = list(_open_lines(day, editor)) if lines is None else lines
        lays_down = any(isinstance(change, plan.SetState) for change in changes)
        for item in _likeliest(day, capture, text, lines, lays_down):
            earlier = look_up(item.line.cited[0]) if item.line.cited else None
            if earlier and capture.id not in item.line.cited and _may_end(capture, earlier):
                lines.remove(item)
                yield capture, _question(editor, capture, item)
                break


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
                yield Open(line, own, key_words(line.statement) - _SAYS_NOTHING)


def _likeliest(
    day: PlannerInput, capture: Capture, text: str, lines: list[Open], lays_down: bool
) -> list[Open]:
    takes_back = bool(_TAKES_BACK.search(text))
    clauses = [
        (clause, key_words(_TAKES_BACK.sub(_subject_in, clause)) - _SAYS_NOTHING)
        for clause in re.split(r"[,;.!:] |[，。；]", text)
    ]
    scores = [max(_bearing(item, *clause, takes_back, lays_down) for clause in clauses) for item in lines]
    if not any(scores) and not lays_down and _is_an_aside(capture, text):
        words = key_words(text) - _SAYS_NOTHING
        counts = ((item, len(shared_words(item.words, words))) for item in lines)
        scores = [count * (4 * count >= max(len(words), len(item.words))) for item, count in counts]
    if takes_back and lines and not any(scores) and is_english(text):  # It may say the same in other words.
        alike = day.likeness(
            day.vectors([item.line.statement for item in lines]) @ day.around[capture.id].vector
        )
        scores = [float(value) if value >= _ALIKE else 0 for value in alike]
    return [lines[at] for at in sorted(range(len(lines)), key=lambda at: -scores[at]) if scores[at]][:5]


def _is_an_aside(capture: Capture, text: str) -> bool:
    """People take things back in any words, but briefly. A figure, a date or the past marks a report instead."""
    is_report = re.search(r"\d", text) or tells_of_the_past(text) or dates_in(text, capture.occurred)
    return not (capture.project or is_report) and estimate_tokens(text) <= _LONGEST_ASIDE


def _subject_in(cue: re.Match[str]) -> str:
    """Some cues go round their subject."""
    return cue[0] if len(cue[0].split()) > 2 or cue[0].endswith("了") else " "


def _bearing(item: Open, clause: str, words: frozenset[str], takes_back: bool, lays_down: bool) -> float:
    if not (shared := shared_words(item.words, words)):
        return 0
    share = len(shared) / min(len(item.words), len(words))
    if takes_back:
        return len(shared) + share if share >= 1 / 3 or len(shared) > 1 else 0
    is_denied = bool(_DENIES.search(clause)) and not lays_down and not _DENIES.search(item.line.statement)
    is_over = item.noun in ("task", "goal") and bool(_IS_OVER.search(clause) or tells_of_the_past(clause))
    # With more unshared words on both sides, it is another bill or another key.
    own = words - shared_words(words, item.words)
    is_the_same = share >= 1 or (item.noun == "task" and share >= 0.5 and all(map(_is_a_verb, own)))
    return len(shared) + share if (is_denied and share >= 0.5) or (is_over and is_the_same) else 0


def _is_a_verb(word: str) -> bool:
    """A German participle, or a pair of Chinese characters, of which some straddle two words."""
    return tells_of_the_past(word) or not word.isascii()


def _may_end(capture: Capture, earlier: Capture) -> bool:
    is_in_scope = not (capture.project and earlier.project) or capture.project == earlier.project
    return is_in_scope and (earlier.occurred, earlier.captured) < (capture.occurred, capture.captured)


def _question(editor: PageEditor, capture: Capture, item: Open) -> Question:
    line, value = item.line, json.dumps([item.line.path, item.line.handle])
    choices = [Choice("No, drop it", RETIRE, value), Choice("Yes, keep it", "dismiss")]
    if item.noun == "task":
        choices.insert(
            0 if not _TAKES_BACK.search(capture.text) else 1, Choice("No, it is done", CLOSE, value)
        )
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
