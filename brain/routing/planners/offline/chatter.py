"""Whether a text is talk or narration, which no later run would act differently for reading."""

import re
from itertools import pairwise

from ....text.sentences import sentences
from ....text.stop_words import STOP_WORDS
from ....text.terms import content_words
from .titles import is_verb

_SPEAKER = re.compile(r"\[?[A-Z][\w.'-]{1,20}(?: [A-Z][\w.'-]{1,20})?\]? ?: ")
_PLEASANTRY = re.compile(
    r"(?i)(?:^|[.!?,] +)(?:hi|hey|hello|thanks?|thank you|thx|cheers|wow|oh|ah|hmm+|huh|ugh|oops|phew|haha|lol|yeah"
    r"|yep|yes|yup|nope|ok(?:ay)?"
    r"|sure|cool|great|nice|awesome|amazing|perfect|congrat\w+|sorry|bye|good (?:morning|night|luck|job|work|to)"
    r"|morning|sounds|glad|got it|will do|no (?:problem|worries)|see you|take care|agreed|absolutely|definitely"
    r"|have a (?:good|great|nice)|totally|exactly|alright|all (?:right|good|quiet)|that's|that is"
    r"|that sounds)\b|谢谢|好的|你好|哈哈|ありがとう"
)
_NARRATION = re.compile(
    r"(?i)(?:(?:ok(?:ay)?|now|next|first|just|still|right),? )*(?:let me|let's (?:see|look|check"
    r"|try|start)|i'll|i will"
    r"|i(?:'m| am) (?:going|about|now|\w+ing)|about to|one (?:moment|sec)|hold on|brb|back (?:in|from|at|on)|on it"
    r"|(?:look|check|read|re-?read|runn|re-?runn|start|open|try|wait|work|think|tak|pick|wrapp|sign"
    r"|continu|resum|scroll"
    r"|skimm|search|digg|investigat|review|pull|grabb|head|go|kick|finish|gett|poke?|retry|rebas|catch)ing\b"
    r"|(?:looked|read|skimmed|opened|checked|re-?ran|ran|pulled)\b|nothing (?:new|to|much|else)"
    r"|no (?:news|changes?|updates?)"
    r"|(?:session|run) (?:start|end|finish)|done for|end of (?:day|run|session)"
    r"|(?:all )?tests (?:pass|are (?:passing|green)))"
)
_ALL_WELL = re.compile(
    r"(?i)^just an? |\b(?:looks?|looking|seems?|all|everything(?: is|'s)?) (?:fine|good|ok|okay"
    r"|green|normal|quiet|healthy)"
    r"|\bnothing (?:new|unusual|useful|interesting|to \w+)|\bas (?:usual|expected)\W*$|\bso far\W*$"
)
_PASSING = re.compile(
    r"(?i)\b(?:let me|let's|i'll|i will|will (?:check|look|report|update|ping|try|continue|get|pick|keep)"
    r"|later|for (?:now|today|the day)|right now|at the moment|in a (?:bit|sec|moment|minute)|wip|shortly"
    r"|standing by|stay tuned|(?:is|are) still \w+ing|in progress|under ?way|not sure|no idea|lunch|coffee"
    r"|(?:almost|nearly) (?:done|there)|moving on|on to the next|so far so good|any (?:thoughts|ideas)"
    r"|looks like|happy \w+day|a quick|i(?: have|'ve) (?:finished|read|looked|started))\b"
    r"|(?:\.\.\.|…|\b(?:is|are) (?:runn|build|load|compil|sync|deploy)ing\W*|\b(?:is|was) \w+ today\W*)$"
    r"|^(?:still|just|currently|that (?:took|was|went)|back (?:from|in|at|on|to)|ready|another|same here)\b"
)
_NAME = re.compile(r"(?<=[a-z] )(?!\w+day)[A-Z][a-z]")
_DOING = re.compile(
    r"(?i)(?:(?:re-?)?[a-z]{2,}ing|(?:re-?)?[a-z]{3,}ed|had|took|went|got|did|gave) (?:\w+ )?"
)
_ROUTINE = re.compile(
    r"(?i)\b(?:commit|branch|pr|diff|tests?|suite|build|logs?|files?|code|repo|docs|notes|ticket|thread|output|results"
    r"|standup|call|look|break|emails?|messages|comments|changes|terminal|editor|session|again"
    r"|dependencies)\W*(?:$|[,;.])"
)
_PERSONAL = re.compile(r"\b(?:I|(?i:me|my|mine|you|your|yours|ya|us|our))\b")
_INSTRUCTING = re.compile(
    r"(?i)\b(?:(?:if|when|whenever|lets?|allows?) you|you (?:can|may|might|need|want|must))\b"
)
_FEELING = re.compile(
    r"(?i)\b(?:awesome|amazing\w*|great|wonderful|lovely|beautiful|love[ds]?|fun|happy|glad|excit\w+|proud|grateful"
    r"|thrill\w*|inspir\w+|fe(?:el|lt)\w*|hope\w*|really|super|kinda|gonna|wanna|so much|such an?|special|tough|cool"
    r"|nice|enjoy\w*|appreciate\w*|interesting|curious|maybe|anyway)\b"
)
_VAGUE_START = re.compile(
    r"(?i)(?:it|that|this|they|those|these|he|she|there)(?:'s|'re| is| was| are| were| must| will|'ll)\b"
)
_TECHNICAL = re.compile(
    r"`[^`]+`|https?://|--[a-z]|\w[_/]\w|\w\.[a-z]{2,4}\b|\b[a-z]+[A-Z]|[A-Za-z]-?\d|\w\(\)"
)
_STATES = re.compile(r"(?i)\b[a-z]+[^s\W]s (?:the|an?|every|all|its|their|no)\b|\b(?:will|can|cannot|does)\b")
_VERB = re.compile(
    r"(?i)\b(?:is|am|are|was|has|have|takes|needs|requires|fails|breaks|causes|because|means|must|only|found|shows?)\b"
)


