"""The settings that NIGHTCLERK_* variables give. Standard library only, so that hooks read them in the same way."""

import json
import os
from contextlib import suppress
from typing import Any


def overrides(table: str) -> dict[str, Any]:
    """The keys of `table` that are set by NIGHTCLERK_TABLE__KEY, or as JSON in NIGHTCLERK_TABLE."""
    prefix = f"nightclerk_{table}"
    given = {
        name.lower(): _value(text) for name, text in os.environ.items() if name.lower().startswith(prefix)
    }
    whole = given.get(prefix)
    keys = {
        name.removeprefix(f"{prefix}__"): value
        for name, value in given.items()
        if name.startswith(f"{prefix}__")
    }
    return (whole if isinstance(whole, dict) else {}) | keys


def _value(text: str) -> Any:
    if text.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return json.loads(text)
    return text
