"""The pictures that a saved web page or a Markdown file keeps beside itself."""

import html
import posixpath
import re
from urllib.parse import unquote

from ...text.encoding import plain_text
from ...text.links import MARKDOWN_LINK
from ..limits import MAX_LINKED_PICTURES

_HTML_IMAGE = re.compile(r"""(?i)src\s*=\s*(?:"([^"<>]{1,999})"|'([^'<>]{1,999})'|([^\s"'<>]{1,999}))""")
_PICTURE = re.compile(r"(?i)\.(?:png|jpe?g|gif|webp|svg|tiff?|bmp)$")
_LINKING = (".html", ".htm", ".xhtml", ".md", ".markdown")


def local_path(link: str) -> str | None:
    """The picture that a link names in or below the document's own folder. A document can name no other file."""
    path = posixpath.normpath(unquote(re.split(r"[?#]", link)[0]))
    outside = (
        path.startswith("/")
        or ":" in path
        or "\0" in path
        or any(part[:1] == "." for part in path.split("/"))
    )
    return path if not outside and _PICTURE.search(path) else None


def local_pictures(name: str, data: bytes) -> list[str]:
    if not name.lower().endswith(_LINKING):
        return []
    text = plain_text(data)
    links = [html.unescape("".join(quoted)) for quoted in _HTML_IMAGE.findall(text)]
    links += [link[3] or link[4] or "" for link in MARKDOWN_LINK.finditer(text) if link[1]]
    return list(dict.fromkeys(filter(None, map(local_path, links))))[:MAX_LINKED_PICTURES]


def is_page_resource(path: str) -> bool:
    """Browsers save a page's scripts and pictures in "<name>_files". They are not documents of their own."""
    return any(folder.endswith("_files") for folder in path.split("/")[:-1])
