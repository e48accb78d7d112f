"""Tokens spent each day, on every machine. A call's record is in its file name, so one listing adds them up."""

from .. import telemetry
from ..ids import random_id
from ..vault import Vault
from ..vault.layout import internal


def spent_today(vault: Vault) -> int:
    counts = (name.partition("-")[0] for name in vault.store.children(_folder(vault)))
    return sum(int(count) for count in counts if count.isdigit())


def record_spending(vault: Vault, tokens: int, purpose: str) -> None:
    telemetry.measure("nightclerk.tokens.spent", tokens, {"nightclerk.vault": vault.id})
    vault.store.create(f"{_folder(vault)}/{tokens}-{random_id()}", f"{purpose}\n".encode())


def _folder(vault: Vault) -> str:
    return internal("spending", vault.now().date().isoformat())
