"""A capture as a file in the inbox: flat properties in JSON spelling, which is also YAML, then the words."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from ....schemas.capture import Capture
from ...base.ids import capture_id, short_id
from ...text.encoding import plain_text
from ...text.front_matter import front_matter, split_front_matter
from ...text.secrets import mask_secrets
from .intake import PERSON
from .quotation import source_of_note
from .repeats import edited_id, typed_id, words_hash

_LABELS = (
    "run",
    "project",
    "type",
    "basis",
    "source",
    "replaces",
    "trace",
    "conversation",
    "continues",
    "commit",
)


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
    properties = {"id": capture.id, **details(capture), "check": words_hash(capture.text)}
    lines = (f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in properties.items())
    return f"---\n{''.join(lines)}---\n{capture.text}\n".encode()


def parse_capture(path: str, data: bytes, modified: datetime) -> Capture | None:
    """Any file's words as a capture, or None if it has none.

    Words that a person wrote or changed get an id of their own, so they are never taken for a repeat.
    """
    whole = plain_text(data).replace("\0", "")
    fields, body = flat_properties(front_matter(whole)), split_front_matter(whole)[1]
    if not ("id" in fields and "check" in fields):
        fields, body = {}, whole
    if not (text := body.strip("\n").rstrip()):
        return None
    if not fields:
        name, text = path.rpartition("/")[2], mask_secrets(text)
        return from_details(typed_id(name, text), text, {"source": source_of_note(name, text)}, modified)
    identity = capture_id(str(fields["id"]))
    if str(fields["check"]) in (words_hash(text), short_id(text)):  # Format 1 hashed the exact text.
        return from_details(identity, text, fields, modified)
    return from_details(edited_id(identity, text), mask_secrets(text), fields, modified)


def flat_properties(header: str) -> dict[str, Any]:
    """Read properties without YAML: as we write them, and as Obsidian or a formatter spells them again."""
    fields: dict[str, Any] = {}
    for name, spelled, below in re.findall(r"(?m)^(\w+):(.*)((?:\n *- .*)*)", header):
        listed = [_value(line.partition("- ")[2]) for line in below.split("\n")[1:]]
        fields[name] = listed or _value(spelled, number=name == "confidence")
    return fields


def _value(spelled: str, *, number: bool = False) -> Any:
    spelled = spelled.strip()
    if len(spelled) > 1 and spelled[0] == spelled[-1] == "'":
        return spelled[1:-1].replace("''", "'")
    try:
        return json.loads(spelled) if number or spelled[:1] in '"[' else spelled
    except (ValueError, RecursionError):
        return [item.strip(" \"'") for item in spelled[1:-1].split(",")] if spelled[:1] == "[" else spelled


def _moment(value: Any, fallback: datetime) -> datetime:
    try:
        moment = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return fallback
    return moment if moment.tzinfo else moment.replace(tzinfo=fallback.tzinfo)
