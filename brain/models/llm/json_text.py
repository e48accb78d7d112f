"""Asking for JSON in words, and finding it in a reply, where nothing enforces a schema."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from .errors import Malformed

_ENVELOPES = ("structured_output", "result", "response")


def schema_of(answer: type[BaseModel]) -> dict[str, Any]:
    return _untitled(answer.model_json_schema())


def answer_format(answer: type[BaseModel]) -> str:
    schema = json.dumps(schema_of(answer), separators=(",", ":"), ensure_ascii=False)
    return f"# Your answer\n\nOne JSON object, and nothing else, in this schema: {schema}"


def as_one_text(answer: type[BaseModel], system: str | Sequence[str], content: str) -> str:
    """The whole prompt, for a program or for the user's own agent."""
    parts = [system] if isinstance(system, str) else system
    return "\n\n".join(part.strip() for part in (*parts, content, answer_format(answer)) if part) + "\n"


def json_in(text: str) -> Any:
    """The JSON object in `text`, which may stand in prose, a code fence or a headless agent's envelope."""
    value = _first_object(text)
    inner = next((value[key] for key in _ENVELOPES if value.get(key)), None)
    return _first_object(inner) if isinstance(inner, str) else inner if isinstance(inner, dict) else value


def first_fault(error: ValidationError) -> str:
    """Where an answer first fails its schema, and how."""
    first = error.errors()[0]
    return f"at {'.'.join(map(str, first['loc']))[:80] or 'the top'}: {first['msg']}"


def _first_object(text: str) -> dict[str, Any]:
    after_fence = 0 if text.lstrip().startswith("{") else max(0, text.find("```json"))
    # Only the outermost object counts: a part of a broken answer must not pass for the whole.
    starts = [
        start
        for opening in ('{"', "{\n", "{\r", "{ ", "{}")
        if (start := text.find(opening, after_fence)) >= 0
    ]
    if not starts:
        raise Malformed("The answer holds no JSON object.")
    try:
        value = json.JSONDecoder(strict=False).raw_decode(text, min(starts))[0]
        return json.loads(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace"))
    except json.JSONDecodeError as error:
        raise Malformed(f"The answer is not JSON: {error.msg}, at line {error.lineno}.") from error
    except (RecursionError, ValueError) as error:
        raise Malformed("The answer is not JSON: it nests too deeply or holds a huge number.") from error


def _untitled(schema: Any) -> Any:
    """Titles repeat the names, at a cost in tokens."""
    if isinstance(schema, dict):
        return {
            key: _untitled(value)
            for key, value in schema.items()
            if key != "title" or isinstance(value, dict)
        }
    return [_untitled(item) for item in schema] if isinstance(schema, list) else schema
