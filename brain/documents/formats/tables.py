"""Tables as Markdown, with every value under its own heading."""

from collections.abc import Callable, Iterable, Sequence

from lxml.html import HtmlElement

from ..escaping import escape_inline
from ..limits import check_cells

_ROWS = "./tr | ./thead/tr | ./tbody/tr | ./tfoot/tr"
_LONGEST_CELL = 1500  # characters; with several paragraphs, a longer one is a column of the page


def cell(text: str) -> str:
    return escape_inline(" ".join(text.split())).replace("|", r"\|")


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The cells are Markdown already. Empty rows and columns go, and a title above the header stands apart."""
    rows = [row for row in rows if any(row)]
    if not rows:
        return ""
    titles = []
    if max(len(set(row) - {""}) for row in rows[:12]) > 1:
        while is_title(rows[0]) and not _heads_a_column(rows[0], rows[1]):
            titles.append(max(rows.pop(0)))
    used = sorted({index for row in rows for index, text in enumerate(row) if text})
    check_cells(len(rows) * len(used))
    lines = [f"| {' | '.join(row[index] if index < len(row) else '' for index in used)} |" for row in rows]
    table = "\n".join([lines[0], "|" + " --- |" * len(used), *lines[1:]])
    return "\n\n".join([*(f"\\{title}" if title[0] in "#>-" else title for title in titles), table])


def is_title(row: Iterable[str]) -> bool:
    """Words in one cell, which may be merged across the row. Equal numbers are values."""
    texts = set(row) - {""}
    return len(texts) == 1 and any(map(str.isalpha, texts.pop()))


def _heads_a_column(row: Sequence[str], below: Sequence[str]) -> bool:
    """A lone value is a heading if it stands to the right of where the next row begins."""
    return any(below[: next(index for index, text in enumerate(row) if text)])


def is_layout(table: HtmlElement) -> bool:
    """Mail and old pages use tables to place their text."""
    rows = [row.xpath("./td | ./th") for row in table.xpath(_ROWS)]
    if table.get("role") != "presentation" and table.xpath("boolean(./tr/th | ./*/tr/th)"):
        return False
    if table.get("role") == "presentation" or max(map(len, rows), default=0) < 2:
        return True
    return (len(rows) == 1 and table.xpath("boolean(.//table | .//h1 | .//h2 | .//pre)")) or any(
        len(one) > 2 and len(one.text_content()) > _LONGEST_CELL for row in rows for one in row
    )


def grid_of(table: HtmlElement, text_of: Callable[[HtmlElement], str]) -> list[list[str]]:
    """A merged cell's value is given in each place that it covers."""
    rows = table.xpath(_ROWS)
    grid: list[dict[int, str]] = [{} for _ in rows]
    covered = 0
    for top, row in enumerate(rows):
        left = 0
        for one in row.iterchildren("td", "th"):
            while left in grid[top]:
                left += 1
            across, below = _span(one, "colspan"), grid[top : top + _span(one, "rowspan")]
            check_cells(covered := covered + across * len(below))
            places = dict.fromkeys(range(left, left + across), text_of(one))
            for cells in below:
                cells.update(places)
    return [[cells.get(index, "") for index in range(max(cells, default=-1) + 1)] for cells in grid]


def _span(one: HtmlElement, name: str) -> int:
    value = one.get(name, "").strip()
    return max(1, int(value[:4])) if value.isdecimal() else 1
