"""Pictures, originals and attachments. Nothing is served as a type that a browser would run."""

import posixpath
from urllib.parse import quote

from starlette.responses import FileResponse, Response

from ..markup.links import PICTURES, suffix
from ..visit import Visit

_TEXT = (".md", ".markdown", ".txt", ".csv", ".json", ".canvas", ".html", ".htm", ".xhtml", ".svg", ".xml")
_SHOWN = {**PICTURES, ".pdf": "application/pdf", **dict.fromkeys(_TEXT, "text/plain; charset=utf-8")}
_POLICY = "default-src 'none'; frame-ancestors 'none'"


def send(visit: Visit) -> Response:
    found = visit.views.file(path := visit.named["path"])
    kind = _SHOWN.get(suffix(path))
    name = quote(posixpath.basename(path), safe="")
    headers = {
        "content-type": kind or "application/octet-stream",
        "content-disposition": f"{'inline' if kind else 'attachment'}; filename*=UTF-8''{name}",
        # A browser's PDF viewer does not start in a sandbox.
        "content-security-policy": _POLICY if suffix(path) == ".pdf" else f"{_POLICY}; sandbox",
    }
    return (
        FileResponse(found, headers=headers) if isinstance(found, str) else Response(found, headers=headers)
    )
