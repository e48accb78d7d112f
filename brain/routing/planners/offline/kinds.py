"""The kinds of thing that a text can say, and the wording that announces each."""

import re
from functools import lru_cache
from typing import Literal

from ....text.sentences import sentences
from ...grounding import DECISION_CUES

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

TASK_LABEL = re.compile(
    r"(?i)(?:\[ \]|to-?do\b:?|(?:to do|task|action(?: item)?|follow[- ]up|next(?: step)?|open|待办|待辦)\s*[:：])\s*"
)
_TASK = re.compile(
    r"(?i)(?:(?:we|i|someone|somebody) )?(?:still |also )?(?:needs? to|ha(?:ve|s) to|should|ought to)\b"
    r"|(?:remember|don't forget|do not forget|remind \w+) to\b|follow up\b|still to do\b|(?:we |i )?must still\b"
    r"|[^.]{3,80}\b(?:still needs?|needs? to be|remains? to be)\b"
)
_DONE_LABEL = re.compile(
    r"(?i)\[x\]|(?:done|finished|closed|completed?|resolved|cancell?ed|已完成|完成)\s*[:：.,–—-]"
)
_FINISHED = re.compile(
    r"(?i)\b(?:done|finished|completed?|closed|resolved|fixed|merged|shipped|landed|deployed|released|published"
    r"|cancell?ed|dropp(?:ed|ing)|scrapp?(?:ed)?|abandoned|obsolete|pointless|moot|unnecessary|sorted|handled"
    r"|no longer (?:need|necessary|required|relevant)\w*|not (?:needed|necessary)|no need|(?:don't|do not) need"
    r"|closes|settles|answer(?:ed|s)|found out|never ?mind|won't (?:do|fix)|(?:is"
    r"|are) (?:now )?(?:live|in place|up|out)|went (?:out|live))\b|完成|取消"
)
_UNFINISHED = re.compile(
    r"(?i)\b(?:not|n't|never)(?: \w+){0,2} (?:done|finish|complet|clos|resolv|fix|merg|ship|land|deploy|start)"
    r"|n't (?!need)\w+ed\b|\b(?:not yet|yet to|still|half(?:way)?|almost|nearly|partly|partially|blocked|tried|trying"
    r"|failed to|could ?n[o']t|unable|started|starting|began|working on|looking|will|going to|once|until|if|when)\b"
    r"|\byet\b|\?"
)
_TAKEN_BACK = re.compile(
    r"(?i)\b(?:still (?:fail|broken|open|not|in progress)|not (?:yet )?(?:done|finished|complete)"
    r"|reverted|rolled back)"
)
_DECISION = re.compile(
    r"(?i)decision\s*:|decided\b|.{0,60}\b(?:decided|chose|agreed (?:to|on|that)|settled on|opted|signed off|approved"
    r"|(?:are|'re|am|'m) (?:going|sticking) with|went with|we(?:'ll| will) (?:use|keep|go with)"
    r"|we picked)\b|going with\b|let's (?:use|go with|switch|stick with|adopt|standardi[sz]e)\b"
    r"|.{0,30}(?:决定|決定)"
)
_RECIPE = re.compile(
    r"(?i)(?:how to|recipe\b|steps?\b[^.]{0,60}:|to [^.:,]{3,80}[:,] ?(?:first|run|1[.)]))|.*\n\s*1[.)] .*\n\s*2[.)] "
)
_RULE = re.compile(
    r"(?i)rule\s*:|(?:never|always|do not|don't) (?!mind|know|worry|think|forget|see|have|been|good"
    r"|a\b)\S+ \S|from now on\b"
)
_PREFERENCE = re.compile(
    r"(?i)preference\s*:|(?:i|the (?:user|owner)|user|\w+) (?:strongly |really |much )?"
    r"(?:prefers?|would rather|dislikes?)\b|(?:the )?(?:user|owner) (?:wants|likes|hates)\b"
)
_GOAL = re.compile(r"(?i)goal\s*:|(?:our|the) (?:main |top )?goal\b")
_BELIEF = re.compile(
    r"(?i)(?:hypothesis|hunch|guess|theory)\s*:|(?:i|we) (?:suspect|believe|think|guess)\b|my (?:guess|hunch)"
    r"|.{0,100}\b(?:probably|seems? to|appears? to|presumably)\b"
)
_STATUS = re.compile(r"(?i)(?:[\w-]+ )?(?:status|progress)\s*:")
_BLOCKER = re.compile(
    r"(?i)(?:un)?block(?:ed|er)\b|(?:i(?:'m| am) |still )(?:blocked|waiting (?:on|for))|waiting (?:on|for)\b.{20}"
)

_KIND_LABEL = re.compile(r"(?i)(?:\w+ )?(?:status|progress|goal|rule|decision|preference):")
_LABELS = re.compile(
    r"(?i)(?:note|fyi|til|nb|fact|update|warning|gotcha|fix|correction|reminder|confirmed|lesson|finding|important"
    r"|heads[- ]up|learned|measured|result|root cause|again|as noted|for the record)\s*[:,]\s*"
)


def cued_kind(text: str, *, titled: bool = False) -> Kind:
    """A titled text was written to be kept, and its first words are a title, not a cue."""
    if titled:
        return "recipe" if _RECIPE.match(text) else "fact"
    if TASK_LABEL.match(text):
        return "task"
    if _DONE_LABEL.match(text):
        return "done"
    said = without_label(text)
    cues: tuple[tuple[re.Pattern[str], Kind], ...] = (
        (_STATUS, "status"), (_BLOCKER, "blocker"), (_GOAL, "goal"), (_PREFERENCE, "preference"),
        (_RULE, "rule"), (_DECISION, "decision"), (_RECIPE, "recipe"), (_TASK, "task"), (_BELIEF, "belief"),
    )  # fmt: skip
    matched: list[Kind] = [kind for pattern, kind in cues if pattern.match(said)]
    kind = matched[0] if matched else "fact"
    return "fact" if kind == "decision" and not DECISION_CUES.search(said) else kind


def is_explicit(text: str) -> bool:
    """Whether a label says what it is."""
    return any(label.match(text) for label in (TASK_LABEL, _DONE_LABEL, _LABELS, _KIND_LABEL))


def is_unfinished(text: str) -> bool:
    return bool(_UNFINISHED.search(text))


@lru_cache(maxsize=8)
def reports_finishing(text: str) -> bool:
    """Whether the text says in so many words that something is over."""
    return bool(_DONE_LABEL.match(text)) or any(map(_FINISHED.search, settled_clauses(text)))


@lru_cache(maxsize=8)
def settled_clauses(text: str) -> list[str]:
    """The clauses that report something with no hedge. None, if the text takes it back elsewhere."""
    clauses = [
        clause for sentence in sentences(text) for clause in re.split(r"; |: |, (?=so |and )", sentence)
    ]
    return (
        [] if _TAKEN_BACK.search(text) else [clause for clause in clauses if not _UNFINISHED.search(clause)]
    )


def status_words(text: str) -> str:
    return text[found.end() :].strip() or text if (found := _STATUS.match(text)) else text


def without_label(text: str) -> str:
    return text[found.end() :] if (found := _LABELS.match(text)) else text
