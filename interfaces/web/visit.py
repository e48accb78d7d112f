"""One request, as a page sees it."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from ...schemas.errors import BadInput
from ..brain import Brain
from .guard import TOKEN
from .markup.references import References
from .rendering import render
from .urls import url

# An address carries only the key, so a link cannot put words in our mouth.
_NOTICES = {
    "captured": "Captured. It can be searched now, and the next night files it.",
    "duplicate": "That was captured already.",
    "outbox": "The store cannot be reached. The capture is safe in this machine's outbox.",
    "dropped": "In the drop folder. Each document becomes a note once it has been read.",
    "undone": "Undone.",
    "reopened": "Undone. What it had filed now waits in Review.",
    "dismissed": "The reported failures have been cleared.",
}


class Visit:
    def __init__(
        self, brain: Brain, addresses: Mapping[str, str | None], request: Request, form: FormData
    ) -> None:
        self.brain, self.views, self.addresses, self.form = brain, brain.views, addresses, form
        self.query, self.named = request.query_params, request.path_params
        self.brain.agent = None  # A person is here, whatever NIGHTCLERK_AGENT was when `up` started.

    @cached_property
    def references(self) -> References:
        return References(self.views)

    def field(self, name: str) -> str:
        return value if isinstance(value := self.form.get(name), str) else ""

    def number(self, name: str, default: int = 1) -> int:
        """From the form, else from the query."""
        given = self.field(name) or self.query.get(name) or str(default)
        if not re.fullmatch(r"[1-9][0-9]{0,8}", given):
            raise BadInput(f"`{name}` must be a whole number from 1.")
        return int(given)

    def page(self, template: str, **values: Any) -> Response:
        frame = {
            "vault_name": self.views.name,
            "questions": self.views.question_count(),
            "notice": _NOTICES.get(self.query.get("done", "")),
        }
        return render(template, frame=frame, **values)

    def redirect(self, route: str, fragment: str = "", **query: object) -> Response:
        """A client without cookies keeps its token."""
        return RedirectResponse(url(route, fragment, **query, **{TOKEN: self.query.get(TOKEN)}), 303)
