"""Open images within limits, and save them in a form that both Obsidian and a model take."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from PIL import Image, ImageOps

from ...base.ids import digest
from ..content import Images
from ..limits import MAX_PIXELS, Unreadable

LONGEST_SIDE = 2000
SMALLEST_SIDE = 48  # anything smaller is an icon or a tracking pixel
_LARGEST_PNG = 500_000
_FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "WEBP", "BMP")


def keep(image: Image.Image, images: Images) -> str:
    """Drawings stay lossless; a photograph that is large as PNG becomes JPEG."""
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    data, extension = _encoded(image, "PNG", compress_level=4), "png"
    if len(data) > _LARGEST_PNG and len(photo := _encoded(image, "JPEG", quality=90)) < len(data) / 2:
        data, extension = photo, "jpg"
    name = f"{digest(data)}.{extension}"
    images[name] = data
    return name


def join_panels(panels: Sequence[bytes]) -> Images:
    """One image of a figure in a web page or a Word file. Empty for an icon; `Unreadable` if it is damaged."""
    images: Images = {}
    if pictures := [picture for picture in map(_decoded, panels) if min(picture.size) >= SMALLEST_SIDE]:
        across = math.ceil(math.sqrt(len(pictures)))
        width, height = (max(sides) for sides in zip(*(picture.size for picture in pictures), strict=True))
        whole = Image.new("RGB", (across * width, math.ceil(len(pictures) / across) * height), "white")
        for index, picture in enumerate(pictures):
            whole.paste(picture, (index % across * width, index // across * height))
        keep(whole, images)
    return images


def _decoded(data: bytes) -> Image.Image:
    if b"<svg" in data[:2000]:
        return _drawn(data)
    with opened(io.BytesIO(data)) as image:
        return flattened(image, LONGEST_SIDE)


@contextmanager
def opened(source: str | IO[bytes]) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns well below our own limit
            with Image.open(source, formats=_FORMATS) as image:
                yield image
    except Image.DecompressionBombError as error:
        raise _too_large() from error
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise Unreadable("is a truncated or damaged image. Save or download it again.") from error


def count_frames(path: str) -> int:
    """A TIFF's frames are pages. Those of other formats are an animation, or a camera's preview."""
    with opened(path) as image:
        if image.width * image.height > MAX_PIXELS:
            raise _too_large()
        return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1


def flattened(image: Image.Image, longest: int) -> Image.Image:
    """The current frame as RGB on white, the way up that its camera recorded, and no longer than `longest`."""
    if image.width * image.height > MAX_PIXELS:
        raise _too_large()
    image.draft("RGB", (longest, longest))
    frame = ImageOps.exif_transpose(image)
    if frame.mode.startswith("I"):
        frame = frame.convert("I").point(lambda value: value / 256).convert("L")
    frame = frame.convert(
        "RGBA" if frame.has_transparency_data else "L" if frame.mode in ("1", "L") else "RGB"
    )
    frame.thumbnail((longest, longest))
    if frame.mode == "RGBA":
        frame = Image.alpha_composite(Image.new("RGBA", frame.size, "white"), frame)
    return frame.convert("RGB")


def _drawn(svg: bytes) -> Image.Image:
    import pymupdf

    from ..pdf.errors import PDF_ERRORS

    try:
        page = pymupdf.open(stream=svg, filetype="svg")[0]
        longest = max(page.rect.width, page.rect.height)
        zoom = min(2, LONGEST_SIDE / longest) if longest > 2 * SMALLEST_SIDE else 0.4
        pixmap = page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom))
    except PDF_ERRORS as error:
        raise Unreadable("is a damaged SVG drawing.") from error
    return Image.frombytes("RGB", (pixmap.width, pixmap.height), pixmap.samples)


def _too_large() -> Unreadable:
    return Unreadable(
        f"is too large: the image expands past the limit of {MAX_PIXELS // 10**6} megapixels. Scale it down."
    )


def _encoded(image: Image.Image, form: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, form, **options)
    return buffer.getvalue()
