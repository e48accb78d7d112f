"""Lines as CommonMark and editors count them. `str.splitlines` also breaks at form feeds and U+2028."""

import re

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")


def split_lines(text: str) -> list[str]:
    """The lines with their ends, so that joining them gives the text back."""
    return _LINE.findall(text)


def bare_lines(text: str) -> list[str]:
    lines = _LINE_END.split(text)
    return lines if lines[-1] else lines[:-1]


def line_ending(text: str) -> str:
    """The line end that the text uses first."""
    found = _LINE_END.search(text)
    return found.group() if found else "\n"
