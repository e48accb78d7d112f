"""A place as the caller sees it: the passage, where it is, why it matched, and within a budget."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from ...schemas.search import Hit
from ..index.evidence import Evidence
from ..text.sentences import split_sentences
from ..text.terms import count_terms
from ..text.tokens import clip, estimate_tokens
from .relevance import SIMILAR
from .superseded import Place

MAX_HIT_TOKENS = 1000
_SMALLEST_EXCERPT = 30
_LONGEST_PART = 300
_MOST_JOINED_TOKENS = 320


def reasons(evidence: Evidence, at: int) -> list[str]:
    """Why candidate number `at` matched."""
    held = [match for match, holds in zip(evidence.terms, evidence.holds[:, at], strict=True) if holds]
    exact = [match.keyword.word for match in held if match.keyword.exact]
    words: list[str] = []
    for match in held:
        word = match.keyword.word
        if match.keyword.weight >= 0.4 or not any(
            word in other.keyword.word for other in held if other is not match
        ):
            words += (
                [] if match.keyword.exact else [f"{word} (as {match.found_as})" if match.found_as else word]
            )
    similarity = float(evidence.similarity[at])
    found = [f"exact: {', '.join(exact)}"] if exact else []
    found += ["the note's name"] if evidence.name[at] else []
    found += [f"words: {', '.join(words[:8])}"] if words else []
    if similarity >= SIMILAR or not (found or math.isnan(similarity)):
        found.append(f"meaning: {similarity:.2f}")
    if evidence.date[at]:
        found.append(f"date: {'' if evidence.date[at] == 1 else 'near '}{evidence.periods[0].words}")
    return found or ["next to a passage that matched"]


def make_hit(place: Place, why: Sequence[str], by: str | None, live_note: str | None) -> Hit:
    card, passage = place.section.card, place.passage
    edition = card.value("replaced_by") if card.kind == "archive" else None  # a source's newer edition
    replaced_by = place.replaced_by or (edition and f"{edition.strip('[]').partition('|')[0]}.md") or None
    replaced = [f"{'likely ' if place.likely else ''}replaced"] if replaced_by else []
    return Hit(
        path=card.path,
        heading=passage.heading if passage.role != "capture" else "",
        lines=(passage.first_line, passage.last_line),
        text=passage.text,
        score=round(place.score, 4),
        why="; ".join(
            [*why, *place.remarks, *replaced, *(["not filed yet"] if card.kind == "inbox" else [])]
        ),
        date=passage.day,
        replaced_by=replaced_by,
        title=card.title,
        kind=card.kind,
        id=passage.ids[0] if passage.ids else None,
        by=by,
        project=passage.project or card.project,
        live_note=live_note,
        source=card.title if "source" in (card.kind, card.type) else None,
        page=passage.page,
        **json.loads(passage.figure or "{}"),
    )


def joined(hits: Iterator[Hit]) -> Iterator[Hit]:
    """Where the two best hits are one stretch of prose, they are shown as one, in the order of the note."""
    best = list(islice(hits, 2))
    if len(best) == 2 and _run_on(*(pair := sorted(best, key=lambda hit: hit.lines))):
        first, second = pair
        text = first.text + "\n" * (second.lines[0] - first.lines[1]) + second.text
        best = [best[0].model_copy(update={"text": text, "lines": (first.lines[0], second.lines[1])})]
    yield from best
    yield from hits


def _run_on(first: Hit, second: Hit) -> bool:
    is_prose = not any(hit.id or hit.label or hit.replaced_by or _header(hit) for hit in (first, second))
    is_together = (first.path, first.heading, first.page) == (second.path, second.heading, second.page)
    is_short = estimate_tokens(first.text + second.text) <= _MOST_JOINED_TOKENS
    return is_prose and is_together and is_short and second.lines[0] - first.lines[1] == 1


def _header(hit: Hit) -> str:
    """The line of a table's column names, where it was put before later rows."""
    first = hit.text.partition("\n")[0]
    is_added = not hit.id and "|" in first and hit.text.count("\n") == hit.lines[1] - hit.lines[0] + 1
    return f"{first}\n" if is_added else ""


def pack(hits: Iterable[Hit], evidence: Evidence, budget: int | None) -> list[Hit]:
    """The hits in order while they fit. Each costs its text and, once, its note's path and its heading."""
    packed, left, labelled = [], math.inf if budget is None else budget, set[str]()
    for hit in hits:
        labels = {hit.path, hit.heading} - labelled
        left -= sum(map(estimate_tokens, labels))
        if packed and left < min(_SMALLEST_EXCERPT, estimate_tokens(hit.text)):
            break
        room = int(min(left if packed or left >= _SMALLEST_EXCERPT else budget or 0, MAX_HIT_TOKENS))
        packed.append(hit if estimate_tokens(hit.text) <= room else _excerpt(hit, evidence, room))
        labelled |= labels
        left -= estimate_tokens(packed[-1].text)
    return packed


def _excerpt(hit: Hit, evidence: Evidence, tokens: int) -> Hit:
    """The stretch of lines or sentences that fits, around the one that matches best."""
    if header := _header(hit):
        header = header if 2 * estimate_tokens(header) <= tokens else ""
        rows = hit.model_copy(update={"text": hit.text.partition("\n")[2]})
        rows = _excerpt(rows, evidence, tokens - estimate_tokens(header))
        return rows.model_copy(update={"text": header + rows.text})
    parts = [
        sentence[at : at + _LONGEST_PART]
        for sentence in split_sentences(hit.text)
        for at in range(0, len(sentence), _LONGEST_PART)
    ]

    def worth(at: int) -> float:
        terms, _ = count_terms(parts[at])
        return sum(
            match.weight for match in evidence.terms if (match.found_as or match.keyword.term) in terms
        )

    first = last = max(range(len(parts)), key=worth)
    left = tokens - estimate_tokens(parts[first])
    while True:
        sides = [
            at for at in (last + 1, first - 1) if 0 <= at < len(parts) and estimate_tokens(parts[at]) <= left
        ]
        if not sides:
            break
        chosen = sides[(last - first) % len(sides)]
        first, last, left = min(first, chosen), max(last, chosen), left - estimate_tokens(parts[chosen])
    text = clip("".join(parts[first : last + 1]).rstrip(), tokens)
    start = hit.lines[0] + "".join(parts[:first]).count("\n")
    lines = hit.lines if hit.image is not None else (start, start + text.count("\n"))
    return hit.model_copy(update={"text": text, "lines": lines})
