"""The work that runs in a reader process, because a document can make it hang, crash or swell.

Each task yields as it goes. Parsers are imported by the task that needs them: a text file loads no model.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from .content import Content, Images, Page, Sides
from .kinds import Format, Kind, kind_of
from .limits import Unreadable, check_pages


def survey(path: str, name: str, charset: str | None) -> Iterator[tuple[Kind, Content, Images] | None]:
    """A first reading: all of a format with no pages, the text layer of a PDF, and the frames of an image."""
    kind, images = kind_of(path, name), Images()
    match kind.format:
        case "pdf":
            from .pdf.pdf_file import skim

            content = Content()
            for page in skim(path, content):
                if page % 50 == 0:
                    yield None
        case "image":
            from .formats.pictures import count_frames

            check_pages(count := count_frames(path))
            content = Content(pages=[Page(number=number + 1) for number in range(count)])
        case "docx":
            from .formats.word import read_word

            content, images = read_word(path)
        case "html":
            from .formats.web_page import read_web_page

            content = read_web_page(Path(path).read_bytes(), charset)
        case "markdown" | "text":
            from .formats.plain import read_markdown, read_text

            content = (read_markdown if kind.format == "markdown" else read_text)(Path(path).read_bytes())
    if kind.format not in ("pdf", "image") and not content.pages[0].parts:
        raise Unreadable(
            "is empty: it yields no text. If it is a page that needs a browser, save it as a PDF."
        )
    yield kind, content, images


def read_page(path: str, format: Format, number: int) -> Iterator[tuple[Content, Images]]:
    from .pdf.read_page import read_image_page, read_pdf_page

    yield (read_pdf_page if format == "pdf" else read_image_page)(path, number)


def read_figure(image: bytes, read_boxes: list[Sides]) -> Iterator[str]:
    from .pdf.figure_words import read_words

    yield read_words(image, read_boxes)


def join_panels(panels: Sequence[bytes]) -> Iterator[Images]:
    from .formats import pictures

    yield pictures.join_panels(panels)
