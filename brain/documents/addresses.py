"""A URL may hold a password or a token. Workflows get it without, and the whole of it waits in the store."""

import re

from ...schemas.documents import Submission
from ..text.secrets import mask_secrets
from ..vault import Vault
from ..vault.layout import internal


def without_secrets(url: str) -> str:
    return re.sub(r"(?<=://)[^/?#]*@", "", mask_secrets(url))


def keep_address(vault: Vault, origin: str, url: str) -> str:
    """Returns what may be shown and passed on."""
    if (shown := without_secrets(url)) != url:
        vault.store.put(_path(origin), url.encode())
    return shown


def whole_address(vault: Vault, submission: Submission) -> str:
    return (submission.origin and vault.text(_path(submission.origin))) or submission.url or submission.name


def drop_address(vault: Vault, submission: Submission) -> None:
    if submission.url and submission.origin:
        vault.store.discard(_path(submission.origin))


def _path(origin: str) -> str:
    return internal("addresses", origin)
