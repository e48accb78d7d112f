"""Review: each open question, answered with one click."""

import re
from typing import NamedTuple

from markupsafe import Markup
from starlette.responses import Response

from ....brain.text.links import without_citations
from ....schemas.errors import BadInput, NotFound
from ....schemas.routing import OpenQuestion
from ..captures import Row, rows_of
from ..markup.links import Links
from ..markup.markdown import render_markdown
from ..markup.plain import plain_words
from ..markup.typed import as_typed
from ..visit import Visit
from .changes import what_became_of

_PER_PAGE = 10
_QUOTE = re.compile(r"(?m)((?:^>.*\n?)+)")
_HOW_TO_ANSWER = re.compile(r"(?m)^Tick one box\. ?| `nightclerk move \S+ NOTE` sends it to any note\.")
"""The page has buttons in place of these sentences."""


class _Shown(NamedTuple):
    question: OpenQuestion
    body: Markup
    choices: list[str]
    captures: list[Row]


def show(visit: Visit) -> Response:
    questions = visit.brain.review().questions
    part = visit.paged(questions, _PER_PAGE)
    asked = {question.path for question in questions}
    return visit.page(
        "review",
        shown=[_shown(visit, question) for question in part.items],
        total=len(questions),
        answered=sum(question.answer is not None for question in questions),
        others=[path for path in visit.views.review_files() if path not in asked][:50],
        part=part,
    )


def answer(visit: Visit) -> Response:
    if not visit.field("choice"):
        raise BadInput("Send `choice`, the number of the answer.")
    page = visit.number("page")
    try:
        visit.brain.review(visit.named["id"], visit.number("choice"))
    except NotFound:
        return what_became_of(visit, visit.named["id"], NotFound("That question is no longer in Review."))
    return visit.redirect("/review", f"question-{visit.named['id']}", page=page if page > 1 else None)


def _shown(visit: Visit, question: OpenQuestion) -> _Shown:
    """Its quotations are somebody's words, so they are shown as typed."""
    views, links = visit.views, Links(visit.references, question.path)
    body = Markup("").join(
        Markup('<blockquote class="typed" dir="auto">{}</blockquote>').format(
            as_typed(re.sub(r"(?m)^> ?", "", without_citations(piece).rstrip()))
        )
        if at % 2
        else render_markdown(piece, links)
        for at, piece in enumerate(_QUOTE.split(_HOW_TO_ANSWER.sub("", question.body)))
    )
    captures = rows_of(visit, views.asked_about(question.path))
    return _Shown(question, body, [plain_words(choice) for choice in question.choices], captures)
