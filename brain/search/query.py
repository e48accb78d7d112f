"""One search, from a query and a reader to its hits. No I/O but the models'."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...schemas.search import Hit
from ..index.evidence import Evidence
from ..index.reader import Reader
from ..models.transformer import Reranker
from .dated import by_named_days
from .hits import joined, make_hit, pack, reasons
from .ranking import CANDIDATES, Weights, refine
from .relevance import answering
from .superseded import Arranger

RERANKED = 20
_FIGURE_WEIGHTS = Weights(keywords=1.0, meaning=0.2, note=0.0)
_LOGIT_WEIGHT = 0.2
_LOOK_AHEAD, _EXPECTED = 8, 20
_REPEAT = 0.85  # what each section of a note after its second keeps of the score, compounded
_MOST_REPEATS = 4


class Request(NamedTuple):
    query: str
    limit: int
    budget: int | None
    now: datetime


def answer(reader: Reader, request: Request, reranker: Reranker | None) -> list[Hit]:
    wanted = min(request.limit, request.budget // 20) if request.budget else request.limit
    vector = reader.embedder.embed_query(request.query) if reader.embedder else None
    evidence = reader.evidence(request.query, vector, max(CANDIDATES, 2 * wanted))
    scores = refine(reader, request.query, evidence, _FIGURE_WEIGHTS if reader.wanted.figures else Weights())
    order = in_order(evidence, scores, np.flatnonzero(answering(request.query, evidence)))
    if reranker and len(order) > 1:
        scores = _reranked(reader, request.query, evidence, scores, order[:RERANKED], reranker)
        order = in_order(evidence, scores, order)
    scores = _varied(evidence, scores, order)
    order = in_order(evidence, scores, order)
    reader.expect(evidence.refs[order[: min(wanted, _EXPECTED) + 2]].tolist())
    hits = joined(_hits(reader, request, evidence, scores, order))
    return pack(islice(hits, request.limit), evidence, request.budget)


def in_order(evidence: Evidence, scores: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Ties go to the newer, and then by content, so the order does not depend on how the index grew."""
    return chosen[np.lexsort((evidence.key[chosen], -evidence.day[chosen], -scores[chosen].round(6)))]


def _varied(evidence: Evidence, scores: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Scores with which the best passage of another source goes before the sixth of one.

    A conversation is left whole, since its answer is often spread over several exchanges.
    """
    varied, seen = scores.copy(), Counter[int]()
    for at in order[evidence.is_part[order] & (evidence.said[order] == 0) & (scores[order] > 0)].tolist():
        whole = int(evidence.whole[at])
        varied[at] *= _REPEAT ** min(max(0, seen[whole] - 1), _MOST_REPEATS)
        seen[whole] += 1
    return varied


def _reranked(
    reader: Reader, query: str, evidence: Evidence, scores: np.ndarray, top: np.ndarray, reranker: Reranker
) -> np.ndarray:
    sections = map(reader.section, evidence.refs[top].tolist())
    logits = reranker.score(query, [f"{item.passage.context}\n{item.words}".strip() for item in sections])
    raised = scores.copy()
    raised[top] += _LOGIT_WEIGHT * (logits - logits.min())
    return raised


def _hits(
    reader: Reader, request: Request, evidence: Evidence, scores: np.ndarray, order: np.ndarray
) -> Iterator[Hit]:
    arranger = Arranger(reader)
    position = {ref: at for at, ref in enumerate(evidence.refs.tolist())}
    essential = frozenset(
        number
        for number, match in enumerate(evidence.terms)
        if match.keyword.exact or not match.keyword.word.islower()
    )
    places = arranger.places(evidence, scores, order)
    leading = list(islice(places, _LOOK_AHEAD))
    leading_scores = [place.score for place in leading]
    leading = arranger.newest_first(leading, essential)
    leading = by_named_days(leading, request.query, request.now, arranger.as_of)
    for place, score in zip(leading, leading_scores, strict=True):
        place.score = score
    for group in (leading, places):
        for place in group:
            at = position.get(place.section.ref)
            matched = at is not None and (evidence.holds[:, at].any() or not place.remarks)
            why = reasons(evidence, at) if at is not None and matched else []
            yield make_hit(place, why, arranger.author(place), reader.live_note(place.section.card))
