"""Tokens spent each day, on every machine. A call's record is in its file name, so one listing adds them up."""

from ....schemas.errors import Unavailable
from ...base import telemetry
from ...base.ids import random_id
from ...vault import Vault
from ...vault.layout import internal
from ...vault.vault import local_store


def spent_today(vault: Vault) -> int:
    stores = (vault.store, local_store(vault.location, "spending"))
    counts = (name.partition("-")[0] for store in stores for name in store.children(_folder(vault)))
    return sum(int(count) for count in counts if count.isdigit())


def record_spending(vault: Vault, tokens: int, purpose: str) -> None:
    telemetry.measure("nightclerk.tokens.spent", tokens, {"nightclerk.vault": vault.id})
    record = (f"{_folder(vault)}/{tokens}-{random_id()}", f"{purpose}\n".encode())
    try:
        vault.store.create(*record)
    except Unavailable:  # The answer has been paid for, so it must not be lost with the record.
        local_store(vault.location, "spending").create(*record)


def _folder(vault: Vault) -> str:
    return internal("spending", vault.now().date().isoformat())
