"""What a file is, judged by its content. The name only breaks ties between kinds of text."""

import os
import posixpath
import re
import zipfile
from typing import Literal, NamedTuple

from ..text.encoding import decode
from . import limits
from .limits import MEGABYTE, Unreadable

Format = Literal["pdf", "image", "docx", "html", "markdown", "text"]

READABLE = "PDF, PNG, JPEG, TIFF, DOCX, HTML, Markdown and text"
_IMAGES = {
    rb"\x89PNG\r\n": "png",
    rb"\xff\xd8\xff": "jpg",
    rb"II[*+]\x00|MM\x00[*+]": "tiff",
    rb"GIF8[79]a": "gif",
    rb"RIFF....WEBP": "webp",
}
_BINARY_NAMES = {"pdf": "pdf", "docx": "docx", "jpeg": "jpg", "tif": "tiff"} | {
    e: e for e in _IMAGES.values()
}
_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"
_HTML = re.compile(r"(?is)\s*+(?:<\?xml[^>]*>\s*+)?(?><!--.*?-->\s*)*+<(?:!doctype\s+html|html|head|body)\b")


class Kind(NamedTuple):
    format: Format
    extension: str
    """For the stored original. Text is kept as .txt, so that it is not taken for a second note."""
    warning: str | None = None


def kind_of(path: str, name: str) -> Kind:
    limits.check_size(size := os.path.getsize(path))
    with open(path, "rb") as file:
        head = file.read(65536)
    suffix = posixpath.splitext(name)[1].lower().lstrip(".")
    if kind := _binary_kind(path, head):
        honest = _BINARY_NAMES.get(suffix) == kind.extension or not suffix.isalpha()
        return (
            kind
            if honest
            else kind._replace(
                warning=f"It is named .{suffix}, but was read as the {kind.extension.upper()} that it is."
            )
        )
    text = decode(head).text
    is_text = len(re.findall("[\x00-\x08\x0e-\x1a\x1c-\x1f]", text)) <= 0.005 * len(text)
    is_html = is_text and bool(_HTML.match(text))
    if suffix in _BINARY_NAMES:
        holds = "a web page" if is_html else "plain text" if is_text else "something else"
        raise Unreadable(
            f"is mislabelled: it is not a {suffix.upper()} file, but {holds}. Download it again, or rename it."
        )
    if not is_text:
        raise Unreadable(f"is in an unsupported format. Convert it: {READABLE} can be read.")
    if size > limits.MAX_TEXT_BYTES:
        raise Unreadable(
            f"is too large: the limit for text is {limits.MAX_TEXT_BYTES // MEGABYTE} MB. Split it."
        )
    if not text.strip() and size == len(head):
        raise Unreadable("is empty but for white space. Save or download it again.")
    if is_html or suffix in ("html", "htm", "xhtml"):
        return Kind("html", "html")
    return Kind("markdown" if suffix in ("md", "markdown") else "text", "txt")


def _binary_kind(path: str, head: bytes) -> Kind | None:
    for signature, extension in _IMAGES.items():
        if re.match(signature, head, re.DOTALL):
            return Kind("image", extension)
    if head.startswith(b"PK\x03\x04"):
        _check_word_archive(path)
        return Kind("docx", "docx")
    if head.startswith(_OFFICE_CONTAINER):
        raise Unreadable(
            "is password-protected, or in an old Office format. Save it as an unlocked DOCX or PDF."
        )
    # Some servers put a few bytes before the header; a text about PDFs only quotes it.
    if head.startswith(b"%PDF-") or (
        re.search(rb"%PDF-\d\.\d\s", head[:1024]) and re.search(rb"\d 0 obj", head)
    ):
        return Kind("pdf", "pdf")
    return None


def _check_word_archive(path: str) -> None:
    """zipfile never unpacks more than a member's stated size, so the stated sizes can be trusted."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise Unreadable("is truncated or damaged. Save or download it again.") from error
    largest_xml = max((m.file_size for m in members if m.filename.endswith((".xml", ".rels"))), default=0)
    if (
        len(members) > limits.MAX_ARCHIVE_MEMBERS
        or largest_xml > limits.MAX_TEXT_BYTES
        or sum(member.file_size for member in members) > limits.MAX_UNPACKED_BYTES
    ):
        raise Unreadable(
            f"is too large: the archive expands past the limit of {limits.MAX_TEXT_BYTES // MEGABYTE} MB of text "
            f"or {limits.MAX_UNPACKED_BYTES // MEGABYTE:,} MB in all. Split it, or save it as a PDF."
        )
    if any(member.flag_bits & 1 for member in members):
        raise Unreadable("is password-protected. Save an unlocked copy.")
    if not any(re.fullmatch(r"word/document\d*\.xml", member.filename) for member in members):
        raise Unreadable(
            f"is in an unsupported format: an archive, but not DOCX. Unpack or convert it: {READABLE} can be read."
        )
