"""The templates, and the wording of numbers, dates and messages in them."""

import posixpath
import re
from datetime import date, datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.responses import HTMLResponse

from ...brain.markdown import stem
from ...brain.text.dates import short_day
from . import urls


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    page = _TEMPLATES.get_template(f"{template}.html").render(values)
    return HTMLResponse(page.encode("utf-8", "replace"), status)  # A file's name need not be valid UTF-8.


def problem_page(
    status: int, title: str, message: str, *, framed: bool = True, typed: str = ""
) -> HTMLResponse:
    """The page for an error, which hands back what was `typed`.

    Without `framed` it has no navigation, for someone who could not follow it.
    """
    message, _, detail = message.partition("\n")
    return render("problem", status, title=title, message=message, detail=detail, framed=framed, typed=typed)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _day(day: date) -> str:
    return f"{short_day(day)} {day.year}"


def _when(given: str) -> str:
    """An ISO day, with or without a time."""
    moment = datetime.fromisoformat(given)
    return f"{moment:%a} {_day(moment)}" + (f", {moment:%H:%M}" if "T" in given else "")


def _with_code(message: str) -> Markup:
    """Our messages put commands between backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))


_TEMPLATES = Environment(
    loader=PackageLoader(__name__.rpartition(".")[0]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(
    url=urls.url, note_url=urls.note_url, file_url=urls.file_url, mend_url=urls.mend_url
)
_TEMPLATES.filters.update(
    counted=counted,
    day=_day,
    when=_when,
    with_code=_with_code,
    number="{:,}".format,
    stem=stem,
    name=posixpath.basename,
    folder=lambda path: posixpath.dirname(path).replace("/", " / "),
)
