"""`trust`: show what the vault asks of this machine, and agree to it."""

from collections.abc import Collection

from ...schemas.vault import Asked, Trust
from ..vault import Vault, trust
from . import git


def review_trust(vault: Vault, *, agree: bool = False, revoke: bool = False) -> Trust:
    _ = vault.settings  # A value that is wrong is named before anyone agrees to it.
    asked = [*vault.requests, *git.requests(vault)]
    if revoke:
        trust.revoke(vault.state)
    elif agree:
        trust.agree(asked, vault.state)
    waiting = trust.unagreed(asked, vault.state)
    return Trust(
        requests=[
            Asked(name=one.name, value=one.value, meaning=one.meaning, agreed=one not in waiting)
            for one in asked
        ]
    )


def agree_to(vault: Vault, names: Collection[str]) -> None:
    """Agree to these settings alone, for a command that has just written them at the person's wish."""
    trust.agree((request for request in vault.requests if request.name in names), vault.state)
