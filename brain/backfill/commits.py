"""A repository's commits, and which of them explain something."""

import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from ...schemas.errors import BadInput
from ..base.git import GitFailed, run_git
from ..base.ids import short_id
from ..base.progress import while_beating
from ..text.encoding import printable, unix_lines
from ..text.terms import content_words, is_unspaced
from ..vault.captures.git_commit import ID_PREFIX

_PAGE = 2000
_LONGEST_MESSAGE = 20_000
# A repository's own settings can name programs that check signatures and compare files.
_LOG = (
    *("log", "--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-notes"),
    *(
        "--no-color",
        "--no-relative",
        "--ignore-submodules=dirty",
        "--encoding=UTF-8",
        "--root",
        "--name-only",
        "-z",
    ),
    "--format=%x00%x00%H%x00%P%x00%at%x00%aN%x00%aE%x00%B",
)
_BOT = re.compile(r"(?i)\[bot\]|\bbot\b|^(?:dependabot|renovate|github.actions)\b")
_MADE_BY_GIT = re.compile(
    r"Merge (?:(?:remote-tracking )?branch|pull request|tag|commit) |(?:fixup|squash)! "
)
_TRAILER = re.compile(
    r"(?im)^(?:(?:[\w-]+-(?:by|id)|cc): .*|\W*generated with \[.*|\(cherry picked from commit \w+\))$\n?"
)
_REVERTS = re.compile(r"(?i)\bThis reverts commit ([0-9a-f]{7,64})\b\.?")
_KIND = re.compile(r"^\w+(?:\([^)]*\))?!?: ")
_CHORE = re.compile(r"(?i)\b(?:typos?|spelling|whitespace|bump\w*|wip)\b|^(?:chore|style)[(:]")
_FEWEST_WORDS, _FEWEST_FOR_A_CHORE = 3, 8


class Commit(NamedTuple):
    hash: str
    is_merge: bool
    seconds: int
    author: str
    address: str
    message: str
    paths: list[str]

    @property
    def id(self) -> str:
        """Its capture's id, which stays the same when the commit is rebased or cherry-picked."""
        return ID_PREFIX + short_id(str(self.seconds), self.message, *self.paths)


def tip_of(folder: str) -> str:
    """The hash of `HEAD`. Empty for a repository with no commit."""
    return _git(folder, "rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--").strip()


def count_commits(folder: str) -> int:
    return int(_git(folder, "rev-list", "--count", "--ignore-missing", "HEAD", "--") or 0)


def commits_from(folder: str, tip: str, skip: int = 0) -> Iterator[Commit]:
    """The commits that `tip` reaches, newest first."""
    for start in count(skip, _PAGE):
        yield from (page := _log(folder, f"--skip={start}", f"--max-count={_PAGE}", tip))
        if len(page) < _PAGE:
            return


def explains(commit: Commit) -> bool:
    """Whether a person wrote it, and its message says more than its paths do."""
    if commit.is_merge or _MADE_BY_GIT.match(commit.message):
        return False
    if _BOT.search(commit.author) or "[bot]" in commit.address:
        return False
    said = _KIND.sub("", re.sub(r'^Revert "', "", _REVERTS.sub("", commit.message)))
    named = " ".join(commit.paths[:50])
    obvious = content_words(f"{named} {named.replace('/', ' ')} {re.sub(r'[/._-]', ' ', named)}")
    words = [word for word in set(content_words(said)).difference(obvious) if not re.match(r"v?\d", word)]
    # Chinese and Japanese come as pairs of characters, which overlap.
    size = sum(0.5 if is_unspaced(word) else 1 for word in words)
    return size >= (_FEWEST_FOR_A_CHORE if _CHORE.search(commit.message) else _FEWEST_WORDS)


def reverted_by(folder: str, commit: Commit) -> Commit | None:
    """The commit that this one reverts: by its hash, or by its subject where a rebase has changed that."""
    if (named := _REVERTS.search(commit.message)) and (
        found := _log(folder, "--max-count=1", "--ignore-missing", f"{named[1]}^{{commit}}")
    ):
        return found[0]
    if quoted := re.match(r'Revert "(.+)"', commit.message):
        alike = _log(folder, "--max-count=20", "--fixed-strings", f"--grep={quoted[1]}", commit.hash)
        return next((other for other in alike if other.message.startswith(quoted[1])), None)
    return None


def _log(folder: str, *chosen: str) -> list[Commit]:
    """No field can hold a NUL, and a hash follows only the empty fields that the format begins with."""
    commits = []
    for record in re.split(
        r"\0\0(?=[0-9a-f]{40,64}\0[0-9a-f ]*\0-?\d*\0)", _git(folder, *_LOG, *chosen, "--")
    )[1:]:
        name, parents, seconds, author, address, message, *paths = map(printable, record.split("\0"))
        message = _TRAILER.sub("", unix_lines(message[:_LONGEST_MESSAGE])).strip()
        paths = [path.removeprefix("\n") for path in paths if path.strip()]
        commits.append(Commit(name, " " in parents, int(seconds or 0), author, address, message, paths))
    return commits


def _git(folder: str, *arguments: str) -> str:
    try:
        return while_beating(lambda: run_git(folder, *arguments, seconds=600))
    except GitFailed as error:
        raise BadInput(f"Git could not read it: {error}.") from error
    except OSError as error:
        raise BadInput("Reading a repository needs git. Install it.") from error
