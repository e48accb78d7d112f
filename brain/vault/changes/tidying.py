"""Keep the bookkeeping to a few files. Nothing that `history` or `undo` reads is deleted."""

from datetime import timedelta

from ....schemas.errors import NightclerkError
from ...base.progress import beat
from ...store.base import INTERNAL
from .. import health
from ..vault import Vault
from . import blobs, log
from .commit import settled
from .packs import in_packfuls

_MOST_LOOSE = 200
_DELETED_VERSIONS_KEPT = timedelta(days=30)
_PROBLEM = "tidying"


def tidy(vault: Vault) -> None:
    """Pack the bookkeeping and delete old versions. Never raises: a failure shows in the next brief."""
    try:
        pack(vault, _MOST_LOOSE)
        with settled(vault, "deleting old versions"):
            vault.store.expire_versions(INTERNAL)
            for folder in (vault.layout.inbox, vault.layout.drop):
                vault.store.expire_versions(folder, (vault.now() - _DELETED_VERSIONS_KEPT).timestamp())
    except NightclerkError as error:
        health.report(vault, _PROBLEM, f"The bookkeeping was not tidied, so it keeps growing. {error}")
    else:
        health.clear(vault, _PROBLEM)


def pack(vault: Vault, most_loose: int = 0) -> None:
    """Gather loose files into packs.

    The lock is held for one pack at a time, so that years of loose files keep no writer waiting.
    """
    store = vault.store
    for packs, loose in (
        (log.packs(vault), log.to_pack(vault, most_loose)),
        (blobs.packs(store), blobs.to_pack(store, most_loose)),
    ):
        for paths in in_packfuls(loose):
            with settled(vault, "packing the bookkeeping"):
                packs.add(paths)
            beat()
        with settled(vault, "packing the bookkeeping"):
            packs.mend_index()
