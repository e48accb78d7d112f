"""Bearer tokens, one for each agent. This machine's state folder keeps their hashes; the vault keeps nothing."""

import hmac
import os
import secrets

from ...schemas.errors import BadInput, NotFound
from ..base.ids import digest
from ..store import FolderStore
from ..vault import Vault
from .advisors import agent_name

VARIABLE = "NIGHTCLERK_MCP_TOKENS"
_FOLDER = "tokens"
_SHORTEST = 16


def issue_token(vault: Vault, agent: str) -> str:
    """Make a token for an agent. Any earlier token of this agent stops working."""
    token = f"nck_{secrets.token_urlsafe(32)}"
    FolderStore(vault.identity).put(f"{_FOLDER}/{agent_name(vault, agent)}", _hash(token).encode())
    return token


def revoke_token(vault: Vault, agent: str) -> None:
    folder, path = FolderStore(vault.identity), f"{_FOLDER}/{agent_name(vault, agent)}"
    if folder.stat(path) is None:
        raise NotFound(f"{agent} has no token on this machine. One given in {VARIABLE} is removed there.")
    folder.discard(path)


def token_holders(vault: Vault) -> dict[str, str]:
    """The agent behind each token's hash, as things stand now."""
    folder = FolderStore(vault.identity)
    known = {
        (folder.read(f"{_FOLDER}/{agent}") or b"").decode("ascii", "replace"): agent
        for agent in folder.children(_FOLDER)
    }
    for pair in os.environ.get(VARIABLE, "").replace(",", " ").split():
        agent, _, token = pair.partition("=")
        if not agent or len(token) < _SHORTEST:
            raise BadInput(
                f"{VARIABLE} is wrong. Write it as agent=token,agent=token, "
                f"with at least {_SHORTEST} characters in each token."
            )
        if known.setdefault(_hash(token), name := agent_name(vault, agent)) != name:
            raise BadInput(f"Two agents share a token in {VARIABLE}. Give each its own.")
    return known


def holder_of(vault: Vault, token: str) -> str | None:
    presented = _hash(token).encode()
    holders = token_holders(vault).items()
    return next((agent for known, agent in holders if hmac.compare_digest(known.encode(), presented)), None)


def _hash(token: str) -> str:
    return digest(token.encode("utf-8", "replace"))
