"""The addresses of things in the vault."""

import re
from contextvars import ContextVar
from urllib.parse import quote, urlencode

from ...brain.vault.layout import is_markdown

HERE = "here"
"""The id of the passage that an address points at."""
base = ContextVar("base", default="")
"""What every address begins with in this request. `Guard` sets it."""
back = ContextVar("back", default="")
"""The route and query of the page being shown, for a form to return to. `Visit` sets it."""


def url(route: str, fragment: str = "", /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return (
        base.get()
        + quote(route, errors="replace")
        + (f"?{given}" if given else "")
        + (f"#{quote(fragment)}" if fragment else "")
    )


def note_url(path: str, *, at: str | None = None, lines: tuple[int, int] | None = None) -> str:
    """The address of a note. `at` is a heading or `^block`. Any file that is not a note is served as it is."""
    if not is_markdown(path):
        return file_url(path, int(page[1]) if (page := re.match(r"page=([0-9]{1,9})", at or "")) else None)
    return url(f"/note/{path}", HERE if at or lines else "", at=at, lines=lines and f"{lines[0]}-{lines[1]}")


def file_url(path: str, page: int | None = None) -> str:
    return url(f"/file/{path}") + (f"#page={page}" if page else "")


def mend_url(capture: str, line: str | None = None) -> str:
    """The page that corrects, moves or drops a capture. `line` is the handle of one line that cites it."""
    return url(f"/mend/{capture}", line=line, back=back.get())


def obsidian_url(root: str, path: str) -> str:
    return "obsidian://open?path=" + quote(f"{root}/{path}", safe="", errors="replace")
