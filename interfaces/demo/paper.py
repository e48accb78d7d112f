"""A one-page paper of our own making, with a vector figure, for `nightclerk demo`."""

import math
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pymupdf

QUERY = "thundering herd"
"""These words are only inside the figure."""

_TITLE = "Retrying Against a Rate Limit"
_ABSTRACT = (
    "This paper was made up to show how nightclerk reads a PDF, and its curves are drawn from formulas, not from "
    "measurements. It compares two ways in which many clients can retry once a billing API has refused them."
)
_METHOD = (
    "Every client is refused at the same moment. With a fixed delay they all come back together, and are refused "
    "together again. With jitter, each waits for a random share of a delay that doubles with every attempt. "
    "Figure 1 shows the load that reaches the server in each case."
)
_CAPTION = "Figure 1. Load on the server after an outage, for two retry policies."
_CONCLUSION = (
    "A fixed delay repeats the overload that caused it. Clients of a rate-limited API should add jitter to their "
    "delays, and should give up after a stated number of attempts."
)
_RED, _BLUE = (0.8, 0.2, 0.15), (0.1, 0.35, 0.7)


def make_paper(path: "str | os.PathLike[str]") -> None:
    """The same bytes every time, so that running the demo twice makes one source."""
    import pymupdf

    with pymupdf.open() as document:
        page = document.new_page(width=612, height=792)
        page.insert_textbox(
            (90, 70, 522, 105), _TITLE, fontname="tibo", fontsize=19, align=pymupdf.TEXT_ALIGN_CENTER
        )
        for top, heading, text in (
            (130, "Abstract", _ABSTRACT),
            (210, "1. Method", _METHOD),
            (560, "2. Conclusion", _CONCLUSION),
        ):
            page.insert_text((90, top), heading, fontname="tibo", fontsize=13)
            page.insert_textbox(
                (90, top + 8, 522, top + 70),
                text,
                fontname="tiro",
                fontsize=11,
                align=pymupdf.TEXT_ALIGN_JUSTIFY,
            )
        _draw_plot(page, pymupdf.Rect(170, 305, 460, 465))
        page.insert_textbox(
            (90, 505, 522, 525), _CAPTION, fontname="tiro", fontsize=10, align=pymupdf.TEXT_ALIGN_CENTER
        )
        document.save(os.fspath(path), no_new_id=True, deflate=True)


def _draw_plot(page: "pymupdf.Page", frame: "pymupdf.Rect") -> None:
    def point(second: float, load: float) -> tuple[float, float]:
        return frame.x0 + frame.width * second / 60, frame.y1 - frame.height * load / 120

    def label(
        at: tuple[float, float], text: str, color: tuple[float, ...] = (0, 0, 0), rotate: int = 0
    ) -> None:
        page.insert_text(at, text, fontname="helv", fontsize=9, color=color, rotate=rotate)

    seconds = [step / 4 for step in range(241)]
    page.draw_rect(frame, width=0.7)
    page.draw_polyline(
        [point(s, 5 + 90 * math.exp(-((s % 15 - 7) ** 2) / 2)) for s in seconds], color=_RED, width=1.3
    )
    page.draw_polyline([point(s, 10 + 28 * math.exp(-s / 20)) for s in seconds], color=_BLUE, width=1.3)
    for second in range(0, 61, 15):
        label((point(second, 0)[0] - 4, frame.y1 + 12), str(second))
    for load in range(0, 121, 40):
        label((frame.x0 - 20, point(0, load)[1] + 3), str(load))
    label((frame.x0 + 95, frame.y1 + 26), "Seconds since the outage")
    label((frame.x0 - 28, frame.y1 - 38), "Requests a minute", rotate=90)
    label(point(3, 107), f"Fixed delay: {QUERY}", _RED)
    label(point(41, 107), "Backoff with jitter", _BLUE)
