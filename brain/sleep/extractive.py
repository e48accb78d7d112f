"""A summary without a model: the note's own sentences that say the most for their length."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from ..markdown import Note
from ..text.links import without_wikilinks
from ..text.literals import literals
from ..text.sentences import sentences
from ..text.terms import content_words
from ..text.tokens import clip, estimate_tokens
from .passages import NOT_PROSE, passages, plain

_LONGEST_POINT = 70
_MOST_POINTS = 20_000
_LONGEST_LEAD_IN = 10
_OPENINGS = (3, 1.5)  # A note says what it is about in its first sentences.
_LISTED = re.compile(r"\s*(?:[-*+|]|\d{1,9}[.)])\s|\s{2}")
_MEASURE = re.compile(r"\b\d[\d.,]*[ -]?(?:%|[A-Za-z]+\b)")
_FIRM = re.compile(
    r"(?i)\b(?:must|never|always|only|cannot|not|default|requires?d?|needs?|should|recommend\w*|prefer|decided?"
    r"|because|deprecated|important|warning|we (?:propose|show|find|present))\b"
)
_LEANING = re.compile(
    r"(?i)(?:this|these|that|it|they|here|also|however|and|but|so|for example|see|for more)\b"
)
_ABOUT_ITSELF = re.compile(
    r"(?i)\bthis (?:guide|page|note|section|document|article) (?:will|describes|explores)"
)
_ABSTRACT = re.compile(r"(?i)abstract|summary|executive summary")
_APPARATUS = re.compile(
    r"(?i)^(?:fig(?:ure|\.)|table) ?\d|^\(|copyright|©|\bet al\b|all rights reserved|doi\.org|\w@\w+\."
)
_CONCLUDING = re.compile(
    r"(?i)summary|abstract|conclusion|decision|recommend|result|overview|key |tl;?dr|limit"
)
_TRAILING = re.compile(r"(?i)what'?s next|see also|references|bibliography|acknowledg|getting help|contents")


class Point(NamedTuple):
    place: tuple[int, int]
    text: str
    label: str
    """What a list item is an item of. Without it, a line under "Non-goals" would read as a goal."""
    section: int
    words: frozenset[str]
    weight: float
    tokens: int


def choose_points(note: Note, tokens: int, taken: Collection[int] = ()) -> dict[tuple[int, int], str]:
    """List items of at most `tokens` in all, by their place. The lines in `taken` are kept some other way."""
    points = list(
        {(point.label, point.text): point for point in islice(_points(note, taken), _MOST_POINTS)}.values()
    )
    counts = Counter(word for point in points for word in point.words)
    headed = set(content_words(" ".join([note.title, *(heading.text for heading in note.headings)])))
    worth = {word: math.log(1.6 + count) + 0.5 * (word in headed) for word, count in counts.items()}
    chosen: dict[tuple[int, str], list[Point]] = {}
    per_section: Counter[int] = Counter()

    def cost(point: Point) -> int:
        return point.tokens + (0 if (point.section, point.label) in chosen else estimate_tokens(point.label))

    def gain(point: Point) -> float:
        value = sum(worth[word] for word in point.words) * point.weight
        return value / (cost(point) + 5) * 0.9 ** per_section[point.section]

    # Gains mostly fall, so a point that still leads after being scored again is taken for the best.
    heap = sorted((-gain(point), at) for at, point in enumerate(points))
    while heap and tokens > 4:
        point = points[at := heapq.heappop(heap)[1]]
        if cost(point) > tokens:
            continue
        if heap and gain(point) < -heap[0][0]:
            heapq.heappush(heap, (-gain(point), at))
            continue
        tokens -= cost(point)
        chosen.setdefault((point.section, point.label), []).append(point)
        per_section[point.section] += 1
        worth.update({word: worth[word] * 0.35 for word in point.words})
    return dict(line for group in chosen.values() for line in _lines(sorted(group)))


def _lines(group: list[Point]) -> list[tuple[tuple[int, int], str]]:
    if label := group[0].label:
        return [(group[0].place, f"- {label}: " + "; ".join(point.text.rstrip(".") for point in group))]
    return [(point.place, f"- {point.text}") for point in group]


def _points(note: Note, taken: Collection[int]) -> Iterator[Point]:
    lines, headings = note.lines, note.headings
    section, seen, lead_in, openings = -1, 0, "", 0
    for line, passage in passages(note):
        while section + 1 < len(headings) and headings[section + 1].line < line:
            section, seen, lead_in = section + 1, 0, ""
            openings = 0 if _ABSTRACT.fullmatch(headings[section].text) else openings
        title = plain(headings[section].text) if section >= 0 else ""
        listed = bool(_LISTED.match(lines[line - 1]))
        lead_in = lead_in if listed else ""
        for order, text in enumerate(() if line in taken else _split(passage)):
            bare = without_wikilinks(text, "#")
            if text.endswith(":") and not listed and len(text.split()) <= _LONGEST_LEAD_IN:
                lead_in = text[:-1]
            elif len(words := frozenset(content_words(bare))) >= 2:
                label = lead_in or (title if listed and title != note.title else "")
                early = (
                    _OPENINGS[openings]
                    if openings < len(_OPENINGS) and len(words) > 3 and not _is_apparatus(bare)
                    else 0
                )
                weight = _weight(bare, len(words)) * (
                    early or (1.25 if seen == 0 else 1 if order == 0 else 0.9)
                )
                weight *= 1.4 if _CONCLUDING.search(title) else 0.3 if _TRAILING.search(title) else 1
                seen, openings = seen + 1, openings + bool(early)
                yield Point(
                    (line, order),
                    text,
                    label if bare == text else "",
                    section,
                    words,
                    weight,
                    estimate_tokens(bare + "- "),
                )


def _is_apparatus(text: str) -> bool:
    """Authors, dates, licences and captions: about the document, not from it."""
    words = re.findall(r"[^\W\d_]{2,}", text)
    names = len(words) >= 4 and sum(word.istitle() for word in words) > 0.75 * len(words)
    return names or bool(_APPARATUS.search(text))


def _split(passage: str) -> list[str]:
    """A cited line stays whole, so that no sentence is parted from its source."""
    text = plain(passage)
    if without_wikilinks(text, "#") != text:
        return [text]
    return [_shortened(sentence) for sentence in sentences(text) if not NOT_PROSE.match(sentence)]


def _shortened(sentence: str) -> str:
    short = clip(sentence, _LONGEST_POINT)
    # The cut must not make a new number or leave a link open.
    return sentence if short == sentence else re.sub(r"\[\[[^\]]*$|[!-~]*…$", "", short).rstrip() + " …"


def _weight(text: str, words: int) -> float:
    weight = 1 + 0.35 * bool(literals(text)) + 0.25 * ("`" in text) + 0.3 * bool(_FIRM.search(text))
    weight += 0.3 * bool(_MEASURE.search(text))
    if text.endswith(("?", ":")):
        weight *= 0.6
    elif weight == 1 and not text.endswith((".", "。")):
        weight *= 0.75
    if _ABOUT_ITSELF.search(text) or text.endswith("…"):
        weight *= 0.5
    if _is_apparatus(text):
        weight *= 0.15
    if text[0].islower() and text.endswith("."):  # The rest of a sentence that a page break cut.
        weight *= 0.5
    if _LEANING.match(text):
        weight *= 0.7
    letters = sum(map(str.isalpha, text)) / len(text)
    return weight * (0.6 if words < 4 else 1) * (0.4 if letters < 0.5 else 1)
