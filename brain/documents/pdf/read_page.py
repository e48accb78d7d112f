"""Read one page of a PDF, or one frame of an image file, with the layout model and OCR."""

from functools import lru_cache

import numpy as np
import pymupdf

from ..content import Content, Images
from ..formats.pictures import flattened, opened
from ..limits import MAX_PIXELS_IN_PDF, Unreadable
from ..notation import UNREAD_WRITING
from .extras import comments_on, print_form
from .front_page import title_and_authors
from .pages import parts_of_page
from .pdf_file import open_pdf
from .prepare_page import OCR_SIDE, PreparedPage, prepare, recognise

PAGE_HEIGHT = 792  # points: an image's longer side is that of a letter page, unless it is a long strip


def read_pdf_page(path: str, number: int) -> tuple[Content, Images]:
    try:
        document = _last_opened(path)
        with pymupdf.open() as copy:
            if any(image[2] * image[3] > MAX_PIXELS_IN_PDF for image in document.get_page_images(number - 1)):
                raise Unreadable(
                    f"has an image that expands past the limit of {MAX_PIXELS_IN_PDF // 10**6} megapixels."
                )
            copy.insert_pdf(document, from_page=number - 1, to_page=number - 1, links=False)
            print_form(copy[0])
            content, images = _read(prepare(copy[0]), number, is_image=False)
            content.pages[0].parts += comments_on(document[number - 1])
            return content, images
    finally:
        pymupdf.TOOLS.store_shrink(100)
        pymupdf.TOOLS.reset_mupdf_warnings()


@lru_cache(maxsize=1)
def _last_opened(path: str) -> pymupdf.Document:
    """A path here is named by its content. Opening a long or repaired PDF costs more than reading a page."""
    return open_pdf(path)


def read_image_page(path: str, number: int) -> tuple[Content, Images]:
    with opened(path) as image:
        image.seek(number - 1)
        width, height = sorted(image.size)
        pixels = np.asarray(flattened(image, min(3 * OCR_SIDE, max(OCR_SIDE, 1200 * height // width))))
    height, width = pixels.shape[:2]
    zoom = max(width / 400, height / 6000) if height > 2 * width else max(height, width) / PAGE_HEIGHT
    return _read(recognise(pixels, zoom, [], pymupdf.Matrix(1, 1)), number, is_image=True)


def _read(prepared: PreparedPage, number: int, *, is_image: bool) -> tuple[Content, Images]:
    images: Images = {}
    page = parts_of_page(prepared, number, images, is_image=is_image)
    content = Content(pages=[page])
    if number == 1 and prepared.scanned and len(page.parts) > len(page.pictures):
        words = [
            word
            for block in prepared.blocks
            for line in block.lines
            for word in line.words
            if line.text != UNREAD_WRITING
        ]
        content.title, content.authors = title_and_authors(words, prepared.ink.page.height)
    return content, images
