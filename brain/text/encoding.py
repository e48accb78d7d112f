"""Bytes to text and back, for files saved by any editor."""

import codecs
from collections import defaultdict, deque
from contextlib import suppress
from typing import NamedTuple


class Decoded(NamedTuple):
    text: str
    """Without its byte order mark, and with its own line ends."""
    encoding: str = "utf-8"
    data: bytes = b""

    @property
    def warning(self) -> str | None:
        """How it was read, unless it is valid Unicode."""
        if not self.encoding.startswith("utf"):
            return f"is not UTF-8; read as {self.encoding}"
        is_damaged = "\ufffd" in self.text and "\ufffd".encode(self.encoding) not in self.data
        return f"has bytes that are not valid {self.encoding}" if is_damaged else None

    def encode(self, text: str) -> bytes:
        """An edited text in this file's encoding. Unchanged lines keep their bytes, even damaged ones.

        A character that the encoding lacks becomes an HTML reference, which Markdown shows as itself.
        """
        mark = "\ufeff".encode(self.encoding, "ignore")
        mark = mark if self.data.startswith(mark) else b""
        if self.encoding.startswith(("utf-16", "utf-32")):  # These cannot be cut into lines by the byte.
            return mark + text.encode(self.encoding, "xmlcharrefreplace")
        saved = defaultdict[str, deque[bytes]](deque)
        for line, data in zip(self.text.split("\n"), self.data[len(mark) :].split(b"\n"), strict=False):
            saved[line].append(data)
        return mark + b"\n".join(
            saved[line].popleft() if saved[line] else line.encode(self.encoding, "xmlcharrefreplace")
            for line in text.split("\n")
        )


def decode(data: bytes) -> Decoded:
    """The text of any bytes."""
    encoding = _encoding_of(data)
    return Decoded(data.decode(encoding, "replace").removeprefix("\ufeff"), encoding, data)


def plain_text(data: bytes) -> str:
    """Decoded, with every line ending as a line feed. For reading only: edits keep a file's own."""
    return unix_lines(decode(data).text)


def printable(text: str) -> str:
    """Without what no file or JSON can hold: NUL, and halves of surrogate pairs."""
    return text.replace("\0", "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding_of(data: bytes) -> str:
    """chardet decides. It is not loaded for plain UTF-8, since that would double the time of a hook."""
    with suppress(UnicodeDecodeError):
        if "\0" not in data.decode():
            return "utf-8"
    from chardet import EncodingEra, detect

    found = detect(data, encoding_era=EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO, prefer_superset=True)
    name = codecs.lookup(found["encoding"] or "utf-8").name.removesuffix("-sig")
    # With its byte order named, an edit is written back in the same order.
    return name + ("-le" if data.startswith(b"\xff") else "-be") if name in ("utf-16", "utf-32") else name
