"""The first reading of a file of any kind, with the files that are attached to it. It runs in a reader process."""

import os
import tempfile
import zipfile
import zlib
from collections.abc import Generator
from pathlib import Path

from .content import Attachment, Content, Images, Page, Passage, Picture
from .escaping import escape
from .kinds import Kind, kind_of
from .limits import MAX_ATTACHED_PAGES, MAX_ATTACHMENT_DEPTH, MAX_ATTACHMENTS, Unreadable, check_pages

# lxml's errors are SyntaxErrors. The rest are how a missing part or a wrong value shows.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    SyntaxError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
)


def read_file(
    path: str, name: str, images: Images, depth: int = 0
) -> Generator[None, None, tuple[Kind, Content]]:
    """Yields to show progress. Pictures are added to `images`."""
    kind, content, attached = kind_of(path, name), Content(), list[Attachment]()
    if kind.format == "pdf":
        from .pdf.pdf_file import skim

        yield from (None for page in skim(path, content, attached) if page % 50 == 0)
    elif kind.format == "image":
        from .formats.pictures import count_frames

        check_pages(count := count_frames(path))
        content.pages = [Page(number=number + 1) for number in range(count)]
    else:
        try:
            content = _read_whole(kind, path, images, attached)
        except _DAMAGE as error:
            raise Unreadable("is damaged. Open it in the program that made it, and save it again.") from error
        if not content.pages[0].parts:
            advice = " If it is a page that needs a browser, save it as a PDF." * (kind.format == "html")
            raise Unreadable(f"is empty: it yields no text.{advice}")
    for index, attachment in enumerate(attached):
        content.pages.append(page := Page(parts=[Passage(text=f"## Attachment: {escape(attachment.name)}")]))
        try:
            if depth >= MAX_ATTACHMENT_DEPTH or index >= MAX_ATTACHMENTS:
                raise Unreadable(
                    f"is past the limit of {MAX_ATTACHMENTS} attachments, {MAX_ATTACHMENT_DEPTH} deep. "
                    "Ingest it by itself."
                )
            page.parts += yield from _read_attachment(attachment, images, depth + 1, content.warnings)
        except Unreadable as error:
            page.parts.append(Passage(text=f"> [!warning] Not read: it {escape(str(error))}"))
            content.warnings.append(f'The attachment "{" ".join(attachment.name.split())[:100]}" {error}')
        yield
    return kind, content


def _read_whole(kind: Kind, path: str, images: Images, attached: list[Attachment]) -> Content:
    from .formats import book, journal, mail, notebook, plain, sheets, slides, web_page, word
    from .formats.package import Package

    zipped = {
        "docx": word.read_word,
        "pptx": slides.read_slides,
        "xlsx": sheets.read_workbook,
        "epub": book.read_book,
    }
    if kind.format in zipped:
        with zipfile.ZipFile(path) as archive:
            content = zipped[kind.format](package := Package(archive))
        images.update(package.images)
        return content
    data = Path(path).read_bytes()
    match kind.format:
        case "html":
            return web_page.read_web_page(data)
        case "mail":
            content, found = mail.read_mail(data, images)
            attached += found
            return content
        case "notebook":
            return notebook.read_notebook(data, images)
        case "journal":
            return journal.read_article(data)
        case "csv":
            return sheets.read_csv(data)
        case "markdown":
            return plain.read_markdown(data)
    return plain.read_text(data)


def _read_attachment(
    attachment: Attachment, images: Images, depth: int, warnings: list[str]
) -> Generator[None, None, list[Passage | Picture]]:
    """Its parts stand under one heading, so that a citation names the attachment."""
    with tempfile.TemporaryDirectory(prefix="nightclerk-") as folder:
        Path(path := os.path.join(folder, "attachment")).write_bytes(attachment.data)
        kind, content = yield from read_file(path, attachment.name, images, depth)
        for index, page in enumerate(content.pages[:MAX_ATTACHED_PAGES]):
            if page.number:
                from .pdf.read_page import read_image_page, read_pdf_page

                read, crops = (read_pdf_page if kind.format == "pdf" else read_image_page)(path, page.number)
                content.pages[index] = read.pages[0]
                images.update(crops)
                yield
    warnings += content.warnings
    parts = [part for page in content.pages for part in page.parts]
    if any(page.number for page in content.pages[MAX_ATTACHED_PAGES:]):
        parts.append(Passage(text=f"[Not read: pictures and scans after page {MAX_ATTACHED_PAGES}]"))
    for part in parts:
        if isinstance(part, Passage) and part.kind == "heading":
            part.kind, part.text = "text", f"### {part.text}"
        elif isinstance(part, Passage) and part.text.startswith(("# ", "## ")):
            part.text = f"### {part.text.partition(' ')[2]}"
    return parts
