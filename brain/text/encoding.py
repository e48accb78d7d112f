"""Bytes to text and back, for files saved by any editor."""

import codecs
from collections import defaultdict, deque
from typing import NamedTuple


class Decoded(NamedTuple):
    text: str
    """Without its byte order mark, and with its own line ends."""
    encoding: str = "utf-8"
    bom: bytes = b""
    warning: str | None = None
    inexact: bytes | None = None
    """The original bytes, kept only when encoding `text` would not give them back."""

    def encode(self, text: str) -> bytes:
        """An edited text in this file's encoding. Unchanged lines keep their bytes.

        A character that the encoding lacks becomes an HTML reference, which Markdown shows as itself.
        """
        if self.inexact is None or self.encoding.startswith(("utf-16", "utf-32")):
            return self.bom + text.encode(self.encoding, "xmlcharrefreplace")
        known = defaultdict[str, deque[bytes]](deque)
        for line, saved in zip(self.text.split("\n"), self.inexact.split(b"\n"), strict=False):
            known[line].append(saved)
        return self.bom + b"\n".join(
            known[line].popleft() if known[line] else line.encode(self.encoding, "xmlcharrefreplace")
            for line in text.split("\n")
        )


def decode(data: bytes) -> Decoded:
    """The text of any bytes. Where they are not valid Unicode, `warning` says how they were read."""
    encoding = "utf-8" if _is_utf8(data) else _detect(data)
    text = data.decode(encoding, "replace")
    bom = "\ufeff".encode(encoding) if text.startswith("\ufeff") else b""
    text, body = text.removeprefix("\ufeff"), data[len(bom) :]
    inexact = None if text.encode(encoding, "replace") == body else body
    if not encoding.startswith("utf"):
        return Decoded(text, encoding, bom, f"is not UTF-8; read as {encoding}", inexact)
    return Decoded(
        text, encoding, bom, f"has bytes that are not valid {encoding}" if inexact else None, inexact
    )


def plain_text(data: bytes) -> str:
    """Decoded, with every line ending as a line feed. For reading only: edits keep a file's own."""
    return unix_lines(decode(data).text)


def printable(text: str) -> str:
    """Without what no file or JSON can hold: NUL, and halves of surrogate pairs."""
    return text.replace("\0", "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_utf8(data: bytes) -> bool:
    """Spares a hook the import of the detector. English in UTF-16 is valid UTF-8 too, but full of NULs."""
    try:
        return "\0" not in data.decode()
    except UnicodeDecodeError:
        return False


def _detect(data: bytes) -> str:
    from chardet import EncodingEra, detect

    era = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO
    found = detect(data, encoding_era=era, prefer_superset=True)["encoding"]
    name = codecs.lookup(found or "utf-8").name.removesuffix("-sig")
    # With its byte order named, a codec leaves the mark to us, and an edit is written back in the same order.
    return name + ("-le" if data.startswith(b"\xff") else "-be") if name in ("utf-16", "utf-32") else name
