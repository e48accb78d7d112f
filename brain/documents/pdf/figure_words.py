"""The words inside a figure's image."""

import io

import numpy as np
from PIL import Image, ImageDraw

from ..content import Sides
from . import ocr

_MARKERS = frozenset("×*+米◆◇□○●△")
_FIGURE_SIDE = 1100  # small crops are enlarged to this, so that their smallest labels can be read


def read_words(data: bytes, read_boxes: list[Sides]) -> str:
    """The words in a figure, other than those in the boxes that are already known."""
    image = Image.open(io.BytesIO(data)).convert("RGB")
    width, height = image.size
    for left, top, right, bottom in read_boxes:
        ImageDraw.Draw(image).rectangle((left * width, top * height, right * width, bottom * height), "white")
    if (zoom := min(2.0, _FIGURE_SIDE / max(width, height))) > 1:
        image = image.resize((round(width * zoom), round(height * zoom)), Image.Resampling.BICUBIC)
    lines = ocr.read_picture(np.asarray(image))
    # Plot markers read as lone letters and symbols, or as rows of them.
    return " ".join(line.text for line in lines if len(set(line.text) - _MARKERS) > 1 or line.text.isdigit())
