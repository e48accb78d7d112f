"""Search: passages, each with why it matched."""

from typing import NamedTuple

from markupsafe import Markup
from starlette.responses import Response

from ....brain.text.tokens import clip
from ....schemas.search import Hit
from ..markup.plain import highlighted, plain_words
from ..urls import mend_url, note_url
from ..visit import Visit

_HITS = 20
_EXCERPT_TOKENS = 110
_LEAD_IN = 80


class _Shown(NamedTuple):
    hit: Hit
    url: str
    headings: list[str]
    excerpt: Markup
    newer_url: str | None
    mend: str | None


def show(visit: Visit) -> Response:
    query, kind = visit.query.get("q", ""), visit.query.get("kind", "")
    result = visit.brain.search(query, limit=_HITS, kind=kind) if query.strip() else None
    return visit.page(
        "search",
        query=query,
        kind=kind,
        result=result,
        hits=[_shown(hit, query) for hit in (result.hits if result else ())],
    )


def _shown(hit: Hit, query: str) -> _Shown:
    newer, _, block = (hit.replaced_by or "").partition("#")
    return _Shown(
        hit=hit,
        url=note_url(hit.path, lines=hit.lines),
        headings=[plain_words(name) for name in hit.heading.split("#") if name and name != hit.title],
        excerpt=_excerpt(hit.text if hit.kind in ("stream", "inbox") else plain_words(hit.text), query),
        newer_url=note_url(newer, at=block) if newer else None,
        mend=mend_url(hit.id) if hit.id else None,
    )


def _excerpt(text: str, query: str) -> Markup:
    """A long passage starts just before its first matching word."""
    text = " ".join(text.split())
    if clip(text, _EXCERPT_TOKENS) != text:
        before, mark, _ = str(highlighted(text, query)).partition("<mark>")
        if mark and (start := text.rfind(" ", 0, max(0, len(Markup(before).unescape()) - _LEAD_IN))) > 0:
            text = "…" + text[start + 1 :]
    return highlighted(clip(text, _EXCERPT_TOKENS), query)
