"""A Jupyter notebook: each cell under its number, with what it printed and drew."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any

from ...text.encoding import plain_text
from ...text.fences import split_fenced
from ..content import Content, Images, Page, Passage, Picture
from ..escaping import code_block
from ..limits import Unreadable, check_pages
from .markup import parse_html, read_markup
from .package import kept_picture, not_read
from .plain import markdown_parts

_LONGEST_OUTPUT = 20_000  # characters
_HEADING = re.compile(r"(?m)^#{1,6} +(.+)$")


def read_notebook(data: bytes, images: Images) -> Content:
    notebook = json.loads(plain_text(data))
    if "cells" not in notebook:
        raise Unreadable("is not a notebook of version 4. Open it in Jupyter, and save it again.")
    check_pages(len(notebook["cells"]), "cells")
    language = re.sub(r"[^\w+]", "", notebook.get("metadata", {}).get("language_info", {}).get("name", ""))
    title, parts = "", list[Passage | Picture]()
    for number, cell in enumerate(notebook["cells"], 1):
        source, name = "".join(cell.get("source", "")).strip("\n"), ""
        if cell.get("cell_type") == "markdown":
            if opening := _HEADING.match(source):
                name, source = opening[1], source[opening.end() :]
                title = title or name
            # The cell's number stays the nearest heading, so that a citation names it.
            source = "".join(
                text if code else _HEADING.sub(r"**\1**", text) for text, code in split_fenced(source)
            )
            held = markdown_parts(source)
            for picture in (part for part in held if isinstance(part, Picture)):
                for kind, encoded in (
                    cell.get("attachments", {}).get(picture.links[0].partition(":")[2], {}).items()
                ):
                    picture.links = [f"data:{kind};base64,{''.join(encoded)}"]
        else:
            held = [Passage(text=code_block(source, language))] if source.strip() else []
            held += [part for output in cell.get("outputs", ()) for part in _output(output, images)]
        if held or name:
            parts += [*markdown_parts(f"## Cell {number}" + f": {name}" * bool(name)), *held]
    return Content(title=title, pages=[Page(parts=parts)])


def _output(output: dict[str, Any], images: Images) -> Iterator[Passage | Picture]:
    forms = {kind: "".join(value) for kind, value in output.get("data", {}).items() if "json" not in kind}
    if kind := next((kind for kind in forms if kind.startswith("image/")), None):
        image = kept_picture(forms[kind].encode() if "svg" in kind else base64.b64decode(forms[kind]), images)
        yield not_read("a picture") if image is None else Picture(image=image, unread=True)
    elif "<table" in forms.get("text/html", ""):
        yield from read_markup(parse_html(forms["text/html"]))
    elif "text/markdown" in forms:
        yield from markdown_parts(forms["text/markdown"])
    else:
        error = f"{output['ename']}: {output.get('evalue', '')}" if "ename" in output else ""
        text = error or forms.get("text/plain") or "".join(output.get("text", ""))
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n")).strip("\n")
        if (extra := len(text) - _LONGEST_OUTPUT) > 0:
            half = _LONGEST_OUTPUT // 2
            text = f"{text[:half]}\n[Not read: {extra:,} characters of output]\n{text[-half:]}"
        if text.strip():
            yield Passage(text=f"Output:\n\n{code_block(text)}")
        elif output.get("data"):
            yield not_read("an interactive output")
