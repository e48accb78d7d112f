"""The Messages API, at Anthropic or on a local server such as Ollama or llama.cpp."""

import os
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ....schemas.settings.claude import ClaudeSettings
from ...base.progress import while_beating
from .errors import Malformed, Misconfigured, ModelError, ModelUnavailable, Refused, SchemaFailed, TooLarge
from .json_text import answer_format
from .request import Request, Response

if TYPE_CHECKING:
    from anthropic import APIStatusError
    from anthropic.types import Message

LOCAL_ADDRESS = "http://127.0.0.1:11434"
"""Ollama's."""
_PAUSES = (0.5, 2.0)
"""Before each further try of a request that failed at once. Longer outages are the workflow's to wait out."""
_CACHED_PARTS = 4
_SMALLEST_CONTEXT = 2000
_BAD_IMAGE = ("media_processing_failed", "image_dimensions_too_large")


@dataclass(frozen=True)
class Api:
    settings: ClaudeSettings
    local: bool
    sees_images = True

    @property
    def name(self) -> str:
        return self.settings.model

    @property
    def _who(self) -> str:
        return "The local server" if self.local else "Claude's API"

    def lacks(self) -> str | None:
        if not self._key():
            return "Claude is turned on, but ANTHROPIC_API_KEY is not set. Set it where the workers run."
        return None

    def send(self, request: Request) -> Response:
        message = while_beating(lambda: self._create(request))
        usage = message.usage
        cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
        read, written = (usage.input_tokens or 0) + cached, usage.output_tokens or 0
        spent, stop = read + written, message.stop_reason
        if not request.image and self._was_cut(request.tokens, read):
            raise Misconfigured(
                f"{self._who} read only {read:,} of about {request.tokens:,} tokens, so its answer was not used. "
                "Give it a longer context (OLLAMA_CONTEXT_LENGTH, or llama.cpp's --ctx-size), "
                "and set claude.context_tokens to the same.",
                spent,
            )
        if stop in ("max_tokens", "model_context_window_exceeded"):
            raise TooLarge(f"The model's answer was cut short ({stop}).", spent)
        if stop == "refusal":
            raise Refused("The model declined to work on this text.", spent)
        if stop == "schema_enforcement_failed":
            raise SchemaFailed("The model could not put its answer in the form that was asked for.", spent)
        if stop != "end_turn":
            raise Malformed(f"The model stopped without finishing its answer ({stop}).", spent)
        return Response(
            "".join(block.text for block in message.content if block.type == "text"), read, written
        )

    def _was_cut(self, sent: int, read: int) -> bool:
        """Ollama drops what exceeds its context without a word, and the model then answers from the rest.

        `sent` is only an estimate, so `read` must be under half of it, or stop at a context's usual size.
        """
        if sent <= _SMALLEST_CONTEXT or read < (1 if self.local else _SMALLEST_CONTEXT):
            return False
        at_limit = self.local and any(abs(read - 2**power) <= 4 for power in range(11, 17))
        return read < (sent if at_limit else sent / 2)

    def _create(self, request: Request) -> "Message":
        import anthropic

        deadline, pauses = time.monotonic() + self.settings.timeout_seconds, list(_PAUSES)
        address = self.settings.base_url or (LOCAL_ADDRESS if self.local else None)
        # The SDK's own retries would each get the whole time limit, and each be paid for.
        with anthropic.Anthropic(api_key=self._key(), base_url=address, max_retries=0) as client:
            while True:
                try:
                    # Not `parse`, which raises on a cut answer, and loses the stop reason and the usage.
                    message = client.messages.create(
                        **self._body(request), timeout=max(0.1, deadline - time.monotonic())
                    )
                    break
                except anthropic.AnthropicError as error:
                    explained = self._explain(error, request)
                    again = isinstance(explained, ModelUnavailable) and not explained.tokens and pauses
                    if not again or time.monotonic() + (pause := _pause(error, pauses.pop(0))) >= deadline:
                        raise explained from error
                    time.sleep(pause)
        if not isinstance(message, anthropic.types.Message) or not message.usage:
            raise ModelUnavailable("Something other than a Messages API answered. Check claude.base_url.")
        return message

    def _key(self) -> str:
        """Always given, so that the SDK never looks for some other login. A local server never gets Anthropic's."""
        if self.local:
            return os.environ.get("NIGHTCLERK_LOCAL_KEY") or "none"
        return os.environ.get("ANTHROPIC_API_KEY", "")

    def _body(self, request: Request) -> dict[str, Any]:
        import anthropic

        system: list[dict[str, Any]] = [{"type": "text", "text": part} for part in request.system]
        if self.local or self.settings.base_url:  # Other servers ignore the schema field.
            system.insert(1, {"type": "text", "text": answer_format(request.answer)})
        for part in system[:_CACHED_PARTS]:
            part["cache_control"] = {"type": "ephemeral"}
        content = [
            *([request.image.block()] if request.image else []),
            {"type": "text", "text": request.content},
        ]
        output = {"format": {"type": "json_schema", "schema": anthropic.transform_schema(request.answer)}}
        return {
            "model": self.settings.model,
            "max_tokens": request.max_tokens,
            "system": system,
            "messages": [{"role": "user", "content": content}],
            "output_config": output | ({"effort": self.settings.effort} if self.settings.effort else {}),
        }

    def _explain(self, error: Exception, request: Request) -> ModelError:
        import anthropic

        if isinstance(error, anthropic.APITimeoutError):
            return ModelUnavailable(
                f"{self._who} gave no answer in {self.settings.timeout_seconds:g} seconds. "
                "If it needs longer, raise claude.timeout_seconds.",
                # A request that arrived may be charged for.
                0 if "Connect" in type(error.__cause__).__name__ else request.tokens,
            )
        if isinstance(error, anthropic.APIConnectionError):
            check = "that it is running" if self.local else "the network"
            return ModelUnavailable(f"{self._who} could not be reached. Check {check}, and claude.base_url.")
        if isinstance(error, anthropic.APIStatusError):
            return self._explain_status(error)
        kind = ModelUnavailable if isinstance(error, anthropic.APIError) else Misconfigured
        return kind(f"The call to the model failed: {error}. Check the [claude] settings.")

    def _explain_status(self, error: "APIStatusError") -> ModelError:
        status, code = error.status_code, error.error_code or ""
        said = str(error.api_message or error.message)[:300].rstrip(".")
        if code.endswith("spend_limit_reached"):
            return Misconfigured(
                f"The account has reached its spend limit: {said}. Raise the limit, or wait until it resets."
            )
        if code in _BAD_IMAGE:
            return Refused(f"{self._who} cannot read this image: {said}.")
        if status in (408, 409, 429) or status >= 500:
            return ModelUnavailable(f"{self._who} is busy or down (HTTP {status}). It will be tried again.")
        # An overlong prompt has no code of its own.
        if status == 413 or error.type == "exceed_context_size_error" or "prompt is too long" in said:
            return TooLarge(f"The request is too large for the model (HTTP {status}).")
        advice = {
            401: f"refused the key. Set a valid {'NIGHTCLERK_LOCAL_KEY' if self.local else 'ANTHROPIC_API_KEY'}",
            402: "wants payment. Add credit to the account",
            403: "does not allow this key to do that. Check the key's permissions",
            404: f"has no model {self.name}. Check claude.model and claude.base_url",
        }.get(status, f"rejected the request: {said}. Check the [claude] settings")
        return Misconfigured(f"{self._who} (HTTP {status}) {advice}.")


def _pause(error: Exception, usual: float) -> float:
    """What the server asks for, if it does."""
    asked = getattr(getattr(error, "response", None), "headers", {}).get("retry-after", "")
    return float(asked) if asked.isdecimal() else usual
