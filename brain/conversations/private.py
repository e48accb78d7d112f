"""What the person asks not to be kept, and an agent's repetition of it."""

import re
from binascii import crc32
from typing import Literal

from ..text.fences import without_fenced
from ..text.sentences import split_sentences
from ..text.stop_words import STOP_WORDS

_SPAN = r"(?is)(?<!`)<private>(.*?)(?:</private>|\Z)"
_NOT = r"\b(?:do not|don['’]?t|never|not to) "
_THIS = r"(?:any of )?(?:this|that|it|the following|what follows|the next bit)"
_WHAT = r"(?P<what>message|prompt|conversation|chat|session|exchange|part|bit|one)"
_WHERE = (
    r"(?:anywhere|(?:to|in|into) (?:your |the |my |long-term )*(?:memory|memories|vault|notes|nightclerk))"
)
_END = r"(?=[ ,]*(?:please|ok|okay)? *(?:[:;,.!?)\n—–]|- |but\b|$))"
_REQUEST = (
    rf"{_NOT}(?:save|store|record|capture|keep|log|put|write|add) {_THIS}(?: \w+)? {_WHERE}{_END}"
    rf"|{_NOT}(?:save|store|record|capture|keep|log|remember) this {_WHAT}{_END}"
    rf"|{_NOT}(?:remember|memori[sz]e) (?:any of )?(?:this|the following) *(?:[:,—–]|- )"
    rf"|(?:^|[.!?(,] *|please )(?:do not|don['’]?t) (?:save|store|record|remember|memori[sz]e) "
    rf"(?:any of )?(?:this|the following){_END}"
    rf"|{_NOT}write {_THIS} down{_END}|(?:^|[.!(,] *|is |keep {_THIS} )off the record{_END}"
    rf"|\bkeep {_THIS} out of (?:your |the )?memory{_END}"
)
_IN_RUSSIAN = (
    r"(?:\bне (?:сохраняй|записывай|запоминай)(?:те)?(?: пожалуйста)? "
    r"(?:это(?: сообщение)?|этот (?:разговор|чат|диалог)|эту (?:переписку|сессию)"
    r"|(?:это )?(?:в (?:свою )?памят[ьи]|нигде))"
    r"|\bэто не (?:сохраняй|записывай|запоминай)(?:те)?|\bне для (?:записи|протокола))"
    r"(?=[ ,]*(?:пожалуйста)? *(?:[:;,.!)\n—–]|- |но\b|$))"
)
_CUES = ("not ", "n't", "n’t", "dont", "never", "record", "memory")
_KEEPING = r"(?:save|store|record|capture|keep|log|put|write|add|remember|memori.e) [atiw]|record"
_WHOLE = ("conversation", "chat", "session", "разговор", "чат", "диалог", "переписку", "сессию")


def request_not_to_keep(text: str) -> Literal["exchange", "conversation"] | None:
    """What the person plainly asks, in English or Russian, not to be kept. "Don't save this file" asks nothing."""
    lowered = without_fenced(text).lower()
    found = re.search(_IN_RUSSIAN, lowered, re.MULTILINE) if "не " in lowered else None
    # Most prompts are spared the time that the long pattern takes to compile.
    if not found and any(cue in lowered for cue in _CUES) and re.search(_KEEPING, lowered):
        found = re.search(_REQUEST, lowered, re.MULTILINE)
    if not found:
        return None
    return "conversation" if any(word in found[0] for word in _WHOLE) else "exchange"


def without_private(text: str) -> tuple[str, list[int]]:
    """The text without its `<private>` spans, and checksums of the words that only they held."""
    if "<private>" not in text.lower():
        return text, []
    public = re.sub(_SPAN, "", text)
    return public.strip(), sorted(_checksums(" ".join(re.findall(_SPAN, text))) - _checksums(public))


def without_repeats(reply: str, private: list[int], *, least: int) -> str:
    """The reply without the sentences that hold `least` or more of the private words."""
    words = set(private)
    return "".join(
        "[private]" + sentence[len(sentence.rstrip()) :]
        if len(words & _checksums(sentence)) >= least
        else sentence
        for sentence in split_sentences(reply)
    )


def _checksums(text: str) -> set[int]:
    """Scripts that put no space between words are compared by pairs of characters."""
    words = re.findall(r"(?=([\u3040-\u9fff]{2}))|([^\W_\u3040-\u9fff]{3,})", text.casefold())
    return {
        crc32((pair or word).encode("utf-8", "replace")) for pair, word in words if word not in STOP_WORDS
    }
