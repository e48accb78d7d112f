"""The step of `Capture`."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from temporalio import activity

from ..brain.base.ids import short_id
from ..brain.base.progress import beat
from ..brain.text.secrets import mask_secrets
from ..brain.vault import Vault
from ..brain.vault.captures import inbox
from ..brain.vault.questions import Choice, Question, question_path, quoted, render_question
from ..schemas.errors import Unavailable
from ..schemas.remote import Acknowledgement, Delivery, Refusal, Stored

_BETWEEN_BEATS = 50
_LONGEST_WAIT = timedelta(days=365)


@dataclass(frozen=True)
class CaptureActivities:
    vault: Vault

    @activity.defn
    def store_captures(self, deliveries: list[Delivery]) -> list[Acknowledgement]:
        """Store messages in the inbox. Ids follow from the words and their arrival, so a repeat finds its own files."""
        return [self._store(delivery) for delivery in deliveries]

    def _store(self, delivery: Delivery) -> Acknowledgement:
        items = delivery.message if isinstance(delivery.message, list) else [delivery.message]
        fields = list(enumerate(({"text": item} if isinstance(item, str) else item for item in items), 1))
        answer, received = Acknowledgement(captures=[], rejected=[]), _time_of(delivery)
        for start in range(0, len(fields), _BETWEEN_BEATS):
            part = fields[start : start + _BETWEEN_BEATS]
            batch = inbox.capture_many(self.vault, part, {}, received=received)
            if notice := next((receipt.notice for receipt in batch.captures if receipt.notice), None):
                raise Unavailable(notice)  # A worker's outbox may not outlive it, but this workflow will.
            for line, error in () if delivery.answered else batch.rejected:
                self._ask_about(items[line - 1], error, delivery)
            answer.captures += [
                Stored(id=item.id, path=item.path, duplicate=item.duplicate) for item in batch.captures
            ]
            answer.rejected += [Refusal(line=line, error=error) for line, error in batch.rejected]
            beat()
        return answer

    def _ask_about(self, item: Any, error: str, delivery: Delivery) -> None:
        sent = mask_secrets(json.dumps(item, ensure_ascii=False, indent=2))
        question = Question(
            id=short_id("unreadable", sent),
            kind="unreadable",
            title="A capture could not be read",
            body=f"{error}\n\nThis is what was sent. To keep it, capture it again.\n\n{quoted(sent)}",
            choices=(Choice("Dismiss it", "dismiss"),),
            asked=delivery.received.astimezone(self.vault.zone).date(),
        )
        data = render_question(question).encode("utf-8", "replace")
        self.vault.store.create(question_path(self.vault.layout, question), data)


def _time_of(delivery: Delivery) -> datetime:
    """A signal may wait days for a worker, so its sender can say when it was `sent`. Never a later time."""
    with suppress(KeyError, TypeError, ValueError):
        if (sent := datetime.fromisoformat(delivery.message["sent"])) > delivery.received - _LONGEST_WAIT:
            return min(sent, delivery.received)
    return delivery.received
