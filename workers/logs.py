"""Logs of long-running processes: a JSON object a line, with trace ids, and nothing that a note says."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime
from typing import TextIO

from ..brain.base import telemetry


def log_to(output: TextIO) -> None:
    handler = logging.StreamHandler(output)
    handler.setFormatter(_JsonLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("nightclerk").setLevel(logging.INFO)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        ours = record.name.startswith("nightclerk")
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            # A library's arguments, and what follows its first line, colon or bracket, may hold a path or a payload.
            "message": record.getMessage()
            if ours
            else re.split(r"\n|:(?!:)(?<!::)| \(", str(record.msg))[0][:200],
        }
        if telemetry.in_trace() and (trace := telemetry.current_trace()):
            _, line["trace_id"], line["span_id"], _ = trace.split("-")
        if record.exc_info and (error := record.exc_info[1]):
            line["error"] = getattr(error, "type", None) or type(error).__name__
            frames = traceback.extract_tb(error.__traceback__)[-8:]
            line["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line, default=str)
