"""The vault: its layout, inbox, stream, and the commit protocol through which everything else is written."""

from .vault import Vault

__all__ = ["Vault"]
