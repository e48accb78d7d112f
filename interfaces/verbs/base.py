"""What every verb knows: which vault, and who is calling."""

import os
from functools import cached_property

from ...brain.vault import Vault
from ...brain.vault.captures.intake import PERSON


class Verbs:
    def __init__(
        self, vault: "str | os.PathLike[str] | Vault | None" = None, *, agent: str | None = None
    ) -> None:
        self.agent = agent or os.environ.get("NIGHTCLERK_AGENT") or None
        if isinstance(vault, Vault):
            self._location, self._vault = vault.location, vault
        else:
            self._location = None if vault is None else os.fspath(vault)

    @cached_property
    def _vault(self) -> Vault:
        """Opened on first use."""
        return Vault.open(self._location)

    @property
    def _readable_vault(self) -> Vault:
        """Like `_vault`, but a folder of notes that was never initialised will do, and so will a store that is down."""
        return self._open(adopt=True)

    def _open(self, *, adopt: bool) -> Vault:
        if "_vault" in vars(self):
            return self._vault
        if (vault := Vault.open(self._location, adopt=adopt, offline=True)).initialised and vault.reachable:
            self._vault = vault
        return vault

    @property
    def _author(self) -> str:
        return self.agent or PERSON
