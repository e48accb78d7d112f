"""One call to whichever model, for one typed answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from ....schemas.routing import Planner
from ...base import telemetry
from ...text.tokens import estimate_tokens
from ...vault import Vault
from . import spending
from .errors import Malformed, Misconfigured, ModelError, TooLarge
from .json_text import as_one_text, first_fault, json_in
from .request import Backend, Image, Request, Response

Value = TypeVar("Value")
Answer = TypeVar("Answer", bound=BaseModel)

ANSWER_TOKENS = 16_000
"""Thinking counts towards the limit, so even a short answer needs this much."""
_IMAGE_TOKENS = 1600
_LARGEST_PACKET = 40_000
"""Well within any large model, and small enough that one answer can deal with all of it."""


@dataclass(frozen=True)
class Reply(Generic[Value]):
    value: Value
    tokens: int
    """In and out together, cached ones included."""


@dataclass(frozen=True)
class Model:
    vault: Vault
    kind: Planner
    backend: Backend
    context_tokens: int

    @property
    def name(self) -> str:
        return self.backend.name

    @property
    def packet_tokens(self) -> int:
        """What a whole prompt should hold at most. The rest is for the answer, and for the estimate's error."""
        return min(_LARGEST_PACKET, self.context_tokens // 2)

    def ask(
        self,
        answer: type[Answer],
        *,
        purpose: str,
        system: str | Sequence[str],
        content: str,
        image: Image | None = None,
        max_tokens: int = ANSWER_TOKENS,
    ) -> Reply[Answer]:
        """Ask the model for an answer of a given type.

        Raises a `ModelError`. Each part of `system` is cached, so put the most stable one first.
        """
        reply = self.ask_json(
            answer, purpose=purpose, system=system, content=content, image=image, max_tokens=max_tokens
        )
        try:
            return Reply(answer.model_validate(reply.value), reply.tokens)
        except ValidationError as error:
            said = f"The model's answer does not fit the schema {first_fault(error)}."
            raise Malformed(said, reply.tokens) from error

    def ask_json(
        self,
        answer: type[BaseModel],
        *,
        purpose: str,
        system: str | Sequence[str],
        content: str,
        image: Image | None = None,
        max_tokens: int = ANSWER_TOKENS,
    ) -> Reply[Any]:
        """As `ask`, but not validated, for a caller that keeps the sound parts of a flawed answer."""
        if lack := self.backend.lacks():
            raise Misconfigured(lack)
        parts = [system] if isinstance(system, str) else [part for part in system if part]
        size = estimate_tokens(as_one_text(answer, parts, content)) + (_IMAGE_TOKENS if image else 0)
        if (fits := self.context_tokens - size) < spending.SHORTEST_ANSWER:
            raise TooLarge(
                f"About {size:,} tokens do not fit the {self.context_tokens:,} of claude.context_tokens."
            )
        wanted = min(max_tokens, fits)
        with spending.allowance(self.vault, size, wanted) as room:
            try:
                response = self._traced(Request(answer, parts, content, image, size, room))
            except ModelError as error:
                spending.record(self.vault, error.tokens, purpose)
                if isinstance(error, TooLarge) and error.tokens and room < wanted:
                    raise spending.over_budget(self.vault, error.tokens) from error
                raise
            tokens = response.input_tokens + response.output_tokens
            spending.record(self.vault, tokens, purpose)
        try:
            return Reply(json_in(response.text), tokens)
        except Malformed as error:
            raise Malformed(f"{self.name} did not answer as asked. {error}", tokens) from error

    def _traced(self, request: Request) -> Response:
        asked = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "anthropic" if self.kind == "claude" else self.kind,
            "gen_ai.request.model": self.name,
            "gen_ai.request.max_tokens": request.max_tokens,
        }
        with telemetry.span(f"chat {self.name}", asked) as answered:
            response = self.backend.send(request)
            answered["gen_ai.usage.input_tokens"] = response.input_tokens
            answered["gen_ai.usage.output_tokens"] = response.output_tokens
        return response
