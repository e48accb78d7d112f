"""Recognise the label that opens a caption: "Figure 3.", "FIG. 2", "图 4", "Table 1:"."""

import re
from typing import NamedTuple

_QUALIFIER = r"(?:(?P<qualifier>(?i:supplementary|supplemental|suppl\.|extended data|appendix))\s+)?"
_FIGURE = (
    r"(?P<figure>(?i:figure|figura|figuur|figur|fig|abbildung|abb|rysunek|рисунок|рис)\.?|[图圖図]|그림)"
)
_OTHER = r"(?i:table|tabelle|tableau|tabla|tab\.|algorithm|listing)|表"
_NUMBER = r"(?P<number>(?:[A-Z][.-]?)?\d{1,3}(?:[.-]\d{1,3}){0,2}(?!\d)|[IVX]{1,5}\b)"
_LABEL = re.compile(rf"{_QUALIFIER}(?:{_FIGURE}|{_OTHER})\s*{_NUMBER}(?P<rest>.*)", re.DOTALL)
_SEPARATOR = re.compile(r"[a-z]?\s*[.:：|—–-]")


class Label(NamedTuple):
    name: str  # "Figure 3" in every language; empty for a table, an algorithm or a listing
    set_off: bool  # punctuation follows the number
    running: bool  # it reads on as a sentence: "Figure 3 shows"


def label_of(text: str) -> Label | None:
    if not (found := _LABEL.match(text.strip())):
        return None
    rest = found["rest"]
    set_off = bool(_SEPARATOR.match(rest))
    running = not set_off and bool(re.match(r"\s*(?:\([a-z ,-]{1,20}\)\s*)?[a-z,;)]|[a-z]\b", rest))
    qualifier = f"{found['qualifier'].title()} " if found["qualifier"] else ""
    return Label(f"{qualifier}Figure {found['number']}" if found["figure"] else "", set_off, running)
