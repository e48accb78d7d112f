"""What all readers share. No client promises its format, so every field of a row is optional."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

from ...base.ids import short_id
from ...vault.captures.exchange import Speaker

Row = dict[str, Any]
_MOST_PROMPTS = 500


class Said(NamedTuple):
    speaker: Speaker
    text: str
    at: str = ""
    opens: str = ""
    """For a prompt, the id of the exchange that it opens."""


class Edited(NamedTuple):
    path: str
    call: str = ""
    """A later event for the same tool call replaces this one, with no path if the edit failed."""


class Rewound(NamedTuple):
    exchanges: list[str]


Event = Said | Edited | Rewound


def exchange_id(client: str, place: str, prompt: str) -> str:
    """An exchange's id. `place` is what the client keeps when it copies a prompt into a resumed transcript."""
    return short_id("exchange", client, place, prompt.strip())


class Reader(ABC):
    client: ClassVar[str]

    def __init__(self, session: str, prompts: list[list[str]] | None = None) -> None:
        self.session = session
        self.prompts = prompts or []
        """The latest prompts that stand: each one's exchange id, then the rows by which a rewind may name it."""
        self.understood = self.strange = 0
        self.of_subagent = False
        """Whether the first row says that another agent, and no person, wrote the prompts."""

    def read(self, line: bytes) -> list[Event] | None:
        """A line's events. None if it is not JSON, such as one that is still being written."""
        try:
            row = json.loads(line.decode("utf-8", "replace").removeprefix("\ufeff"), strict=False)
        except (ValueError, RecursionError):
            self.strange += line.endswith(b"\n") and not line.isspace()
            return None
        return list(self._events(table(row)))

    @abstractmethod
    def _events(self, row: Row) -> Iterator[Event]:
        """What one row of this client's transcript says happened."""

    def _prompt(self, identity: str, text: str, at: str, *rows: str) -> Said:
        if not self._stands(identity):
            self.prompts = [*self.prompts[-_MOST_PROMPTS:], [identity, *rows]]
        return Said("person", text, at, identity)

    def _stands(self, identity: str) -> bool:
        return any(prompt[0] == identity for prompt in self.prompts)

    def _rewind(self, place: int) -> Rewound:
        """Take back the prompt at `place`, and all after it."""
        gone, self.prompts = self.prompts[place:], self.prompts[:place]
        return Rewound([prompt[0] for prompt in gone])


def table(value: Any) -> Row:
    return value if isinstance(value, dict) else {}


def string(row: Row, name: str) -> str:
    return value if isinstance(value := row.get(name), str) else ""


def blocks(content: Any) -> list[Row]:
    """A message's content as a list of blocks, whether it is one, a string or a list of either."""
    items = content if isinstance(content, list) else [content]
    return [{"type": "text", "text": item} if isinstance(item, str) else table(item) for item in items]


def texts(content: Any) -> list[str]:
    return [text for block in blocks(content) if (text := string(block, "text")) and not block.get("thought")]
