"""The work that runs in a reader process, because a document can make it hang, crash or swell.

Each task yields as it goes. Parsers are imported by the task that needs them: a text file loads no model.
"""

from collections.abc import Iterator, Sequence

from .content import Content, Images, Sides
from .kinds import Format, Kind
from .reading import read_file


def survey(path: str, name: str) -> Iterator[tuple[Kind, Content, Images] | None]:
    """A first reading: all of a format with no pages, the text layer of a PDF, and the frames of an image."""
    images = Images()
    kind, content = yield from read_file(path, name, images)
    yield kind, content, images


def read_page(path: str, format: Format, number: int) -> Iterator[tuple[Content, Images]]:
    from .pdf.read_page import read_image_page, read_pdf_page

    yield (read_pdf_page if format == "pdf" else read_image_page)(path, number)


def read_figure(image: bytes, read_boxes: list[Sides]) -> Iterator[str]:
    from .pdf import ocr

    yield ocr.read_figure(image, read_boxes)


def join_panels(panels: Sequence[bytes]) -> Iterator[Images]:
    from .formats import pictures

    yield pictures.join_panels(panels)
