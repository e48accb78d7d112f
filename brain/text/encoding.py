"""Bytes to text and back, for files saved by any editor."""

import codecs
from typing import NamedTuple

_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LEGACY = ["cp932", "gb18030", "big5", "cp949", "euc_jp", "cp1251", "koi8_r", "cp1253", "cp1255", "cp1256"]
_HIGH_BYTES = bytes(range(128, 256))
_WESTERN = "nightclerk-western"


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
        known = dict(zip(self.text.split("\n"), self.inexact.split(b"\n"), strict=False))
        lines = (
            known.get(line) or line.encode(self.encoding, "xmlcharrefreplace") for line in text.split("\n")
        )
        return self.bom + b"\n".join(lines)


def decode(data: bytes) -> Decoded:
    """Never raises. Where the encoding had to be guessed, `warning` says so."""
    bom, encoding = next(((mark, name) for mark, name in _MARKS if data.startswith(mark)), (b"", None))
    body = data[len(bom) :]
    encoding = encoding or _unmarked_utf16(body) or "utf-8"
    try:
        return Decoded(body.decode(encoding), encoding, bom)
    except UnicodeDecodeError:
        if encoding == "utf-8" and not bom:
            encoding = _guess(body)
    text = body.decode(encoding, _WESTERN if encoding in ("utf-8", "cp1252") else "replace")
    exact = text.encode(encoding, "replace") == body
    warning = f"has bytes that are not valid {encoding}" if encoding.startswith("utf") else "is not UTF-8"
    return Decoded(text, encoding, bom, f"{warning}; read as {encoding}", None if exact else body)


def plain_text(data: bytes) -> str:
    """Decoded, with every line ending as a line feed. For reading only: edits keep a file's own."""
    return unix_lines(decode(data).text)


def printable(text: str) -> str:
    """Without what no file or JSON can hold: NUL, and halves of surrogate pairs."""
    return text.replace("\0", "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _unmarked_utf16(data: bytes) -> str | None:
    sample = data[:2000]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) * 4 > len(sample) >= 4 and min(even, odd) * 8 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _guess(data: bytes) -> str:
    sample = data[:65536]
    high = len(sample) - len(sample.translate(None, _HIGH_BYTES))
    valid = sample.decode("utf-8", "ignore").encode()
    if (len(sample) - len(valid)) * 2 <= high:
        return "utf-8"
    # Western text has lone accented letters; other scripts have long runs of high bytes.
    shape = sample.translate(b"." * 128 + b"#" * 128)
    if (shape.count(b"###") + shape.count(b"#.#.#")) * 12 < high or high < 6:
        return "cp1252"
    import charset_normalizer

    best = charset_normalizer.from_bytes(sample, cp_isolation=_LEGACY).best()
    return best.encoding if best else "cp1252"


def _as_western(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    stray = error.object[error.start : error.start + 1]
    return stray.decode("cp1252", "ignore") or stray.decode("latin-1"), error.start + 1


codecs.register_error(_WESTERN, _as_western)
