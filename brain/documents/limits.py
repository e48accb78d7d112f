"""How much a document may ask of the machine, and the refusal that it gets past that."""

from ...schemas.errors import BadInput

MEGABYTE = 1_000_000
MAX_BYTES = 500 * MEGABYTE
MAX_PAGES = 5_000
MAX_TEXT_BYTES = 50 * MEGABYTE  # HTML, Markdown, plain text, and each XML part of an Office file
MAX_ELEMENTS = 250_000  # of HTML, also as a Word file is turned into it
MAX_CELLS = 1_000_000
MAX_ATTACHMENTS = 100
MAX_ATTACHMENT_DEPTH = 5
MAX_ATTACHED_PAGES = 100  # later ones give only their text layer
MAX_UNPACKED_BYTES = 1_000 * MEGABYTE
MAX_ARCHIVE_MEMBERS = 20_000
MAX_PIXELS = 150_000_000
MAX_PIXELS_IN_PDF = 600_000_000  # MuPDF scales an image down while it decodes
MAX_LINKED_PICTURES = 500
MAX_PANELS = 16
MAX_LINKED_PICTURE_BYTES = 25 * MEGABYTE


class Unreadable(BadInput):
    """The message continues the file's name: "scan.pdf is password-protected. Save…"."""


def check_size(size: int) -> None:
    if size == 0:
        raise Unreadable("is empty. Save or download it again.")
    if size > MAX_BYTES:
        raise Unreadable(
            f"is too large: {size / MEGABYTE:,.0f} MB, and the limit is {MAX_BYTES // MEGABYTE} MB. Split it."
        )


def check_pages(count: int, unit: str = "pages") -> None:
    if count > MAX_PAGES:
        raise Unreadable(f"has too many {unit}: {count:,}, and the limit is {MAX_PAGES:,} {unit}. Split it.")


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise Unreadable(f"is too large: its tables pass the limit of {MAX_CELLS:,} cells. Split it.")


def check_elements(count: int) -> None:
    if count > MAX_ELEMENTS:
        raise Unreadable(
            f"is too large: it has {count:,} paragraphs, cells and other elements, and the limit is "
            f"{MAX_ELEMENTS:,}. Split it, or save a table as CSV."
        )
