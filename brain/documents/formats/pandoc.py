"""Pandoc, which reads Word files and journal XML, and turns formulas into TeX."""

import io
import os
import subprocess
import zipfile
from collections.abc import Sequence
from importlib.util import find_spec

from lxml import html

from ..limits import Unreadable

_SECONDS = 280  # under the time after which the reader process, its parent, is killed
_OUT_OF_MEMORY = 251
_MATH = "http://schemas.openxmlformats.org/officeDocument/2006/math"
_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def to_html(data: bytes, format: str) -> str:
    """Formulas come as TeX in `span.math`. The sandbox keeps a document from naming any file or address."""
    package = find_spec("pypandoc")
    assert package and package.origin
    program = os.path.join(os.path.dirname(package.origin), "files", "pandoc")
    options = ["--sandbox", "--mathjax", "--wrap=none", "--syntax-highlighting=none", "--quiet"]
    too_large = Unreadable("is too large: it takes over 1.5 GB or four minutes to convert. Split it.")
    try:
        done = subprocess.run(
            [program, "+RTS", "-M1500m", "-RTS", "-f", format, "-t", "html", *options],
            input=data,
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired as error:
        raise too_large from error
    if done.returncode == _OUT_OF_MEMORY:
        raise too_large
    if done.returncode:
        raise Unreadable("is damaged. Open it in the program that made it, and save it again.")
    return done.stdout.decode()


def tex_of_mathml(formulas: Sequence[str]) -> list[str]:
    """One answer for each formula, empty where it cannot be read."""
    page = "".join(f"<h1>x</h1><p>{formula}</p>" for formula in formulas)
    return _tex_after_headings(to_html(page.encode(), "html"), "h1") if formulas else []


def tex_of_office_math(formulas: Sequence[str]) -> list[str]:
    """The same for `m:oMath` elements, which pandoc reads only inside a Word file."""
    if not formulas:
        return []
    body = "".join(f"<w:p><w:r><w:t>x</w:t></w:r>{formula}</w:p>" for formula in formulas)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(
            "word/document.xml",
            f'<w:document xmlns:w="{_WORD}" xmlns:m="{_MATH}"><w:body>{body}</w:body></w:document>',
        )
        archive.writestr(
            "_rels/.rels",
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship '
            'Id="a" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" '
            'Target="word/document.xml"/></Relationships>',
        )
    return _tex_after_headings(to_html(packed.getvalue(), "docx"), "p")


def _tex_after_headings(page: str, opener: str) -> list[str]:
    found: list[str] = []
    for element in html.document_fromstring(page).iter(opener, "span"):
        if element.tag == opener:
            found.append("")
        elif "math" in element.classes:
            found[-1] += element.text_content()[2:-2]
    return found
