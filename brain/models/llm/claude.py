"""One call to Claude for one typed answer."""

import base64
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from ...base import telemetry
from ...base.progress import while_beating
from ...text.tokens import estimate_tokens
from ...vault import Vault
from .errors import KeyRejected, Malformed, ModelError, ModelUnavailable, OverBudget, Refused, TooLarge
from .spending import record_spending, spent_today

if TYPE_CHECKING:
    from anthropic.types import Message

Answer = TypeVar("Answer", bound=BaseModel)
Block = dict[str, Any]

_IMAGE_TOKENS = 1600
_SHORTEST_ANSWER = 1000


@dataclass(frozen=True)
class Reply(Generic[Answer]):
    value: Answer
    tokens: int
    """In and out together, cached ones included."""


@dataclass(frozen=True)
class Claude:
    vault: Vault

    @classmethod
    def for_vault(cls, vault: Vault) -> "Claude | None":
        """None unless the user has turned Claude on. A key in the environment is not asking."""
        return cls(vault) if vault.settings.claude.enabled else None

    def ask(
        self,
        answer: type[Answer],
        *,
        purpose: str,
        system: str | Sequence[str],
        content: str | Sequence[Block],
        max_tokens: int = 8000,
    ) -> Reply[Answer]:
        """Raises a `ModelError`. Each part of `system` is cached, so put the most stable one first."""
        import anthropic

        parts = [system] if isinstance(system, str) else [part for part in system if part]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else list(content)
        schema = anthropic.transform_schema(answer)
        texts = (*parts, json.dumps(schema), *(block.get("text", "") for block in blocks))
        size = sum(map(estimate_tokens, texts)) + _IMAGE_TOKENS * sum(
            block["type"] == "image" for block in blocks
        )
        cached = {"cache_control": {"type": "ephemeral"}}
        room = self._room_for_answer(size, max_tokens)
        # `create`, not `parse`: `parse` raises on a cut answer, and loses the stop reason and the usage.
        message = self._traced_create(
            max_tokens=room,
            system=[
                {"type": "text", "text": part, **(cached if n < 4 else {})} for n, part in enumerate(parts)
            ],
            messages=[{"role": "user", "content": blocks}],
            output_config={"format": {"type": "json_schema", "schema": schema}},
        )
        tokens = _input_tokens(message) + message.usage.output_tokens
        record_spending(self.vault, tokens, purpose)
        if message.stop_reason == "max_tokens" and room < max_tokens:
            raise self._over_budget(tokens)
        return Reply(_typed(message, answer, tokens), tokens)

    def _room_for_answer(self, request_tokens: int, wanted: int) -> int:
        left = self.vault.settings.claude.token_budget - spent_today(self.vault) - request_tokens
        if left < min(wanted, _SHORTEST_ANSWER):
            raise self._over_budget()
        return min(wanted, left)

    def _over_budget(self, tokens: int = 0) -> OverBudget:
        budget = self.vault.settings.claude.token_budget
        return OverBudget(
            f"Today's budget of {budget:,} tokens does not cover this. Wait a day, or raise claude.token_budget.",
            tokens,
        )

    def _traced_create(self, **request: Any) -> "Message":
        model = self.vault.settings.claude.model
        asked = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": "anthropic",
            "gen_ai.request.model": model,
        }
        with telemetry.span(
            f"chat {model}", {**asked, "gen_ai.request.max_tokens": request["max_tokens"]}
        ) as answered:
            message = while_beating(lambda: self._create(**request))
            answered["gen_ai.response.model"] = message.model
            answered["gen_ai.usage.input_tokens"] = _input_tokens(message)
            answered["gen_ai.usage.output_tokens"] = message.usage.output_tokens
        return message

    def _create(self, **request: Any) -> "Message":
        import anthropic

        settings = self.vault.settings.claude
        # Passed explicitly, so that the SDK never goes looking for some other login.
        if not (key := os.environ.get("ANTHROPIC_API_KEY")):
            raise KeyRejected(
                "Claude is turned on, but ANTHROPIC_API_KEY is not set. Set it where the workers run."
            )
        try:
            with anthropic.Anthropic(
                api_key=key, base_url=settings.base_url, timeout=settings.timeout_seconds
            ) as client:
                message = client.messages.create(model=settings.model, **request)
        except anthropic.AnthropicError as error:
            raise _explain(error, settings.model) from error
        if not isinstance(message, anthropic.types.Message) or not message.usage:
            raise ModelUnavailable("Something other than Claude's API answered. Check claude.base_url.")
        return message


def image_block(data: bytes, media_type: str = "image/png") -> Block:
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}
    return {"type": "image", "source": source}


def _input_tokens(message: "Message") -> int:
    usage = message.usage
    return (
        usage.input_tokens + (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    )


def _typed(message: "Message", answer: type[Answer], tokens: int) -> Answer:
    if message.stop_reason in ("max_tokens", "model_context_window_exceeded"):
        raise TooLarge(f"Claude's answer was cut short ({message.stop_reason}).", tokens)
    if message.stop_reason == "refusal":
        raise Refused("Claude declined to work on this text.", tokens)
    if message.stop_reason != "end_turn":
        raise Malformed(f"Claude stopped without finishing its answer ({message.stop_reason}).", tokens)
    try:
        return answer.model_validate_json(
            "".join(block.text for block in message.content if block.type == "text")
        )
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the top"
        raise Malformed(
            f"Claude's answer does not fit the schema at {place}: {first['msg']}.", tokens
        ) from error


def _explain(error: Exception, model: str) -> ModelError:
    import anthropic

    if isinstance(error, anthropic.APIConnectionError):
        return ModelUnavailable(
            f"Claude's API could not be reached ({error}). Check the network and claude.base_url."
        )
    if not isinstance(error, anthropic.APIStatusError):
        kind = ModelUnavailable if isinstance(error, anthropic.APIError) else KeyRejected
        return kind(f"The call to Claude failed: {error}. Check ANTHROPIC_API_KEY and the [claude] settings.")
    status, said = error.status_code, error.message[:300]
    if status in (408, 409, 429) or status >= 500:
        return ModelUnavailable(f"Claude's API is busy or down (HTTP {status}). It will be tried again.")
    if status == 413 or "too long" in said:
        return TooLarge(f"The request is too large for Claude (HTTP {status}).")
    advice = {
        401: "refused the key. Set a valid ANTHROPIC_API_KEY",
        402: "wants payment. Add credit to the account",
        403: "does not allow this key to do that. Check the key's permissions",
        404: f"has no model {model}. Check claude.model and claude.base_url",
    }.get(status, f"rejected the request: {said}. Check the [claude] settings")
    return KeyRejected(f"Claude's API (HTTP {status}) {advice}.")
