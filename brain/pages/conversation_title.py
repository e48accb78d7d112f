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
_OPENING = re.compile(
    # A word or two before a comma greet or agree, in any language. The rest only make it a request.
    r"(?i)(?:[^\W\d_]+(?: [^\W\d_]+)?, |(?:ok(?:ay)?|so|now|also|and|but|please|pls|hi|hey|just) "
    r"|go ahead and |let['’]?s |(?:can|could|would) you |i(?: want|['’]d like| need)(?: you)? to |help me )*"
)
_NAME = re.compile(r"`[^`]+`|\w\w[._]\w\w|[a-z][A-Z]|\d\d", re.ASCII)
"""Code, a file, or the number of a ticket."""
_NOT_WORDS = re.compile(
    r"https?://\S+|\[[^\[\]]{1,40}\]|(?<!\w)@|[*\"]|^/[\w:-]+ (?:\d[.)] )?|^[\s>#-]+|^\d+[.)] "
)
_FOLDERS = re.compile(r"(?<!\S)[~\w.:]*[/\\](?:[\w.-]+[/\\])+")


def title_of(exchanges: Sequence[Exchange]) -> str:
    """From the first prompt that names a subject, or from the agent's words where the person only pasted."""
    turns = [turn for exchange in exchanges for turn in exchange.turns]
    said = "\n".join(without_fenced(turn.text) for turn in turns)[:_READ_CHARACTERS]
    counts = Counter(content_words(said))

    def weight(phrase: str) -> float:
        return sum(math.log(1 + counts[word]) for word in set(content_words(phrase)))

    prompts, replies = (
        [without_fenced(turn.text)[:1500] for turn in turns if turn.speaker == who]
        for who in ("person", "agent")
    )
    prompts = prompts[:_CANDIDATE_TURNS]
    candidates = map(_phrases, [*filter(_is_telling, prompts), *prompts, *replies[:1]])
    if not (phrases := next(filter(None, candidates), None)):
        return "Conversation"
    # A later sentence leans on the first, so it must say twice as much to be taken.
    first = phrases[0]
    title = first if _NAME.search(first) else max(phrases, key=lambda one: weight(one) * (1 + (one is first)))
    title = title.replace("`", "")
    return title[0].upper() + title[1:] if re.match(r"[^\W\d_]+[ ']", title) else title


def _is_telling(prompt: str) -> bool:
    """It has several words that matter, or a name."""
    words = len(set(content_words(prompt))) - sum(map(_is_wide, prompt)) / 2
    return words >= _TELLING_WORDS or bool(_NAME.search(_NOT_WORDS.sub("", prompt)))


def _phrases(prose: str) -> list[str]:
    """The first sentences, each without its opening and cut to a title's width."""
    phrases, first = [], sentences(prose)[:3]
    for sentence in [sentence for sentence in first if not sentence.endswith(":")] or first:
        words = " ".join(_FOLDERS.sub("", _NOT_WORDS.sub("", sentence)).replace(" ,", ",").split())
        phrases.append(_shortened(_OPENING.sub("", words, count=1)))
    return [phrase for phrase in phrases if len(content_words(phrase)) >= 2]


def _shortened(sentence: str) -> str:
    """Cut at a pause where there is one, and otherwise between words."""
    widths = accumulate((letter != "`") + _is_wide(letter) for letter in sentence)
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
