"""Names for new notes, taken from the words of their first lines."""

import re
from collections import Counter
from collections.abc import Sequence

from ....text.stop_words import BASE_FORMS, GERMAN_STOP_WORDS, STOP_WORDS
from ....text.terms import content_words, fold
from ....text.tokens import clip
from ....text.when import without_dates

_WORD = re.compile(r"[^\W_][\w+#'’]*(?:[./-]\w+)*|[,;:.!?()—]")
_LEAD = re.compile(
    r"(?i)(?:[\w-]+(?: [\w-]+)?: )?(?:(?:i|we) (?:think|suspect|believe)(?: that)? )?(?:how to )?"
    r"(?:(?:the )?(?:root |real )?(?:bug|cause|issue|problem|reason|culprit|fix) (?:was|is)(?: that)? )?"
)
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_AFTER_A_TOPIC = re.compile(r"[，。：；、！？,:\s\d是为从はが]|已经|我们?决定把?")
_VERBS = frozenset(
    """allow accept carry become break bring call cause change come contain cost cover crash decide default depend die
    drop end exceed expect expire fail fall find fix get give go handle hang happen hold ignore include keep last
    leave listen live load look make mean move need open own pass pay play prefer put raise reach read reject
    remain require reset return rise rotate run say see seem send serve set ship show sit speak stand start stay stop
    think store support switch take time try turn use wait want work write choose agree pick settle opt
    approve""".split()  # noqa: SIM905
)
_VERB_STEMS = frozenset(stem for verb in _VERBS for stem in content_words(verb))
_FILLER = frozenset(
    """let own off along somehow reminder apparently somebody someone nobody
    now yet already everything something
    still new old today yesterday instead per every one two three first last next currently actually really
    probably always never usually via using without within across around because since like least longer ago til till
    second seconds minute minutes hour hours day days week weeks month months""".split()  # noqa: SIM905
)
_NOUNS = ("child", "foot", "index", "man", "mouse", "person", "tooth", "woman")
_LONGEST = 4


def subject_of(text: str) -> str:
    """What a statement is about: its first noun phrase, as well as rules can tell."""
    phrases = phrases_of(text)
    if not phrases:
        return ""
    if len(phrases) > 1 and re.search(rf"{re.escape(phrases[0])} of (?:the )?{re.escape(phrases[1])}", text):
        return f"{phrases[0]} of {phrases[1]}"
    if re.match(rf"(?i)(?:the|our) {re.escape(phrases[0])}", text):
        return phrases[0]
    return next(
        (phrase for phrase in phrases[:2] if " " in phrase and not re.search(r"\d", phrase)), phrases[0]
    )


def purpose_of(decision: str) -> str:
    """What a decision is about, which outlasts what was chosen: `queue` in `use Redis for the queue`."""
    choice = re.split(r"\b(?:because|since|so that)\b|[;.] |, (?=we |it )", decision)[0]
    found = re.search(r"\bfor (.*)", choice)
    return (found and next(iter(phrases_of(found[1])), "")) or subject_of(choice) or subject_of(decision)


def title_for(texts: Sequence[str], *, decision: bool = False) -> str:
    """The phrase that most of the texts share; else the first one's subject, or two common phrases of many."""
    texts = [without_dates(text[:600]) or text for text in texts[:40]]
    if _UNSPACED.search(texts[0][:20]):
        pieces = (piece for piece in _AFTER_A_TOPIC.split(texts[0]) if len(piece) > 1)
        return clip(next(pieces, texts[0]), 16).removesuffix("…")
    subject = purpose_of if decision else subject_of
    counts: Counter[tuple[str, ...]] = Counter()
    spelled: dict[tuple[str, ...], str] = {}
    for text in texts[:40]:
        parts = {tuple(content_words(part)): part for phrase in phrases_of(text) for part in _parts(phrase)}
        counts.update(parts.keys())
        spelled = parts | spelled
    subjects = {word for text in texts[:40] for word in content_words(subject(text))}
    shared = [key for key, count in counts.items() if key and count >= max(2, min(len(texts), 40) / 2)]
    best = max(
        shared, key=lambda key: counts[key] * (1 + len(key)) * (1 + (key[-1] in subjects)), default=None
    )
    if best or len(texts) < 4:
        return capitalised(spelled[best] if best else subject(texts[0]) if decision else _named(texts[0]))
    first, *others = sorted(counts, key=lambda key: (-counts[key], -len(key), key)) or [()]
    second = next((key for key in others if counts[key] > 1 and not set(key) & set(first)), None)
    return capitalised(" and ".join(spelled[key] for key in (first, second) if key))


def _named(text: str) -> str:
    """One common word names nothing, unless it is the subject: `Row and transaction`, but `Pager`."""
    subject = subject_of(text)
    if " " in subject or not subject.islower() or re.match(rf"(?i)(?:the |our )?{re.escape(subject)}", text):
        return subject
    return " and ".join(list(dict.fromkeys([subject, *phrases_of(text)]))[:2])


def capitalised(phrase: str) -> str:
    first = phrase.partition(" ")[0]
    return (
        phrase[:1].upper() + phrase[1:]
        if re.fullmatch(r"[^\W\d_]+(?:[-'’][^\W\d_]+)*", first) and first.islower()
        else phrase
    )


def phrases_of(text: str) -> list[str]:
    """Runs of words with no stop word, verb, number or punctuation between them."""
    lead = _LEAD.match(text)
    words = _WORD.findall(re.sub(r"https?://\S+|\[\[|\]\]", " ", text[lead.end() if lead else 0 :][:600]))
    runs: list[list[str]] = [[]]
    for at, word in enumerate(words):
        if _breaks(
            word, words[at - 1].lower() if at else "", words[at + 1].lower() if at + 1 < len(words) else ""
        ):
            runs.append([])
        else:
            runs[-1].append(word)
    return [re.sub(r"['’]s$", "", " ".join(run[:_LONGEST])) for run in runs if run]


def _breaks(word: str, before: str, after: str) -> bool:
    lower = word.lower().replace("’", "'")
    if (
        not word[0].isalpha()
        or lower in _FILLER
        or lower.partition("'")[0] in STOP_WORDS
        or lower in STOP_WORDS
        or fold(lower) in GERMAN_STOP_WORDS
    ):
        return True
    if word[0].isupper() and before not in ("", ".", ":"):
        return False
    if before in ("the", "a", "an", "our", "its", "their", "each") or after in (
        "is",
        "are",
        "was",
        "were",
        "of",
    ):
        return False
    inflected = lower.endswith("s") and after in ("the", "a", "an", "every", "its", "all")
    return (
        is_verb(lower)
        or (lower in BASE_FORMS and BASE_FORMS[lower] not in _NOUNS)
        or inflected
        or (len(lower) > 4 and lower.endswith(("ed", "ly")) and not lower.endswith("eed"))
    )


def is_verb(word: str) -> bool:
    return any(stem in _VERB_STEMS for stem in content_words(word))


def _parts(phrase: str) -> list[str]:
    words = phrase.split()
    return [
        " ".join(words[start:stop])
        for start in range(len(words))
        for stop in range(start + 1, len(words) + 1)
    ]