def has_substance(text: str) -> bool:
    """Whether there is a number, an identifier or a reason in it."""
    return bool(_TECHNICAL.search(text) or re.search(r"(?i)\d|\b(?:because|cause[ds]?|turned out)\b", text))


def signs_of_talk(text: str) -> dict[str, bool]:
    """Wording that counts for or against it."""
    anywhere = {
        "pleasantry": _PLEASANTRY, "all-well": _ALL_WELL, "passing": _PASSING, "name": _NAME, "routine": _ROUTINE,
        "personal": _PERSONAL, "feeling": _FEELING, "technical": _TECHNICAL, "verb": _VERB,
    }  # fmt: skip
    found = {name: bool(pattern.search(text)) for name, pattern in anywhere.items()}
    return found | {"narration": bool(_NARRATION.match(text)), "substance": has_substance(text)}


def is_chatter(text: str, *, cued: bool) -> bool:
    """`cued` says that it is worded like a decision, a task or the like, which counts in its favour."""
    speaker = _SPEAKER.match(text)
    said = re.sub(r"\[(?:image|shares)[^\]]*\]", "", text[speaker.end() :] if speaker else text).strip()[
        :1500
    ]
    words, technical = len(content_words(said)), bool(_TECHNICAL.search(said))
    fewest = 2 if technical or _VERB.search(said) or re.search(r"\d", said) else 3
    if words < fewest and len(said) < 200:
        return True
    if _NARRATION.match(said) and not cued:
        stated = _has_own_verb(said) and said.partition(" ")[0].endswith("ing") and not _PERSONAL.search(said)
        return (
            not stated
            and not (_VERB.search(said) and (has_substance(said) or _NAME.search(said)))
            and words < 20
        )
    asks_only = said.endswith(("?", "？")) and len(sentences(said)) == 1
    if not cued and (asks_only or (_ALL_WELL.search(said) and words < 8 and not has_substance(said))):
        return True
    if not cued and words < 9 and not has_substance(said) and _is_passing(said):
        return True
    prose = re.sub(r"`[^`]*`", "", said)
    talk = 2 * min(2, len(_PLEASANTRY.findall(prose)))
    talk += 2 * bool(re.search(r"[!！](?:\s|$)", prose)) + 2 * bool(re.search(r"[?？](?:\s|$)", prose))
    talk += bool(_PERSONAL.search(prose)) + bool(_VAGUE_START.match(prose))
    talk += min(2, len(_FEELING.findall(prose)))
    talk += bool(speaker and talk)
    substance = 3 * technical + bool(re.search(r"\d", said)) + 2 * cued
    substance += bool(_INSTRUCTING.search(prose)) * (1 if speaker else 2)
    return talk - substance >= 2


def _is_passing(said: str) -> bool:
    """A remark about the moment, or a routine act with no result: `Pushed the branch`, `Gathering context`."""
    if _NAME.search(said) and _VERB.search(said):
        return False
    if _PASSING.search(said):
        return True
    if _VERB.search(said) or _has_own_verb(said) or not (doing := _DOING.match(said)):
        return False
    first, *rest = doing[0].lower().split()
    acts_on = bool(rest) and rest[0] in STOP_WORDS | {"around", "things"}
    return acts_on and (first.endswith("ing") or bool(_ROUTINE.search(said)))


def _has_own_verb(said: str) -> bool:
    """Whether an opening such as `Running it twice` is the subject of a statement: `… corrupts the index`."""
    words = said.lower().split()
    follows_noun = (word for before, word in pairwise(words[1:-1]) if before not in STOP_WORDS)
    return bool(_STATES.search(" ".join(words[2:]))) or any(map(is_verb, follows_noun))
