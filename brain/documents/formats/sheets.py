"""Excel workbooks and CSV files, as tables of the values that a person sees."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any

from ...text.encoding import plain_text
from ..content import Content, Page, Passage, Picture
from ..escaping import escape
from ..limits import MAX_TEXT_BYTES, Unreadable, check_cells
from ..notation import as_drawn, comment, lowered, raised
from .drawings import drawing_passages, drawn_from
from .number_formats import shown
from .package import Package, attribute, not_read, words_of
from .tables import cell, is_title, markdown_table

_NO_VALUE = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^>]*?(?:/>|>([^<]*)</f>)(?:<v ?/>|<v></v>)?</c>'
)
_SEPARATORS = ",;\t|"


def read_csv(data: bytes) -> Content:
    text = plain_text(data)
    if stated := re.match(r'(?i)"?sep=(.)"?\n', text):  # Excel's own hint
        separator, text = stated[1], text[stated.end() :]
    else:
        separator = max(reversed(_SEPARATORS), key=lambda mark: _regularity(text[:100_000], mark))
    check_cells(text.count(separator) + text.count("\n"))
    csv.field_size_limit(MAX_TEXT_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = [[cell(value) for value in row] for row in reader]
    if reader.line_num - len(rows) > 1 and text.count('"') % 2:
        raise Unreadable("has a quotation mark that is never closed, so its rows run together. Close it.")
    table = markdown_table(rows)
    return Content(pages=[Page(parts=[Passage(text=table)] if table else [])])


def _regularity(sample: str, separator: str) -> int:
    """How many rows agree on a width of two or more."""
    rows = islice(csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True), 200)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def read_workbook(package: Package) -> Content:
    from openpyxl.reader.excel import ExcelReader

    main = package.linked("", "officeDocument")[0]
    links = package.links(main)
    listed = [(sheet, links[attribute(sheet, "id")].target) for sheet in package.xml(main).iter("{*}sheet")]
    check_cells(sum(_cells_in(package.read(part)) for _, part in listed))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about features that it would lose on saving
        reader = ExcelReader(package.archive.fp, data_only=True, keep_links=False, rich_text=True)  # pyright: ignore
        reader.read()
    sheets = {sheet.title: sheet for sheet in reader.wb.worksheets}
    parts: list[Passage | Picture] = []
    for entry, part in listed:
        sheet = sheets.get(entry.get("name"))
        held = [*_tables(sheet, package.read(part)), *_comments(package, part, sheet)] if sheet else []
        if held := [*held, *_drawings(package, part)]:
            hidden = " (hidden)" * (entry.get("state", "visible") != "visible")
            parts += [Passage(text=f"## Sheet: {escape(entry.get('name'))}{hidden}"), *held]
    return Content(authors=package.described().authors, pages=[Page(parts=parts)])


def _cells_in(xml: bytes) -> int:
    """Merged cells count in full, because each place that they cover is loaded."""
    from openpyxl.utils import range_boundaries

    merged = (range_boundaries(found.decode()) for found in re.findall(rb'mergeCell ref="(\w+:\w+)"', xml))
    covered = sum(
        ((right or 0) - (left or 0)) * (1 + (end or 0) - (top or 0)) for left, top, right, end in merged
    )
    return covered + sum(map(xml.count, (b"<c ", b"<c>", b":c ")))


def _tables(sheet: Any, xml: bytes) -> Iterator[Passage]:
    # `iter_rows` would make a cell for every empty place up to the farthest one.
    values = {place: text for place, one in sheet._cells.items() if (text := _text_of(one))}
    for name, source in _NO_VALUE.findall(xml) if b"<f" in xml else ():
        one = sheet[name.decode()]
        values[one.row, one.column] = cell(f"[formula with no saved value: ={source.decode()}]")
    for merged in sheet.merged_cells.ranges:
        if text := values.get((merged.min_row, merged.min_col)):
            values.update(dict.fromkeys(merged.cells, text))
    hidden = {n for c in sheet.column_dimensions.values() if c.hidden for n in range(c.min, c.max + 1)}
    rows: dict[int, dict[int, str]] = {}
    for (row, column), text in sorted(values.items()):
        unseen = column in hidden or (row in sheet.row_dimensions and sheet.row_dimensions[row].hidden)
        rows.setdefault(row, {})[column] = f"{text} (hidden)" if unseen else text
    for block in _blocks(rows):
        columns = sorted({column for row in block for column in row})
        check_cells(len(columns) * len(block))
        if len(block) == 1 and (len(columns) == 1 or is_title(block[0].values())):
            yield Passage(text=re.sub(r"^(?=[#>-])", r"\\", block[0][columns[0]]))
        else:
            yield Passage(text=markdown_table([[row.get(column, "") for column in columns] for row in block]))


def _blocks(rows: dict[int, dict[int, str]]) -> list[list[dict[int, str]]]:
    """Empty rows part two tables, unless the rows below go on in the same columns with values of their own."""
    blocks: list[list[dict[int, str]]] = []
    columns: set[int] = set()
    for _, run in groupby(enumerate(rows), key=lambda pair: pair[1] - pair[0]):
        block = [rows[number] for _, number in run]
        own = {column for row in block for column in row}
        goes_on = blocks and (_has_numbers(block[0]) or not any(map(_has_numbers, block)))
        if goes_on and own <= columns and 2 * len(own) > len(columns) > 1:
            blocks[-1] += block
        else:
            blocks.append(block)
            columns = own
    return blocks


def _has_numbers(row: dict[int, str]) -> bool:
    return any(re.fullmatch(r"[\W\d]+", text) for text in row.values())


def _text_of(one: Any) -> str:
    if one.value is None:
        return ""
    if isinstance(one.value, list):  # runs in several fonts
        runs = (
            _styled(run, one.font) if isinstance(run, str) else _styled(run.text, run.font)
            for run in one.value
        )
        return " ".join("".join(runs).split())
    return _styled(shown(one.value, one.number_format), one.font).strip()


def _styled(text: str, font: Any) -> str:
    name = font.rFont if font.tagname == "RPrElt" else font.name  # of a run, or of a whole cell
    core = as_drawn(text, name or "")
    core = cell({"superscript": raised, "subscript": lowered}.get(font.vertAlign, str)(core))
    return (
        " " * text[:1].isspace()
        + (f"~~{core}~~" if font.strike and core else core)
        + " " * text[-1:].isspace()
    )


def _comments(package: Package, part: str, sheet: Any) -> Iterator[Passage]:
    """A thread of comments has a stand-in for old versions of Excel, which is passed over."""
    people = {
        person.get("id"): person.get("displayName", "")
        for name in package.linked(package.linked("", "officeDocument")[0], "person")
        for person in package.xml(name)
    }
    remarks = [
        (remark.get("ref"), people.get(remark.get("personId"), ""), words_of(remark.find("{*}text")))
        for name in package.linked(part, "threadedComment")
        for remark in package.xml(name).iter("{*}threadedComment")
    ]
    threads = {place for place, _, _ in remarks}
    noted = (one for one in sheet._cells.values() if one.comment and one.coordinate not in threads)
    for place, author, text in [
        *((one.coordinate, one.comment.author, one.comment.text) for one in noted),
        *remarks,
    ]:
        about = shown(sheet[place].value, sheet[place].number_format)
        yield Passage(text=escape(f"Cell {place} {comment(text, author, about)}"))


def _drawings(package: Package, part: str) -> Iterator[Passage | Picture]:
    for drawing in package.linked(part, "drawing"):
        links = package.links(drawing)
        for shape in package.xml(drawing).iter("{*}pic", "{*}graphicFrame", "{*}txBody"):
            if link := links.get(attribute(shape.find(".//{*}blip"), "embed")):
                yield package.picture(link.target)
            elif drawn := drawn_from(package, shape, links):
                yield from drawing_passages(*drawn)
            elif shape.tag.endswith("txBody"):
                yield Passage(text=escape(" ".join(map(words_of, shape.iter("{*}p")))))
            else:
                yield not_read("a chart or an embedded object")
