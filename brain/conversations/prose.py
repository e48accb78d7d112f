"""A message as passages of sentences, without code, pasted output, markup from the client, or our own brief."""

import re
from typing import NamedTuple

from ..pages.brief_lines import CLOSING, OPENING

_INJECTED_TAGS = (
    "system",
    "command",
    "local",
    "bash",
    "ide",
    "task",
    "user",
    "session",
    "environment",
    "tool",
)
_OUTPUT_OPENINGS = (
    "$ ",
    ">",
    "{",
    "}",
    "Traceback (",
    "diff --git",
    "@@",
    "+++",
    "---",
    "===",
    "npm ERR",
    "npm WARN",
)
_LOG_LEVELS = {
    "INFO",
    "DEBUG",
    "WARN",
    "WARNING",
    "ERROR",
    "FATAL",
    "TRACE",
    "CONTEXT",
    "DETAIL",
    "HINT",
    "FAIL",
    "FAILED",
    "PASS",
    "PASSED",
    "E",
}
_ABBREVIATIONS = ("e.g.", "i.e.", " vs.", "approx.", " cf.", " Mr.", " Ms.", " Mrs.", " Dr.", " St.", " No.")
_LONGEST_LINE = 20_000


class Passage(NamedTuple):
    """A paragraph, a list item or a table."""

    sentences: list[str]
    lead: str = ""
    """The heading or the line ending in a colon that introduces it."""


def passages(message: str) -> list[Passage]:
    found: list[Passage] = []
    lead, fenced, joinable, in_table = "", False, False, False
    for raw in without_injected(message).split("\n"):
        line = raw.strip()
        if line.startswith(("```", "~~~")) and line.count("```") < 2:
            fenced, lead = not fenced, ""
        if fenced or not line or line.startswith(("```", "~~~")) or _is_output(raw) or _is_cited(line):
            joinable = in_table = False
            continue
        if line.startswith("|"):
            if not in_table:
                found.append(Passage([line], lead))
            elif len(found[-1].sentences[0]) < _LONGEST_LINE:
                found[-1].sentences[0] += "\n" + line
            joinable, in_table = False, True
            continue
        marker, _, rest = line.partition(" ")
        is_item = marker in ("-", "*", "+", "•") or (marker[:-1].isdigit() and marker[-1] in ".)")
        if not marker.strip("#") or (line[:2] == line[-2:] == "**" and len(line) < 50):
            lead, joinable = line.strip("#*: ") + ":", False
        elif joinable and not is_item and line[0].islower():  # A hard-wrapped line.
            found[-1].sentences[-1:] = sentences(f"{found[-1].sentences[-1]} {line}")
            joinable = _is_wrapped(line) and len(found[-1].sentences[-1]) < _LONGEST_LINE
        elif parts := sentences(rest.removeprefix("[ ] ") if is_item else line):
            found.append(Passage(parts, "To do:" if rest.startswith("[ ] ") else lead))
            introduces = parts[-1].rstrip("*").endswith(":")
            lead = parts[-1] if introduces else lead if is_item else ""
            joinable = _is_wrapped(line)
        in_table = False
    return found


def sentences(line: str) -> list[str]:
    found: list[str] = []
    spaced = (
        line if line.isascii() else line.replace("。", "。\n").replace("？", "？\n").replace("！", "！\n")
    )
    for piece in re.split(r"(?<=[.!?]) +|\n", spaced):
        if found and (found[-1].endswith(_ABBREVIATIONS) or found[-1].count("`") % 2):
            found[-1] += " " + piece
        elif piece.strip():
            found.append(piece.strip())
    return found


def without_injected(message: str) -> str:
    """Clients wrap what they add to a message in tags such as <system-reminder>."""
    kept, position = [], 0
    for tag in re.finditer(r"<([a-z]+)[-_][a-z_-]+(?=[ >])", message) if "<" in message else ():
        if tag.start() >= position and tag[1] in _INJECTED_TAGS:
            kept.append(message[position : tag.start()])
            end = message.find(closing := f"</{tag[0][1:]}>", tag.end())
            position = len(message) if end < 0 else end + len(closing)
    first, *briefs = ("\n".join([*kept, message[position:]])).split(OPENING)
    return "\n".join([first, *(brief.partition(CLOSING)[2] for brief in briefs)])


def _is_wrapped(line: str) -> bool:
    return len(line) > 55 and line[-1] not in ".!?:"


def _is_cited(line: str) -> bool:
    """A line with one of our citations came from the vault."""
    return ("[[" in line and "#^" in line) or (line.endswith(".md)") and "” (" in line)


def _is_output(raw: str) -> bool:
    line = raw.strip()
    if len(line) > _LONGEST_LINE or line.startswith(_OUTPUT_OPENINGS):
        return True
    if line.startswith(("- ", "* ", "|")) or (line[:3].rstrip(". )").isdigit() and ". " in line[:4]):
        return False
    words = line.split()
    first = words[0]
    return (
        raw.startswith(("    ", "\t", "  File ", "  at "))
        or not _LOG_LEVELS.isdisjoint(word.strip("[]:") for word in words[:4])
        or first.endswith(("Error:", "Exception:", "error:", "warning:", "fatal:"))
        or (first.count(":") >= 2 and "//" not in first)
        or (len(words) > 1 and first[:1].isdigit() and words[1].count(":") == 2)
        or line.endswith((";", "{", "}", "],", '",', "):"))
        or (line.startswith("[") and line.endswith("]"))
        or ("   " in line and not line.endswith((".", "?", "!")))
    )
