"""Where a note's block of properties ends. Nothing here reads YAML, so it is cheap enough for a hook."""

import re

_BLOCK = re.compile(
    r"\ufeff*---[ \t]*(?:\r\n?|\n)(.*?)(?<=[\r\n])(?:---|\.\.\.(?!\s*^---))[ \t]*(?:\r\n?|\n|\Z)",
    re.DOTALL | re.MULTILINE,
)


def split_front_matter(text: str) -> tuple[str, str]:
    """The block with its two rules, and the body. Joined, they are the text. A rule never closed opens no block."""
    end = found.end() if (found := _BLOCK.match(text)) else 0
    return text[:end], text[end:]


def front_matter(text: str) -> str:
    """The YAML between the two rules, or nothing."""
    return found[1] if (found := _BLOCK.match(text)) else ""
