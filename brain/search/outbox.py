"""While a bucket is down, the captures waiting to be sent are all that can be vouched for."""

from ...schemas.errors import Unavailable
from ...schemas.search import SearchResult
from ..index.corpus import Corpus
from ..index.passages import read_file
from ..index.rows import to_table
from ..vault.captures import inbox
from ..vault.vault import Vault
from .query import Request, answer


def search_outbox(vault: Vault, request: Request, fault: Unavailable) -> SearchResult:
    """Raises `fault` if none of them matches, since the vault itself might."""
    if vault.store.root is not None:
        raise fault
    box = inbox.outbox(vault)
    files = [
        read_file(vault.layout, vault.zone, entry._replace(path=f"{vault.layout.inbox}/{entry.path}"), data)
        for entry in box.walk()
        if (data := box.read(entry.path))
    ]
    if not files or not (hits := answer(Corpus(to_table(files)), vault, request, None, None)):
        raise fault
    notice = f"{fault} Only the captures in this machine's outbox were searched."
    return SearchResult(query=request.query, mode="keyword", hits=hits, notice=notice)
