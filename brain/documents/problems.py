"""The one line that a refused or failed document gets in the result, the morning report and `status`."""

import re

from ...schemas.documents import Submission
from ..text.secrets import mask_secrets
from ..vault import Vault, health

_LONGEST_NAME = 200


def shown_name(submission: Submission) -> str:
    name = mask_secrets(re.sub(r"(?<=://)[^/@]*@", "", submission.url or submission.name))
    return " ".join(name.split())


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
