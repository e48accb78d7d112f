"""Pages and captures as lines of a brief."""

import re
from typing import NamedTuple

from ...schemas.capture import Capture
from ..text.comments import without_comments
from ..text.fences import mark_fenced
from ..text.front_matter import front_matter, split_front_matter

OPENING = "# Brief from nightclerk"
CLOSING = "(End of the nightclerk brief.)"
"""With `OPENING`, this is how hooks know our own words when a transcript hands them back."""
RECALL_OPENING = "# Recalled by nightclerk"
RECALL_CLOSING = "(End of the nightclerk recall.)"
"""The same for what is added to a prompt."""
PROJECT_HEADING = "In "
"""In an agent's hub, this and a project's name head the notes of that project."""


class BriefLine(NamedTuple):
    """One line of a brief. Only `words` is ever shortened, so a quotation stays closed and keeps its citation."""

    words: str
    before: str = ""
    after: str = ""


def page_lines(text: str) -> list[BriefLine]:
    """What a page says now: no properties, title, hints, finished tasks, replaced facts or empty headings."""
    lines: list[BriefLine] = []
    headings: list[tuple[int, str]] = []  # Those that nothing has yet been written under.
    for line, fenced in mark_fenced(
        without_comments(_without_properties(text)).replace(CLOSING, "").split("\n")
    ):
        line = line.rstrip()
        bare = line.lstrip()
        level = 0 if fenced else len(line) - len(line.lstrip("#"))
        if level and line[level : level + 1] in ("", " "):
            if level > 1 or lines or headings:
                headings = [*(item for item in headings if item[0] < level), (level, line[level:].strip())]
        elif bare and (fenced or not _is_over(bare)):
            lines += [BriefLine(title, "### ") for _, title in headings]
            headings = []
            words, link, citation = line.rpartition(" [[")
            lines.append(
                BriefLine(words, "", link + citation) if link and len(citation) < 200 else BriefLine(line)
            )
    return lines


def quoted(words: str, before: str, after: str = "") -> BriefLine:
    """One line in quotation marks that it cannot close, so it can pass for no heading or rule of the brief."""
    plain = " ".join(words.replace(CLOSING, "").split()).replace("“", '"').replace("”", '"')
    return BriefLine(plain, f"{before}“", f"”{after}")


def capture_line(capture: Capture, reference: str, most: int) -> BriefLine:
    """`most` characters are more than the brief could show."""
    who = " in ".join(label(name) for name in (capture.agent, capture.project) if name)
    return quoted(capture.text[:most], f"- {capture.occurred:%Y-%m-%d} {who}: ", f" {reference}")


def label(name: str) -> str:
    """A name that a caller chose, with nothing in it that could pass for part of the brief."""
    return "".join(letter if letter.isalnum() or letter in "._@/" else "-" for letter in name[:40])


def _is_over(line: str) -> bool:
    if line[:2] not in ("- ", "* ", "+ "):
        return False
    item = line[2:].removeprefix("[ ] ")
    return item.startswith(("[x]", "[X]")) or (item.startswith("~~") and "(replaced by " in item)


def _without_properties(text: str) -> str:
    """Prose between two rules at the top is kept."""
    yaml = front_matter(text).strip()
    return text if yaml and not re.match(r"[^\n]*:|#", yaml) else split_front_matter(text)[1]
