"""A capture as a file in the inbox: flat properties in JSON spelling, which is also YAML, then the words."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from ....schemas.capture import Capture
from ...base.ids import capture_id, digest, short_id
from ...text.encoding import plain_text
from ...text.secrets import mask_secrets
from .intake import PERSON

_LABELS = ("run", "project", "type", "basis", "source", "replaces", "trace", "conversation", "continues")


def details(capture: Capture) -> dict[str, Any]:
    """What is known about a capture beside its id and words, ready for JSON."""
    times = {"occurred": capture.occurred.isoformat(), "captured": capture.captured.isoformat()}
    fields = {**capture._asdict(), **times, "id": None, "text": None}
    return {name: value for name, value in fields.items() if value is not None and value != ()}


def from_details(identity: str, text: str, fields: Mapping[str, Any], fallback: datetime) -> Capture:
    """The reverse of `details`. A person may have edited them, so what makes no sense is left out."""
    confidence, tags = fields.get("confidence"), fields.get("tags")
    labels: dict[str, Any] = {name: str(fields[name]) for name in _LABELS if fields.get(name)}
    return Capture(
        id=identity,
        text=text,
        agent=str(fields.get("agent") or PERSON),
        occurred=_moment(fields.get("occurred"), fallback),
        captured=_moment(fields.get("captured"), fallback),
        confidence=confidence if isinstance(confidence, int | float) and 0 <= confidence <= 1 else None,
        tags=tuple(map(str, tags)) if isinstance(tags, list) else (),
        **labels,
    )


def render_capture(capture: Capture) -> bytes:
    properties = {"id": capture.id, **details(capture), "check": short_id(capture.text)}
    lines = (f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in properties.items())
    return f"---\n{''.join(lines)}---\n{capture.text}\n".encode()


def parse_capture(path: str, data: bytes, modified: datetime) -> Capture | None:
    """Any file's words as a capture, or None if it has none.

    Words that a person wrote or changed get an id of their own, so they are never taken for a repeat.
    """
    whole = plain_text(data).replace("\0", "")
    header, closed, body = whole.removeprefix("---\n").partition("\n---\n")
    fields = dict(map(_property, header.split("\n"))) if closed and whole.startswith("---\n") else {}
    if not ("id" in fields and "check" in fields):
        fields, body = {}, whole
    if not (text := body.strip("\n").rstrip()):
        return None
    if fields and str(fields["check"]) == short_id(text):
        return from_details(capture_id(str(fields["id"])), text, fields, modified)
    name = path.rpartition("/")[2]
    return from_details(
        short_id(name, digest(data), modified.date().isoformat()),
        mask_secrets(text),
        fields or {"source": name},
        modified,
    )


def _property(line: str) -> tuple[str, Any]:
    name, _, spelled = line.partition(":")
    try:
        return name, json.loads(spelled) if spelled.lstrip()[
            :1
        ] in '"[' or name == "confidence" else spelled.strip()
    except (ValueError, RecursionError):
        return name, spelled.strip()


def _moment(value: Any, fallback: datetime) -> datetime:
    try:
        moment = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return fallback
    return moment if moment.tzinfo else moment.replace(tzinfo=fallback.tzinfo)
