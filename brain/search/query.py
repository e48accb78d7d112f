"""One search, from a query and a corpus to its hits. No I/O but the models'."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...schemas.search import Filters, Hit
from ..index.corpus import Corpus
from ..index.rows import words_of
from ..models.transformer import Reranker
from ..vault.layout import Layout
from ..vault.vault import Vault
from .filters import readable, select
from .graph import live_note
from .hits import make_hit, pack, reasons
from .ranking import Evidence, Meaning, Weights, gather, refine
from .relevance import answering
from .superseded import Arranger

RERANKED = 20
_FIGURE_WEIGHTS = Weights(keywords=1.0, meaning=0.2, note=0.0, details=0.2)
_LOGIT_WEIGHT = 0.2
_LOOK_AHEAD = 8


class Request(NamedTuple):
    query: str
    limit: int
    budget: int | None
    figures: bool
    agent: str | None
    filters: Filters


def answer(
    corpus: Corpus, vault: Vault, request: Request, meaning: Meaning | None, reranker: Reranker | None
) -> list[Hit]:
    allowed = select(corpus, vault, request.filters, request.agent, request.figures)
    wanted = min(request.limit, request.budget // 20) if request.budget else request.limit
    evidence = gather(corpus, request.query, vault.now().date(), allowed, meaning, wanted)
    scores = refine(
        corpus, request.query, evidence, meaning, _FIGURE_WEIGHTS if request.figures else Weights()
    )
    order = _in_order(corpus, evidence, scores, np.flatnonzero(answering(evidence)))
    if reranker and len(order) > 1:
        scores = _reranked(corpus, request.query, evidence, scores, order[:RERANKED], reranker)
        order = _in_order(corpus, evidence, scores, order)
    if request.budget is None:
        order = _varied(corpus, evidence.rows, scores, order, request.limit)
    arranger = Arranger(corpus, allowed, readable(corpus, vault, request.agent), request.filters.as_of)
    hits = _hits(arranger, vault.layout, evidence, scores, order)
    return pack(islice(hits, request.limit), evidence, request.budget)


def _in_order(corpus: Corpus, evidence: Evidence, scores: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Ties go to the newer, and then by content, so the order does not depend on how the index grew."""
    rows = evidence.rows[chosen]
    return chosen[np.lexsort((corpus.key[rows], -corpus.day[rows], -scores[chosen].round(6)))]


def _varied(
    corpus: Corpus, rows: np.ndarray, scores: np.ndarray, order: np.ndarray, limit: int
) -> np.ndarray:
    """Further sections of notes already shown take at most half the places, while other notes score well."""
    first_of_note = np.zeros(len(order), bool)
    first_of_note[np.unique(corpus.note[rows[order]], return_index=True)[1]] = True
    repeats = ~first_of_note & corpus.prose[rows[order]]
    surplus = repeats & (np.cumsum(repeats) > (limit + 1) // 2)
    weak = scores[order] < 0.3 * scores[order[:1]].sum()
    shown = np.argsort(surplus | weak, kind="stable")
    return order[np.concatenate([np.sort(shown[:limit]), np.sort(shown[limit:])])]


def _reranked(
    corpus: Corpus, query: str, evidence: Evidence, scores: np.ndarray, top: np.ndarray, reranker: Reranker
) -> np.ndarray:
    passages = [corpus.passage(row) for row in evidence.rows[top].tolist()]
    logits = reranker.score(query, [f"{item.context}\n{words_of(item)}".strip() for item in passages])
    raised = scores.copy()
    raised[top] += _LOGIT_WEIGHT * (logits - logits.min())
    return raised


def _hits(
    arranger: Arranger, layout: Layout, evidence: Evidence, scores: np.ndarray, order: np.ndarray
) -> Iterator[Hit]:
    corpus = arranger.corpus
    rows, holds = evidence.rows.tolist(), (evidence.holds.T >= 1).tolist()
    ranked = [
        (rows[at], float(scores[at]), frozenset(number for number, held in enumerate(holds[at]) if held))
        for at in order.tolist()
    ]
    position = {row: at for at, row in enumerate(rows)}
    essential = frozenset(
        number
        for number, match in enumerate(evidence.matches)
        if match.keyword.exact or not match.keyword.word.islower()
    )
    places = arranger.current_first(arranger.distinct(ranked))
    leading = list(islice(places, _LOOK_AHEAD))
    leading_scores = [place.score for place in leading]
    leading = arranger.newest_first(leading, essential)
    for place, score in zip(leading, leading_scores, strict=True):
        place.score = score
    for group in (leading, places):
        for place in group:
            card, at = corpus.card_at(place.row), position.get(place.row)
            matched = at is not None and (evidence.holds[:, at].any() or not place.remarks)
            why = reasons(evidence, at) if at is not None and matched else []
            yield make_hit(place, card, why, arranger.author(place), live_note(corpus, layout, card))
