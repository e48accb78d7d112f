"""What a file is, judged by its content. The name only breaks ties between kinds of text."""

import os
import posixpath
import re
import zipfile
from typing import Literal, NamedTuple

from ..text.encoding import decode
from . import limits
from .limits import MEGABYTE, Unreadable

Format = Literal[
    "pdf", "image", "docx", "pptx", "xlsx", "epub", "html", "mail", "notebook", "journal", "csv", "markdown", "text"
]  # fmt: skip

READABLE = "PDF, images, DOCX, PPTX, XLSX, CSV, EPUB, notebooks, EML, HTML, Markdown and text"
_ZIPPED: dict[Format, str] = {
    "docx": r"word/document\d*\.xml",
    "pptx": r"ppt/presentation\.xml",
    "xlsx": r"xl/workbook\.xml",
    "epub": r"META-INF/container\.xml",
}
_IMAGES = {
    rb"\x89PNG\r\n": "png",
    rb"\xff\xd8\xff": "jpg",
    rb"II[*+]\x00|MM\x00[*+]": "tiff",
    rb"GIF8[79]a": "gif",
    rb"RIFF....WEBP": "webp",
}
_BINARY_NAMES = {name: name for name in ("pdf", *_ZIPPED, *_IMAGES.values())} | {
    "jpeg": "jpg",
    "tif": "tiff",
    "docm": "docx",
    "pptm": "pptx",
    "ppsx": "pptx",
    "xlsm": "xlsx",
}
_MAIL = re.compile(r"(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*+){2,}+\r?\n")
_JOURNAL = re.compile(r"<(?:PubmedArticleSet|pmc-articleset)\b|<!DOCTYPE article PUBLIC \"-//NLM")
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
    is_text = len(re.findall("[\x00-\x08\x0e-\x1a\x1c-\x1f]", text)) <= 1 + 0.005 * len(text)
    is_html = is_text and bool(_HTML.match(text))
    if suffix in _BINARY_NAMES:
        holds = "a web page" if is_html else "plain text" if is_text else "something else"
        raise Unreadable(
            f"is mislabelled: it is not a {suffix.upper()} file, but {holds}. Download it again, or rename it."
        )
    if not is_text:
        raise Unreadable(f"is in an unsupported format. Convert it: {READABLE} can be read.")
    # These two hold their pictures and attachments as text, so only the limit for any file applies.
    headers = _MAIL.match(text)
    if suffix == "eml" or (headers and re.search(r"(?im)^(?:mime-version|message-id|received):", headers[0])):
        return Kind("mail", "eml")
    if suffix == "ipynb":
        return Kind("notebook", "ipynb")
    if size > limits.MAX_TEXT_BYTES:
        raise Unreadable(
            f"is too large: the limit for text is {limits.MAX_TEXT_BYTES // MEGABYTE} MB. Split it."
        )
    if not text.strip() and size == len(head):
        raise Unreadable("is empty but for white space. Save or download it again.")
    if is_html or suffix in ("html", "htm", "xhtml"):
        return Kind("html", "html")
    if suffix in ("csv", "tsv"):
        return Kind("csv", suffix)
    if text.lstrip().startswith("<") and _JOURNAL.search(text[:1000]):
        return Kind("journal", "xml")
    return Kind("markdown" if suffix in ("md", "markdown") else "text", "txt")


def _binary_kind(path: str, head: bytes) -> Kind | None:
    for signature, extension in _IMAGES.items():
        if re.match(signature, head, re.DOTALL):
            return Kind("image", extension)
    if head.startswith(b"PK\x03\x04"):
        format = _zipped_format(path)
        return Kind(format, format)
    if head.startswith(_OFFICE_CONTAINER):
        raise Unreadable(
            "is password-protected, or in an old Office format. Save it as an unlocked DOCX, PPTX, XLSX or PDF."
        )
    # Some servers put a few bytes before the header; a text about PDFs only quotes it.
    if head.startswith(b"%PDF-") or (
        re.search(rb"%PDF-\d\.\d\s", head[:1024]) and re.search(rb"\d 0 obj", head)
    ):
        return Kind("pdf", "pdf")
    return None


def _zipped_format(path: str) -> Format:
    """zipfile never unpacks more than a member's stated size, so the stated sizes can be trusted."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise Unreadable("is truncated or damaged. Save or download it again.") from error
    largest_xml = max(
        (m.file_size for m in members if m.filename.endswith((".xml", ".rels", "html", ".htm"))), default=0
    )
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
    for format, main in _ZIPPED.items():
        if any(re.fullmatch(main, member.filename) for member in members):
            return format
    raise Unreadable(f"is an archive in an unsupported format. Unpack or convert it: {READABLE} can be read.")
