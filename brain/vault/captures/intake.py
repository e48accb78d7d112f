"""What a caller sent, checked and turned into a capture. Every capture path comes through here."""

import json
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from ....schemas.capture import Capture
from ....schemas.errors import BadInput
from ...base.ids import capture_id
from ...base.telemetry import valid_trace
from ...text.dates import parse_moment
from ...text.encoding import printable, unix_lines
from ...text.secrets import mask_secrets
from .repeats import default_id

MAX_CAPTURE_BYTES = 1024 * 1024
MAX_FIELD_CHARACTERS = 2000
MAX_TAGS = 100
CLOCK_SKEW = timedelta(minutes=5)
PERSON = "person"
"""The agent name of a capture that gives none."""
_TIME_FIELDS = (
    "at",
    "timestamp",
    "ts",
    "time",
    "date",
    "datetime",
    "when",
    "occurred",
    "created",
    "created_at",
)


def make_capture(fields: Mapping[str, Any], now: datetime) -> Capture:
    """Check the fields, mask secrets and make the capture.

    `now` carries the vault's time zone. Unknown fields are ignored.
    """
    text = _words(fields.get("text"))
    occurred = _occurred(fields.get("at"), now)
    agent, run = _label(fields, "agent") or PERSON, _label(fields, "run")
    key, replaces = _label(fields, "key", mask=False), _label(fields, "replaces", mask=False)
    basis = (_label(fields, "basis") or "").lower() or None
    if basis not in (None, "observed", "inferred"):
        raise BadInput(f"The basis {basis!r} is unknown. Use observed or inferred.")
    capture = Capture(
        id=capture_id(key) if key else "",
        text=text,
        agent=agent,
        occurred=occurred,
        captured=now,
        run=run,
        project=_label(fields, "project"),
        type=(_label(fields, "type") or "").lower() or None,
        basis=basis,
        confidence=_confidence(fields.get("confidence")),
        tags=_tags(fields.get("tag"), fields.get("tags")),
        source=_label(fields, "source"),
        replaces=capture_id(replaces) if replaces else None,
        private=_private(fields.get("private"), agent),
        trace=valid_trace(fields.get("trace")),
    )
    return capture if key else capture._replace(id=default_id(capture))


def named_fields(item: Mapping[str, Any]) -> dict[str, Any]:
    """A JSON object's fields as `make_capture` names them. Its time may go by any of the usual names."""
    given = {str(name).strip().lower(): value for name, value in item.items() if value is not None}
    given = {"created_at" if name == "createdat" else name: value for name, value in given.items()}
    times = {name: str(value) for name in _TIME_FIELDS if (value := given.pop(name, "")) != ""}
    if times.keys() >= {"date", "time"} and len(times["time"]) < len("2026-03-04T09:30"):
        times["date"] += " " + times.pop("time")
    if "at" not in times and len(set(times.values())) > 1:
        raise BadInput(f"It gives several times: {', '.join(times)}. Give the one when it happened as `at`.")
    return given | ({"at": next(iter(times.values()))} if times else {})


def read_jsonl(text: str) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. A line that is not JSON gives its error as the value."""
    for number, line in enumerate(unix_lines(text).split("\n"), 1):
        if line := line.strip("\ufeff\x1a\0 \t\xa0"):
            try:
                yield number, json.loads(line, strict=False)
            except json.JSONDecodeError as error:
                advice = 'Write one object a line, such as {"text": "…"}.'
                yield number, BadInput(f"It is not JSON ({error.msg}, at column {error.colno}). {advice}")
            except (RecursionError, ValueError):
                yield number, BadInput("It nests too deeply or holds a huge number. Send a flat object.")


def _words(value: Any) -> str:
    if value is not None and not isinstance(value, str):
        raise BadInput("A capture's text must be a string. Put it in quotes.")
    text = printable(unix_lines(value or ""))
    if len(text.encode()) > MAX_CAPTURE_BYTES:
        raise BadInput("This capture is over 1 MB. Save it as a file, and run `nightclerk ingest FILE`.")
    if not text.strip("\ufeff\u200b").strip():
        raise BadInput("The capture has no text. Say what should be remembered.")
    # Indentation matters in a block of code, and only there.
    return mask_secrets(text.strip("\n").rstrip() if "\n" in text.strip() else text.strip())


def _label(fields: Mapping[str, Any], name: str, *, mask: bool = True) -> str | None:
    value = fields.get(name)
    if value is None:
        return None
    if not isinstance(value, str | int) or len(str(value)) > MAX_FIELD_CHARACTERS:
        raise BadInput(f"`{name}` must be text of at most {MAX_FIELD_CHARACTERS} characters. Shorten it.")
    label = " ".join(printable(str(value)).split())
    return (mask_secrets(label) if mask else label) or None


def _occurred(value: Any, now: datetime) -> datetime:
    if value is None or value == "":
        return now.replace(microsecond=0)
    assert now.tzinfo is not None
    moment = parse_moment(str(value), now.tzinfo, certain=True).astimezone(now.tzinfo).replace(microsecond=0)
    if moment.timestamp() > now.timestamp() + CLOCK_SKEW.total_seconds():
        raise BadInput(
            f"The time {moment.isoformat()} is in the future. `at` says when it happened: "
            "leave it out, and put any coming date in the text."
        )
    return moment


def _private(value: Any, agent: str) -> bool | None:
    """Read the `private` field. Whatever is not plainly a no counts as a yes, so a slip cannot publish the words."""
    if not value or str(value).strip().lower() in ("false", "no", "0"):
        return None
    if agent == PERSON:
        raise BadInput("A private capture is for one advisor, so nothing was stored. Name it with --agent.")
    return True


def _confidence(value: Any) -> float | None:
    if value is None or value == "":
        return None
    spelled = str(value).strip().replace(",", ".")
    try:
        number = float(spelled.removesuffix("%")) / (100 if spelled.endswith("%") else 1)
    except ValueError:
        number = -1
    if not 0 <= number <= 1:
        raise BadInput(f"The confidence {spelled[:20]!r} is not valid. Give a number from 0 to 1.")
    return number


def _tags(*values: Any) -> tuple[str, ...]:
    given = [item for value in values for item in (value if isinstance(value, list | tuple) else [value])]
    labels = ",".join(_label({"tag": item}, "tag") or "" for item in given)
    tags = dict.fromkeys(tag.strip().lstrip("#").replace(" ", "-") for tag in labels.split(","))
    tags.pop("", None)
    if len(tags) > MAX_TAGS:
        raise BadInput(f"A capture can have at most {MAX_TAGS} tags. Keep the ones that matter.")
    return tuple(tags)
