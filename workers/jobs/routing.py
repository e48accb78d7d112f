"""What routing registers."""

from ...brain.vault import Vault
from .job import Job


def job(vault: Vault) -> Job:
    return Job()
