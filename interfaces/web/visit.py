"""One request, as a page sees it."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date
from functools import cached_property
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import parse_qsl, quote, unquote, urlencode

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from ...schemas.errors import BadInput
from ..brain import Brain
from . import urls
from .guard import TOKEN
from .markup.references import References
from .rendering import render

Item = TypeVar("Item")

# An address carries only the key, so a link cannot put words in our mouth.
_NOTICES = {
    "captured": "Captured. It can be searched now, and the next night files it.",
    "duplicate": "That was captured already.",
    "outbox": "The store cannot be reached. The capture is safe in this machine's outbox.",
    "dropped": "In the drop folder. Each document becomes a note once it has been read.",
    "retrying": "It will be read again.",
    "removed": "Taken out of the drop folder.",
    "undone": "Undone.",
    "reopened": "Undone. What it had filed now waits in Review.",
    "dismissed": "The reported failures have been cleared.",
    "saved": "Saved.",
    "unchanged": "Nothing needed changing.",
    "relayed": "This machine is not the vault's home, so the change waits for the next night there.",
    "ticked": "Ticked.",
    "unticked": "Open again.",
    "corrected": "Corrected.",
    "moved": "Moved.",
    "withdrawn": "Dropped. The stream keeps what was said.",
    "renamed": "Renamed, with every link to it.",
    "merged": "Merged. The old name is now an alias of this note.",
}
_ONCE = (TOKEN, "done", "change")


class Paged(NamedTuple, Generic[Item]):
    items: list[Item]
    number: int
    more: bool


class Visit:
    def __init__(
        self, brain: Brain, addresses: Mapping[str, str | None], request: Request, form: FormData
    ) -> None:
        self.brain, self.views, self.addresses, self.form = brain, brain.views, addresses, form
        self.query, self.named = request.query_params, request.path_params
        self.brain.agent = None  # A person is here, whatever NIGHTCLERK_AGENT was when `up` started.
        self.route = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
        self.kept = {name: value for name, value in self.query.items() if name not in _ONCE}
        here = quote(self.route, errors="replace") + (f"?{urlencode(self.kept)}" if self.kept else "")
        urls.back.set(self.given("back") or (here if request.method == "GET" else ""))

    @cached_property
    def references(self) -> References:
        return References(self.views)

    def field(self, name: str) -> str:
        return value if isinstance(value := self.form.get(name), str) else ""

    def given(self, name: str) -> str:
        """From the form, else from the query."""
        return self.field(name) or self.query.get(name, "")

    def number(self, name: str, default: int = 1) -> int:
        given = self.given(name) or str(default)
        if not re.fullmatch(r"[1-9][0-9]{0,8}", given):
            raise BadInput(f"`{name}` must be a whole number from 1.")
        return int(given)

    def day(self, name: str) -> date | None:
        with suppress(ValueError):
            return date.fromisoformat(given) if (given := self.given(name)) else None
        raise BadInput(f"`{name}` must be a day, such as 2026-03-04.")

    def paged(self, items: Iterable[Item], size: int, *, at: int | None = None) -> Paged[Item]:
        """The part that `page` asks for, or else the one with the item at that index."""
        number = self.number("page", 1 + (at or 0) // size)
        found = list(islice(items, (number - 1) * size, number * size + 1))
        return Paged(found[:size], number, len(found) > size)

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        frame = {
            "vault_name": self.views.name,
            "questions": self.views.question_count(),
            "notice": _NOTICES.get(self.query.get("done", "")),
            "change": self.query.get("change"),
        }

        def page_url(number: int) -> str:
            kept = {name: value for name, value in self.kept.items() if name not in ("at", "lines")}
            return urls.url(self.route) + "?" + urlencode({**kept, "page": number})

        common = {"frame": frame, "page_url": page_url, "back": urls.back.get(), "zone": self.views.zone}
        return render(template, status, **common, **values)

    def redirect(self, route: str, fragment: str = "", /, **query: object) -> Response:
        """A client without cookies keeps its token."""
        return RedirectResponse(urls.url(route, fragment, **{**query, TOKEN: self.query.get(TOKEN)}), 303)

    def go_back(self, otherwise: str, fragment: str = "", **query: object) -> Response:
        """To the page that the form came from. It is always below our own base."""
        route, _, asked = (self.given("back") or quote(otherwise)).partition("?")
        return self.redirect(
            "/" + unquote(route).lstrip("/"), fragment, **{**dict(parse_qsl(asked)), **query}
        )
