"""The stored format of a source note's pages and figures, and the reader of that format.

    <!-- page 3 -->

    <!-- figure page=3 bbox=56.2,83.5,287.3,175.7 label=Figure 2 -->
    ![](figures/figure-2.png)
    Figure 2. The caption.

    <small>the words inside the picture</small>

    > [!note] Description by a model (its name), not the source's own words
    > What the model saw.
    <!-- /figure -->

    ![Equation 4](figures/equation-4.png)
    <small>its characters, out of order</small>

    <!-- page none -->

After the last marker comes what is on no page, such as an attachment.
Only the standard library is imported: the index reads every source note with this.
"""

import posixpath
import re
from bisect import bisect_right
from typing import NamedTuple

from ..text.sentences import sentences

PAGE = re.compile(r"<!-- page (\d{1,9}) -->")
PAGES_END = "<!-- page none -->"
_NUMBER = r"-?\d+(?:\.\d+)?"
_OPENING = re.compile(
    rf"<!-- figure(?: page=(\d{{1,9}}))?(?: bbox=((?:{_NUMBER},){{3}}{_NUMBER}))?(?: label=(.*?))? -->"
)
_CLOSING = "<!-- /figure -->"
_IMAGE = re.compile(r"!\[[^\]]*\]\(([^)\s]+)\)")
_WORDS = re.compile(r"<small>(.*)</small>")
_DESCRIBED = "> [!note] Description by a model"
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_ONE_NUMBER = r"[A-Z]?\.?\d+(?:\.\d+)*"
_MENTION = re.compile(
    rf"(?:\b(?i:fig(?:ure|ura)?s?|abb(?:ildung)?)\.?|[图圖図])\s*"
    rf"({_ONE_NUMBER}(?:\s?\(?[a-z]?\)?\s*(?:,|and|&|-|–)\s*{_ONE_NUMBER}){{0,8}})"
)
MOST_MENTIONS = 5


class FigureBlock(NamedTuple):
    """A figure as a note holds it. `image` is relative to the vault; `lines` count from 1, inclusive."""

    label: str
    page: int | None
    bbox: tuple[float, ...] | None
    image: str
    caption: str
    text: str
    description: str
    mentions: tuple[str, ...]
    lines: tuple[int, int]


class SourceOutline(NamedTuple):
    page_starts: list[tuple[int, int]]
    figures: list[FigureBlock]
    pages_end: int | None = None

    def page_at(self, line: int) -> int | None:
        """The page that a line of the note belongs to; None before the first page marker."""
        if self.pages_end and line >= self.pages_end:
            return None
        index = bisect_right(self.page_starts, line, key=lambda start: start[0])
        return self.page_starts[index - 1][1] if index else None


def page_marker(number: int) -> str:
    return f"<!-- page {number} -->"


def figure_block(
    *,
    label: str,
    page: int | None,
    bbox: tuple[float, ...] | None,
    image: str,
    caption: str,
    text: str,
) -> str:
    """The Markdown for one figure. `image` is relative to the note. The texts are single lines, already escaped."""
    opening = "<!-- figure"
    opening += f" page={page}" if page else ""
    opening += " bbox=" + ",".join(f"{side:.1f}" for side in bbox) if bbox else ""
    opening += f" label={label}" if label else ""
    parts = [f"{opening} -->\n![]({image})" + (f"\n{caption}" if caption else "")]
    if text:
        parts.append(f"<small>{text}</small>")
    return "\n\n".join(parts) + f"\n{_CLOSING}"


def equation_block(label: str, image: str, text: str) -> str:
    return f"![{label}]({image})\n<small>{text}</small>"


def embedded_files(path: str, text: str) -> list[str]:
    """The figures and equations that the note at `path` shows from its own folder."""
    links = (link for link in _IMAGE.findall(text) if re.fullmatch(r"figures/[\w-]+\.\w+", link))
    return [posixpath.join(posixpath.dirname(path), link) for link in dict.fromkeys(links)]


def description_lines(description: str, model: str) -> str:
    """What goes before a figure's last line. The description is one line, already escaped."""
    return f"\n{_DESCRIBED} ({model}), not the source's own words\n> {description}\n"


def unescaped(markdown: str) -> str:
    return _ESCAPE.sub(r"\1", markdown)


def outline(path: str, text: str) -> SourceOutline:
    """Find the pages and figures in the whole text of the note at `path`. Any other note has none."""
    if "<!-- page " not in text and "<!-- figure" not in text:
        return SourceOutline([], [])
    lines = [line.strip() for line in re.split(r"\r\n|\r|\n", text)]
    pages: list[tuple[int, int]] = []
    figures: list[FigureBlock] = []
    opened: tuple[int, re.Match[str]] | None = None
    for number, line in enumerate(lines, 1):
        if page := PAGE.fullmatch(line):
            pages.append((number, int(page[1])))
        elif opening := _OPENING.fullmatch(line):
            opened = number, opening
        elif line == _CLOSING and opened:
            figures.append(_read_figure(path, opened[1], lines[opened[0] : number - 1], (opened[0], number)))
            opened = None
    inside = {line for figure in figures for line in range(figure.lines[0], figure.lines[1] + 1)}
    mentions = _mentions([line for number, line in enumerate(lines, 1) if number not in inside])
    return SourceOutline(
        pages,
        [figure._replace(mentions=tuple(mentions.get(_number_of(figure.label), ()))) for figure in figures],
        lines.index(PAGES_END) + 1 if PAGES_END in lines else None,
    )


def _read_figure(path: str, opening: re.Match[str], body: list[str], lines: tuple[int, int]) -> FigureBlock:
    image, caption, words, description = "", [], [], []
    for line in filter(None, body):
        if not image and (embed := _IMAGE.fullmatch(line)):
            image = posixpath.normpath(posixpath.join(posixpath.dirname(path), embed[1]))
        elif small := _WORDS.fullmatch(line):
            words.append(small[1])
        elif not line.startswith(">"):
            caption.append(line)
        elif not line.startswith(_DESCRIBED):
            description.append(line.lstrip("> "))
    return FigureBlock(
        label=opening[3] or "",
        page=int(opening[1]) if opening[1] else None,
        bbox=tuple(map(float, opening[2].split(","))) if opening[2] else None,
        image=image,
        caption=_plain(caption),
        text=_plain(words),
        description=_plain(description),
        mentions=(),
        lines=lines,
    )


def _plain(lines: list[str]) -> str:
    return unescaped(" ".join(lines))


def _number_of(label: str) -> str:
    return label.removeprefix("Figure ")


def _mentions(lines: list[str]) -> dict[str, list[str]]:
    """The sentences that name each figure, by its number."""
    found: dict[str, list[str]] = {}
    for line in filter(_MENTION.search, lines):
        for sentence in sentences(line):
            for number in {n for mention in _MENTION.findall(sentence) for n in _numbers_in(mention)}:
                if len(kept := found.setdefault(number, [])) < MOST_MENTIONS:
                    kept.append(_plain([sentence])[:500])
    return found


def _numbers_in(mention: str) -> list[str]:
    numbers = [mention, *re.findall(_ONE_NUMBER, mention)]
    for first, last in re.findall(r"(?<![\d.])(\d{1,3})\s*[-–]\s*(\d{1,3})", mention):
        numbers += map(str, range(int(first), min(int(last), int(first) + 10)))
    return numbers
