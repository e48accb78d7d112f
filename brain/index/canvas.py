"""The words on an Obsidian canvas: its cards, and the labels of its groups and arrows."""

import json
from collections.abc import Iterator


def canvas_texts(data: bytes) -> list[str] | None:
    """Each card's text, or None if the file is not a JSON Canvas."""
    try:
        return list(_texts(json.loads(data.strip() or b"{}")))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return None


def _texts(canvas: dict[str, list[dict[str, object]]]) -> Iterator[str]:
    for item in (*(canvas.get("nodes") or ()), *(canvas.get("edges") or ())):
        text = item.get("text") or item.get("label") or item.get("url")
        if isinstance(text, str) and text.strip():
            yield text.strip().encode("utf-8", "replace").decode()


def is_canvas(path: str) -> bool:
    return path.lower().endswith(".canvas")
