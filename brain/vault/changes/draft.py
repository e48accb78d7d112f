"""A change in the making: read files, edit them in memory, and commit them together."""

from ....schemas.capture import Capture
from ....schemas.change import Change, Outcome, Step
from ...base.ids import digest, random_id
from ...store import check_path
from ...text.encoding import Decoded, decode, printable
from ..captures import stream
from ..captures.inbox import Waiting
from ..vault import Vault
from . import log
from .commit import Commit, commit


class Draft:
    """Files being edited in memory, to be committed together.

    The commit is `stale` if a file that was read and then changed here has also changed in the store.
    A file that is written without having been read is taken to be new, so nothing is overwritten unseen.
    """

    def __init__(self, vault: Vault) -> None:
        self.vault = vault
        self._era = log.era(vault)
        self._before: dict[str, str | None] = {}
        self._now: dict[str, bytes | None] = {}
        self._filed: dict[str, str] = {}

    def read(self, path: str) -> bytes | None:
        """The content as the draft has it, or None for an absent file."""
        if path not in self._now:
            data = self._now[path] = self.vault.store.read(path)
            self._before[path] = None if data is None else digest(data)
        return self._now[path]

    def text(self, path: str) -> str | None:
        """Like `read`, decoded, with the file's own line ends."""
        return None if (data := self.read(path)) is None else decode(data).text

    def hash_before(self, path: str) -> str | None:
        """The hash that the file had when it was read."""
        return self._before[path]

    def write(self, path: str, content: str | bytes) -> None:
        """Set a file's content. Text is saved in the encoding that the file had."""
        self._before.setdefault(check_path(path), None)
        if isinstance(content, str):
            old = self._now.get(path)
            content = (decode(old) if old else Decoded("")).encode(content)
        self._now[path] = content

    def remove(self, path: str) -> None:
        self.read(path)
        self._now[path] = None

    def file(self, waiting: Waiting) -> None:
        """Take a capture out of the inbox and into the ledger. Its words must be in the stream by then."""
        self._before[waiting.path], self._now[waiting.path] = waiting.hash, None
        self.record(waiting.capture)

    def record(self, capture: Capture) -> None:
        """Put a capture that this draft has in the stream into the ledger."""
        self._filed[capture.id] = stream.page_of(self.vault.layout, capture)

    @property
    def steps(self) -> tuple[Step, ...]:
        after = {path: None if data is None else digest(data) for path, data in self._now.items()}
        changed = (path for path in after if after[path] != self._before[path])
        return tuple(Step(path=path, before=self._before[path], after=after[path]) for path in changed)

    def change(self, *, author: str, reason: str, id: str | None = None, undoes: str | None = None) -> Change:
        """The draft as a change. Give an `id` that follows from the input wherever the work may be repeated."""
        return Change(
            id=id or random_id(),
            author=printable(author),
            reason=printable(reason),
            steps=self.steps,
            filed=self._filed,
            undoes=undoes,
            era=self._era,
        )

    @property
    def contents(self) -> dict[str, bytes]:
        """The new bytes, by hash."""
        hashed = ((path, digest(data), data) for path, data in self._now.items() if data is not None)
        return {name: data for path, name, data in hashed if name != self._before[path]}

    def commit(self, *, author: str, reason: str, id: str | None = None, through: Commit = commit) -> Outcome:
        """Apply the draft as one change. `through` may hand it to the vault's home."""
        return through(self.vault, self.change(author=author, reason=reason, id=id), self.contents)
