"""Review: each open question, answered with one click."""

import re
from typing import NamedTuple

from markupsafe import Markup
from starlette.responses import Response

from ....schemas.errors import BadInput
from ....schemas.routing import OpenQuestion
from ..markup.links import Links
from ..markup.markdown import render_markdown
from ..markup.plain import plain_words
from ..visit import Visit

_PER_PAGE = 50
_HOW_TO_ANSWER = re.compile(r"(?m)^Tick one box\. ?")  # Here there are buttons.


class _Shown(NamedTuple):
    question: OpenQuestion
    body: Markup
    choices: list[str]


def show(visit: Visit) -> Response:
    questions, page = visit.brain.review().questions, visit.number("page")
    asked = {question.path for question in questions}
    return visit.page(
        "review",
        shown=[_shown(visit, question) for question in questions[(page - 1) * _PER_PAGE : page * _PER_PAGE]],
        total=len(questions),
        answered=sum(question.answer is not None for question in questions),
        others=[path for path in visit.views.review_files() if path not in asked][:_PER_PAGE],
        page=page,
        more=len(questions) > page * _PER_PAGE,
    )


def answer(visit: Visit) -> Response:
    if not visit.field("choice"):
        raise BadInput("Send `choice`, the number of the answer.")
    page = visit.number("page")
    visit.brain.review(visit.named["id"], visit.number("choice"))
    return visit.redirect("/review", f"question-{visit.named['id']}", page=page if page > 1 else None)


def _shown(visit: Visit, question: OpenQuestion) -> _Shown:
    body = render_markdown(_HOW_TO_ANSWER.sub("", question.body), Links(visit.references, question.path))
    return _Shown(question, body, [plain_words(choice) for choice in question.choices])
