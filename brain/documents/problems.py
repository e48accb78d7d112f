"""The one line that a refused or failed document gets in the result, the morning report and `status`."""

import re

from ...schemas.documents import Submission
from ..vault import Vault, health
from .addresses import without_secrets

_LONGEST_NAME = 200


def shown_name(submission: Submission) -> str:
    return " ".join(without_secrets(submission.url or submission.name).split())


def line_for(submission: Submission, cause: str) -> str:
    """`cause` continues the name. Briefs show this line, so the name is short and cannot pass for our words."""
    name = re.sub(r'["<>\[\]`]', "", submission.drop or shown_name(submission))[:_LONGEST_NAME]
    return " ".join(f'The document "{name}" {cause}'.split())


def report(vault: Vault, submission: Submission, cause: str) -> str:
    health.report(vault, _key(submission), line := line_for(submission, cause))
    return line


def clear(vault: Vault, submission: Submission) -> None:
    health.clear(vault, _key(submission))


def _key(submission: Submission) -> str:
    return f"ingest {submission.drop or submission.origin or submission.name}"
