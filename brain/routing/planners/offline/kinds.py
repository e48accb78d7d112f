"""The kinds of thing that a text can say, and the wording that announces each."""

import re
from typing import Literal

from ....text.errands import TASK_LABEL, is_obligation
from ....text.small_talk import has_substance, is_small_talk
from ....text.stop_words import STOP_WORDS
from ....text.terms import content_words, is_unspaced

Kind = Literal[
    "chatter", "fact", "decision", "recipe", "task", "done", "rule", "preference", "goal", "belief",
    "observation", "status", "blocker",
]  # fmt: skip

_TYPES: dict[Kind, str] = {
    "chatter": "chatter chat stream log",
    "fact": "fact knowledge note fix correction measurement reference finding lesson til warning gotcha",
    "decision": "decision adr",
    "recipe": "recipe howto how-to procedure runbook",
    "task": "task todo to-do action",
    "done": "done closed completed",
    "rule": "rule constraint",
    "preference": "preference profile",
    "goal": "goal",
    "belief": "belief hypothesis inference",
    "observation": "memory observation",
    "status": "status project progress",
    "blocker": "blocker board",
}
DECLARED: dict[str, Kind] = {name: kind for kind, names in _TYPES.items() for name in names.split()}

DONE_LABEL = re.compile(
    r"(?i)\[x\]|(?:done|finished|closed|completed?|resolved|cancell?ed|已完成|完成)\s*[:：.,–—-]"
)
_DECISION = re.compile(
    r"(?i)(?:decision|entscheidung)\s*:|.{0,40}\b(?:beschlossen|entschieden)\b|decided\b"
    r"|.{0,60}\b(?:decided|chose|agreed (?:to|on|that)|settled on|opted|signed off|approved"
    r"|(?:are|'re|am|'m) (?:going|sticking) with|went with|we(?:'ll| will) (?:use|keep|go with)"
    r"|we picked)\b|going with\b|let's (?:use|go with|switch|stick with|adopt|standardi[sz]e)\b"
    r"|.{0,30}(?:决定|決定)"
)
_RECIPE = re.compile(
    r"(?i)(?:how to|recipe\b|steps?\b[^.]{0,60}:|to [^.:,]{3,80}[:,] ?(?:first|run|1[.)]))|.*\n\s*1[.)] .*\n\s*2[.)] "
)
_RULE = re.compile(
    r"(?i)(?:rule|regel|规则)\s*[:：]|(?:never|always|do not|don't) (?!mind|know|worry|think|forget|see|have|been|good"
    r"|a\b)\S+ \S|from now on\b"
)
_PREFERENCE = re.compile(
    r"(?i)preference\s*:|(?:i|the (?:user|owner)|user|\w+) (?:strongly |really |much )?"
    r"(?:prefers?|would rather|dislikes?)\b|(?:the )?(?:user|owner) (?:wants|likes|hates)\b"
)
_GOAL = re.compile(
    r"(?i)(?:goal|ziel|目标)\s*[:：]|(?:my|mein) (?:goal|ziel) ist?\b|(?:our|the) (?:main |top )?goal\b"
)
_BELIEF = re.compile(
    r"(?i)(?:hypothesis|hunch|guess|theory)\s*:|(?:i|we) (?:suspect|believe|think|guess)\b|my (?:guess|hunch)"
    r"|.{0,100}\b(?:probably|seems? to|appears? to|presumably)\b"
)
_STATUS = re.compile(r"(?i)(?:[\w-]+ )?(?:status|progress)\s*:")
_BLOCKER = re.compile(
    r"(?i)(?:un)?block(?:ed|er)\b|(?:i(?:'m| am) |still )(?:blocked|waiting (?:on|for))|waiting (?:on|for)\b.{20}"
)

_READING = re.compile(
    r"(?i)([^\W\d是]{2,20}(?: [^\W\d]+){0,2})(?:[:：=] ?| "
    r"|(?<=[\u3400-\u9fff]))\d+(?:[.,/]\d+)?(?: ?(?:[^\W\d]{1,5}|%|°C))?\.?"
)
_LABELS = re.compile(
    r"(?i)(?:note|idea|fyi|til|nb|fact|update|warning|gotcha|fix|correction|reminder|confirmed|lesson|finding|important"
    r"|heads[- ]up|learned|measured|result|root cause|again|as noted|for the record)\s*[:,]\s*"
)


def kind_of(text: str, *, titled: bool = False) -> Kind:
    """What a label or plain wording says that the text is, and otherwise a fact.

    A titled text was written to be kept, and its first words are a title, not a cue.
    """
    if titled:
        return "recipe" if _RECIPE.match(text) else "fact"
    if TASK_LABEL.match(text):
        return "task"
    if DONE_LABEL.match(text):
        return "done"
    said = without_label(text)
    is_bare = len(text) < 200 and len(content_words(text)) < 2 and not has_substance(text)
    if said == text and (is_bare or is_small_talk(text)):
        return "chatter"
    cues: tuple[tuple[re.Pattern[str], Kind], ...] = (
        (_STATUS, "status"), (_BLOCKER, "blocker"), (_GOAL, "goal"), (_PREFERENCE, "preference"),
        (_RULE, "rule"), (_DECISION, "decision"), (_RECIPE, "recipe"),
    )  # fmt: skip
    for pattern, kind in cues:
        if pattern.match(said):
            return kind
    return "task" if is_obligation(said) else "belief" if _BELIEF.match(said) else "fact"


def measure_in(text: str) -> str | None:
    """What a bare reading measures: `weight` in `weight 82.4`. Each reading stands beside the earlier ones."""
    found = _READING.fullmatch(text) if len(text) < 60 else None
    if found and is_unspaced(found[1]) and (len(found[1]) > 4 or re.search("[元块每]", text)):
        return None  # With no spaces to count, it may be a whole sentence.
    return (
        found[1]
        if found
        and STOP_WORDS.isdisjoint(found[1].lower().split())
        and not re.search(r"(?i)\b(?:now|ist|jetzt)\b", text)
        else None
    )


def status_words(text: str) -> str:
    return text[found.end() :].strip() or text if (found := _STATUS.match(text)) else text


def without_label(text: str) -> str:
    return text[found.end() :] if (found := _LABELS.match(text)) else text
