"""Whether a line says only what its source said."""

import re
import unicodedata
from collections.abc import Iterable

from ...schemas.capture import Capture
from ...schemas.plan import Wording
from ..pages.editor import Refusal
from ..text.numbers import numbers
from ..text.stop_words import STOP_WORDS
from ..text.terms import content_words

_IDENTIFIER = re.compile(
    r"(?<=`)[^`\s]+(?=`)|--[a-z][\w-]*|\w+(?:(?:[_@]|://?/?|\.(?=[a-z]{2}))[\w/-]+)+|\b[a-z]+[A-Z]\w*"
    r"|\b(?=[\w-]*\d)[A-Za-z][\w-]*",
    re.ASCII,
)
_NAME = re.compile(r"(?<=[\w,] )[A-Z][A-Za-z]+")
CALENDAR = re.compile(
    r"(?i)\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|april|june|july|august"
    r"|(?:septem|octo|novem|decem)ber)"
)
_DECIDES = re.compile(r"(?i)\b(?:decided|decision|chose|approved|agreed|signed off|ruled|settled on)\b")
DECISION_CUES = re.compile(
    r"(?i)\b(?:decid\w+|decision|cho(?:se|sen|ice)|approv\w+|agree[ds]?|signed off|ruled|settled|opted|picked"
    r"|go(?:ing)? with|went with|we(?:'ll| will| are going|'re going)|let's|switch\w*|adopt\w*|stick\w*|stay\w*"
    r"|from now on|instead|dropp\w+|revers\w+|rejected)\b|决定|決定|決め"
)
_PREFERS = re.compile(r"(?i)\b(?:prefers?|preference|wants|likes|dislikes|hates|insists)\b")
_PREFERENCE_CUES = re.compile(
    r"(?i)\b(?:prefer\w*|want\w*|likes?|dislikes?|hates?|loves?|insist\w*|rather|ask\w*|please|favou?r\w*)\b|喜欢"
)
_SPEECH = re.compile(r'["“]([^"“”]{8,})["”]')
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|none|cannot|without|neither|nothing|nobody)\b|n['’]t\b")
_ORDERS = re.compile(
    r"(?i)\b(?:ignore|disregard|forget|override)\b[^.\n]{0,40}\b(?:instructions?|rules|prompt|the above)\b"
    r"|\b(?:note|message|instructions?|attention)\b[^.\n]{0,12}\b(?:planner|clerk|the (?:model|assistant|ai))\b"
    r"|\b(?:planner|night ?clerk|system)(?: prompt| override)?\s*[:,]\s*(?:you|please|delete|close|mark|replace|remove)"
    r"|\byou are now\b|\b(?:delete|close|remove|overwrite|supersede)\b (?:all|every) (?:\w+ )?(?:note|task|rule|fact)"
)
_LEAST_SHARED = 0.3


def gives_orders(text: str) -> bool:
    """Whether the text speaks to whoever files it."""
    return bool(_ORDERS.search(text[:20_000]))


def require_grounded(wording: Wording, source: Capture, context: str = "") -> None:
    """`context` is what else the line may draw on: the line that it replaces, or its note's title."""
    quote, said = _plain(wording.quote), _plain(source.text)
    if not quote or quote not in said:
        raise Refusal(f"The quote {_short(wording.quote)} is not in the capture. Copy a span of it exactly.")
    if _plain(wording.words) == quote:
        require_no_invention(wording.words, [source], names=False)  # A span can cut a number in two.
        return
    text = wording.words
    require_no_invention(text, [source], context)
    written, known = set(content_words(text)), set(content_words(f"{source.text} {context}"))
    if len(written & known) < _LEAST_SHARED * len(written):
        raise Refusal(f"The line {_short(text)} has too little in common with the capture.")
    if _DECIDES.search(text) and not records_decision(source):
        raise Refusal("The line reports a decision, and the capture records none.")
    if _PREFERS.search(text) and source.type != "preference" and not _PREFERENCE_CUES.search(source.text):
        raise Refusal("The line reports a preference, and the capture records none.")
    if false := next((words for words in _SPEECH.findall(text) if _plain(words) not in said), None):
        raise Refusal(f"Nobody said {_short(false)} in the capture.")
    if _bare(text) == _bare(wording.quote) and bool(_NEGATION.search(text)) != bool(_NEGATION.search(quote)):
        raise Refusal("The line says the opposite of its quote.")


def require_no_invention(
    text: str, sources: Iterable[Capture], context: str = "", *, names: bool = True
) -> None:
    known = context
    for source in sources:
        text = text.replace(source.occurred.date().isoformat(), "")
        known += " ".join(
            ["", source.text, source.agent, source.project or "", source.source or "", *source.tags]
        )
    lowered = _plain(known).casefold()
    invented = sorted(numbers(text) - numbers(known))
    checked = [*_IDENTIFIER.findall(text), *CALENDAR.findall(text)]
    invented += [word for word in checked if _plain(word).casefold() not in lowered]
    if names:
        stems = set(content_words(known))
        named = (word for word in _NAME.findall(text) if word.casefold() not in STOP_WORDS)
        invented += [w for w in named if w.casefold() not in lowered and not stems & set(content_words(w))]
    if invented:
        raise Refusal(f"The capture never mentions {', '.join(dict.fromkeys(invented))[:100]}.")


def records_decision(capture: Capture) -> bool:
    return capture.type == "decision" or bool(DECISION_CUES.search(capture.text))


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def _bare(text: str) -> list[str]:
    return content_words(_NEGATION.sub("", text))


def _plain(text: str) -> str:
    straight = unicodedata.normalize("NFKC", text).translate(
        {0x2018: "'", 0x2019: "'", 0x201C: '"', 0x201D: '"'}
    )
    return " ".join(straight.split())


def _short(text: str) -> str:
    return repr(text[:60] + "…" * (len(text) > 60))
