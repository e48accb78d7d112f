"""A conversation's title: the first words of the person that say what it is about."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from ..text.fences import without_fenced
from ..text.sentences import sentences
from ..text.terms import content_words
from ..vault.captures.exchange import Exchange

_WIDEST = 72
"""In columns, of which a Chinese or Japanese character takes two."""
_CANDIDATE_TURNS = 4
_READ_CHARACTERS = 60_000
_TELLING_WORDS = 5
_REQUEST = re.compile(
    r"(?i)(?:(?:ok(?:ay)?|so|now|also|and|but|yes|no|great|good|please|pls|hi|hey|just|actually)\b[,.!]?\s+"
    r"|go ahead and |let['’]?s |(?:can|could|would) you |i(?: want|['’]d like| need)(?: you)? to |help me )*"
)
_NOT_WORDS = re.compile(
    r"https?://\S+|\[[^\[\]]{1,40}\]|(?<!\w)@|[`*\"]|^/[\w:-]+ (?:\d[.)] )?|^[\s>#-]+|^\d+[.)] "
)
_FOLDERS = re.compile(r"(?<!\S)[~\w.:]*[/\\](?:[\w.-]+[/\\])+")


def title_of(exchanges: Sequence[Exchange]) -> str:
    """From the first prompt that names a subject, or from the agent's words where the person only pasted."""
    turns = [turn for exchange in exchanges for turn in exchange.turns]
    said = "\n".join(without_fenced(turn.text) for turn in turns)[:_READ_CHARACTERS]
    counts = Counter(content_words(said))

    def weight(phrase: str) -> float:
        return sum(math.log(1 + counts[word]) for word in set(content_words(phrase)))

    prompts, replies = ([turn.text for turn in turns if turn.speaker == who] for who in ("person", "agent"))
    candidates = [*filter(None, map(_phrases, prompts[:_CANDIDATE_TURNS]))] or [
        *filter(None, map(_phrases, replies[:1]))
    ]
    if not candidates:
        return "Conversation"
    # Within a prompt, a later sentence must say twice as much as the first to be taken.
    best = [
        max(phrases, key=lambda phrase: weight(phrase) * (2 if phrase is phrases[0] else 1))
        for phrases in candidates
    ]
    title = next((phrase for phrase in best if _is_telling(phrase)), best[0])
    return title[0].upper() + title[1:] if re.match(r"[^\W\d_]+[ ']", title) else title


def _is_telling(phrase: str) -> bool:
    """It has several words that matter, or the number of a ticket or the like."""
    words = len(set(content_words(phrase))) - sum(map(_is_wide, phrase)) / 2
    return words >= _TELLING_WORDS or bool(re.search(r"\d\d", phrase))


def _phrases(turn: str) -> list[str]:
    phrases = []
    opening = sentences(without_fenced(turn)[:1500])[:3]
    for sentence in [sentence for sentence in opening if not sentence.endswith(":")] or opening:
        words = " ".join(_FOLDERS.sub("", _NOT_WORDS.sub("", sentence)).split())
        request = _REQUEST.match(words)
        phrases.append(_shortened(words[request.end() if request else 0 :]))
    return [phrase for phrase in phrases if len(content_words(phrase)) >= 2]


def _shortened(sentence: str) -> str:
    """Cut at a pause where there is one, and otherwise between words."""
    widths = accumulate(1 + _is_wide(letter) for letter in sentence)
    end = next((at for at, width in enumerate(widths) if width > _WIDEST), None)
    head = sentence[:end]
    if end:
        for pause in (r"[,;:，、；：(（]| (?:that|which|and|so|but|instead|prior|when) ", " "):
            if cuts := [found.start() for found in re.finditer(pause, head) if found.start() > end * 0.4]:
                head = head[: cuts[-1]]
                break
        else:
            return head
        while " " in head and not content_words(head.rpartition(" ")[2]):
            head = head.rpartition(" ")[0]
    return head.rstrip(" .,;:!?…。，、！？")


def _is_wide(letter: str) -> bool:
    return unicodedata.east_asian_width(letter) in "WF"
