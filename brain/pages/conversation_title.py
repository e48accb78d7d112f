"""A conversation's title: the early words of the person that are most about what the rest was about."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ..text.fences import without_fenced
from ..text.sentences import sentences
from ..text.terms import content_words
from ..text.tokens import clip
from ..vault.captures.exchange import Exchange

_TITLE_TOKENS = 20
_CANDIDATE_TURNS = 8
_READ_CHARACTERS = 60_000
_LATER = 0.3
"""How much less each later prompt counts than the first."""
_REQUEST = re.compile(
    r"(?i)(?:(?:ok(?:ay)?|so|now|also|and|but|yes|no|great|good|please|pls|hi|hey|just|actually)\b[,.!]?\s+"
    r"|go ahead and |let['’]?s |(?:can|could|would) you |i(?: want|['’]d like| need)(?: you)? to |help me )*"
)
_NOT_WORDS = re.compile(r"https?://\S+|\[[^\[\]]{1,40}\]|(?<!\w)@|[`*]|^[\s>#-]+|^\d+[.)] ")
_FOLDERS = re.compile(r"(?<!\S)[~\w.:]*[/\\](?:[\w.-]+[/\\])+")


def title_of(exchanges: Sequence[Exchange]) -> str:
    """Falls back on the agent's words where the person only pasted."""
    said = "\n".join(without_fenced(turn.text) for exchange in exchanges for turn in exchange.turns)
    counts = Counter(content_words(said[:_READ_CHARACTERS]))

    def score(candidate: tuple[int, str]) -> float:
        position, phrase = candidate
        # A word counts by how often it comes back, and a long phrase is not better for its length alone.
        weights = sorted((math.log(counts[word] or 1) for word in set(content_words(phrase))), reverse=True)
        return sum(weight * 0.8**rank for rank, weight in enumerate(weights)) / (1 + _LATER * position)

    for speaker in ("person", "agent"):
        turns = [turn.text for exchange in exchanges for turn in exchange.turns if turn.speaker == speaker]
        if candidates := list(_phrases(turns[:_CANDIDATE_TURNS])):
            title = max(candidates, key=score)[1]
            return title[0].upper() + title[1:] if re.match(r"[^\W\d_]+ ", title) else title
    return "Conversation"


def _phrases(turns: Sequence[str]) -> Iterator[tuple[int, str]]:
    for position, turn in enumerate(turns):
        for number, sentence in enumerate(sentences(without_fenced(turn)[:1500])[:3]):
            words = " ".join(_FOLDERS.sub("", _NOT_WORDS.sub("", sentence)).split())
            request = _REQUEST.match(words)
            phrase = _shortened(words[request.end() if request else 0 :])
            if len(content_words(phrase)) >= 2:
                yield position + number, phrase


def _shortened(sentence: str) -> str:
    """Cut at a pause where there is one, and otherwise between words."""
    head = clip(sentence, _TITLE_TOKENS)
    if head != sentence:
        pauses = (
            found.start()
            for found in re.finditer(r"[,;:，、；：(（]| (?:that|which|and|so|but|to|in|for) ", head)
        )
        head = head[: max((at for at in pauses if at > len(head) / 2), default=len(head))]
    return head.rstrip(" .,;:!?…。，、！？")
