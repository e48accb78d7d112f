"""What passes between a `Model` and the API or program behind it."""

import base64
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from pydantic import BaseModel


class Image(NamedTuple):
    data: bytes
    media_type: str

    def block(self) -> dict[str, Any]:
        """As the Messages API and Claude Code take it."""
        data = base64.b64encode(self.data).decode()
        return {"type": "image", "source": {"type": "base64", "media_type": self.media_type, "data": data}}


class Request(NamedTuple):
    answer: type[BaseModel]
    system: Sequence[str]
    content: str
    image: Image | None
    tokens: int
    """An estimate of all of the above."""
    max_tokens: int


class Response(NamedTuple):
    text: str
    input_tokens: int
    output_tokens: int


class Backend(Protocol):
    @property
    def name(self) -> str:
        """For people, and for what records who wrote a text."""
        ...

    @property
    def sees_images(self) -> bool: ...

    def lacks(self) -> str | None:
        """What must be mended before any call, as far as can be told without making one."""
        ...

    def send(self, request: Request) -> Response:
        """Returns within its own time limit, and beats meanwhile. Raises a `ModelError` that says its cost."""
        ...
