"""Capturing."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any

from ...brain.base.telemetry import current_trace
from ...brain.vault import Vault
from ...brain.vault.captures import inbox
from ...brain.vault.captures.intake import read_jsonl
from ...brain.vault.captures.restoring import check_last_capture
from ...brain.vault.projects import project_of
from ...schemas.capture import Batch, Receipt
from .base import Verbs


class CaptureVerbs(Verbs):
    def capture(
        self,
        text: str,
        *,
        agent: str | None = None,
        run: str | None = None,
        project: str | None = None,
        at: datetime | date | str | None = None,
        key: str | None = None,
        type: str | None = None,
        basis: str | None = None,
        confidence: float | str | None = None,
        tags: Sequence[str] = (),
        source: str | None = None,
        replaces: str | None = None,
        private: bool = False,
    ) -> Receipt:
        """Remember `text`. It is on disk and searchable when this returns; sending it twice stores it once.

        `at` is when it happened. `key` becomes its id, with a suffix if other words have it.
        `replaces` is the id or key of an outdated capture.
        `project` defaults to the name of the enclosing git repository.
        A `private` capture reaches only its agent, and is never filed.
        """
        given = {"agent": agent, "run": run, "project": project, "at": at, "key": key, "type": type}
        given |= {
            "basis": basis,
            "confidence": confidence,
            "tags": tags,
            "source": source,
            "replaces": replaces,
            "private": private,
        }
        vault = self._vault_for_capture
        return inbox.capture(vault, {**self._capture_defaults(vault, given), "text": text})

    def capture_many(self, captures: Iterable[Mapping[str, Any]], **defaults: Any) -> Batch:
        """Each has `text` and any arguments of `capture`. The good ones are stored, and the bad ones named."""
        vault = self._vault_for_capture
        return inbox.capture_many(vault, enumerate(captures, 1), self._capture_defaults(vault, defaults))

    def capture_jsonl(self, lines: str, **defaults: Any) -> Batch:
        """Like `capture_many`, from JSON lines."""
        vault = self._vault_for_capture
        return inbox.capture_many(vault, read_jsonl(lines), self._capture_defaults(vault, defaults))

    def _capture_defaults(self, vault: Vault, given: Mapping[str, Any]) -> dict[str, Any]:
        chosen = {name: value for name, value in given.items() if value is not None}
        return {
            "agent": self.agent,
            "project": None if "project" in chosen else project_of(vault, os.curdir, register=True),
            "trace": current_trace(),
            **chosen,
        }

    @property
    def _vault_for_capture(self) -> Vault:
        """A remote store that is down must not refuse a capture: the outbox takes it."""
        check_last_capture(vault := self._open(adopt=False))
        return vault
