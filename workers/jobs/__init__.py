"""The one place where features are wired to task queues and schedules."""

from ...brain.vault import Vault
from . import documents, lint, routing, search, sleep, writing
from .job import Job


def all_jobs(vault: Vault) -> list[Job]:
    return [feature.job(vault) for feature in (writing, routing, documents, search, sleep, lint)]
