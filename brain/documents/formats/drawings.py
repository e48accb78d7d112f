"""Office's charts and diagrams, as the values and words that they are drawn from."""

from collections.abc import Iterator

from ..content import Passage
from ..escaping import escape
from .number_formats import shown
from .package import Element, Link, Package, attribute, name_of, words_of
from .tables import cell, markdown_table


def drawn_from(
    package: Package, frame: Element, links: dict[str, Link]
) -> tuple[str, list[list[str]]] | None:
    """A name and rows of plain text, for the chart or diagram inside `frame`. None if there is none to read."""
    if link := links.get(attribute(frame.find(".//{*}chart"), "id")):
        chart = package.xml(link.target)
        titles = [" ".join(map(words_of, title.iter("{*}t", "{*}v"))) for title in chart.iter("{*}title")]
        if rows := _values(chart):
            return f"Chart: {'; '.join(filter(None, titles))}".removesuffix(": "), rows
    if link := links.get(attribute(frame.find(".//{*}relIds"), "dm")):
        texts = (words_of(text) for text in package.xml(link.target).iterfind(".//{*}pt/{*}t"))
        return f"Diagram: {'; '.join(filter(None, texts))}", []
    return None


def drawing_passages(name: str, rows: list[list[str]]) -> list[Passage]:
    return [Passage(text=escape(name)), Passage(text=markdown_table([list(map(cell, row)) for row in rows]))]


def _values(chart: Element) -> list[list[str]]:
    names: list[str] = []
    rows: dict[tuple[int, str], dict[int, str]] = {}
    for column, series in enumerate(chart.iter("{*}ser")):
        parts = {name_of(part): dict(_points(part)) for part in series}
        names.append(words_of(series.find("{*}tx//{*}v")) or f"Series {column + 1}")
        labels = parts.get("cat") or parts.get("xVal") or {}
        for index, value in (parts.get("val") or parts.get("yVal") or {}).items():
            rows.setdefault((index, labels.get(index, str(index + 1))), {})[column] = value
    body = [
        [label, *(row.get(column, "") for column in range(len(names)))] for (_, label), row in rows.items()
    ]
    return [["Category", *names], *body] if body else []


def _points(part: Element) -> Iterator[tuple[int, str]]:
    code = words_of(part.find(".//{*}formatCode"))
    for point in part.iter("{*}pt"):
        text = words_of(point)
        try:
            yield int(point.get("idx", 0)), shown(float(text), code) if code else text
        except ValueError:
            yield int(point.get("idx", 0)), text
