"""Pictures, originals and attachments. Nothing is served as a type that a browser would run."""

import posixpath
from urllib.parse import quote

from starlette.responses import FileResponse, Response

from ....brain.pages.reading import check_access
from ....brain.store import check_path
from ....brain.store.names import on_disk
from ....brain.vault.layout import SETTINGS_FILE
from ....schemas.errors import NotFound
from ..markup.links import PICTURES, suffix
from ..visit import Visit

_TEXT = (".md", ".markdown", ".txt", ".csv", ".json", ".canvas", ".html", ".htm", ".xhtml", ".svg", ".xml")
_SHOWN = {**PICTURES, ".pdf": "application/pdf", **dict.fromkeys(_TEXT, "text/plain; charset=utf-8")}
_POLICY = "default-src 'none'; frame-ancestors 'none'"


def send(visit: Visit) -> Response:
    store, path = visit.vault.store, check_path(visit.named["path"])
    check_access(visit.vault, path, None)
    # Some file systems ignore letter case.
    if path.casefold() == SETTINGS_FILE or store.stat(path) is None:
        raise NotFound(f"There is no file {path} in the vault.")
    kind = _SHOWN.get(suffix(path))
    name = quote(posixpath.basename(path), safe="")
    headers = {
        "content-type": kind or "application/octet-stream",
        "content-disposition": f"{'inline' if kind else 'attachment'}; filename*=UTF-8''{name}",
        # A browser's PDF viewer does not start in a sandbox.
        "content-security-policy": _POLICY if suffix(path) == ".pdf" else f"{_POLICY}; sandbox",
    }
    if store.root:
        return FileResponse(on_disk(store.root, path), headers=headers)
    return Response(store.read(path), headers=headers)
