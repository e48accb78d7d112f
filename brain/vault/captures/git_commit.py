"""A git commit as the text of a capture. It is a record: it is searched and recalled, and never filed."""

from collections.abc import Sequence

from ....schemas.capture import Capture

ID_PREFIX = "commit-"
_LABEL = "**Commit:**"
_MOST_PATHS = 12


def render_commit(message: str, hash: str, author: str, paths: Sequence[str]) -> str:
    named = [f"`{' '.join(path.replace('`', '').split())[-120:]}`" for path in paths[:_MOST_PATHS]]
    more = f" and {len(paths) - _MOST_PATHS:,} more" if len(paths) > _MOST_PATHS else ""
    changed = f", changing {', '.join(named)}{more}" if paths else ""
    return f"{message}\n\n{_LABEL} {hash[:7]} by {author}{changed}"


def is_commit(capture: Capture) -> bool:
    """Whether `backfill` read it from a repository. No caller of `capture` can name a commit."""
    return capture.commit is not None


def commit_label(capture: Capture) -> str:
    return f"commit {(capture.commit or '')[:7]} by {capture.agent}"


def parse_commit(text: str) -> tuple[str, set[str]] | None:
    """The message and the paths that are named. None for any other text."""
    message, label, details = text.rpartition(f"\n\n{_LABEL} ")
    return (message, set(details.split("`")[1::2])) if label else None


def without_labels(text: str) -> str:
    """Without the words that every commit has, which would make them all look alike."""
    message, label, details = text.rpartition(_LABEL)
    return message + details.replace(" by ", " ", 1).replace(", changing ", " ", 1).strip() if label else text
