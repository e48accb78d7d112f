"""Read words from pixels with rapidocr, righting turned and skewed pages first."""

import io
import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw

from ..content import Sides
from ..notation import UNREAD_WRITING
from .geometry import Box
from .runtime import single_threaded_sessions

DETECTION_SIDE = 1600
LINE_HEIGHT = 48
LEAST_SCORE = 0.6
DOUBTFUL_SCORE = 0.75
FEWEST_LETTERS = 0.5  # for each line-height of width; Chinese has one, and English two
# Recognition time grows with width. Long lines read as well at 70%; doubtful ones are read again in full.
SQUEEZE = 0.7
SURE_SCORE = 0.94
LEAST_SKEW_DEGREES = 0.3
_STRIP_OVERLAP = 100
_MARKERS = frozenset("×*+米◆◇□○●△")
_FIGURE_SIDE = 1100  # small crops are enlarged to this, so that their smallest labels can be read


class Words(NamedTuple):
    """One line of recognised text, in pixels."""

    box: Box
    text: str
    vertical: bool = False


class Reading(NamedTuple):
    """A page turned upright, its lines, and the 2x3 matrix that leads back to the pixels as given."""

    pixels: np.ndarray
    lines: list[Words]
    back: np.ndarray


def read_page(pixels: np.ndarray) -> Reading:
    quads = _detect(pixels)
    degrees = _tilt(quads)
    upright, matrix = _rotate(pixels, degrees)
    if _is_upside_down(upright, _boxes(quads, matrix)):
        upright, matrix = _rotate(pixels, degrees + 180)
    if abs(degrees) > 10:  # the detector joins lines less well on its side
        quads = _detect(upright)
    elif len(quads):
        quads = cv2.transform(quads, matrix)
    return Reading(upright, _recognise_all(upright, quads), cv2.invertAffineTransform(matrix))


def read_figure(data: bytes, read_boxes: list[Sides]) -> str:
    """The words in a figure's image, other than those in `read_boxes`. Its labels may run in any direction."""
    image = Image.open(io.BytesIO(data)).convert("RGB")
    width, height = image.size
    for left, top, right, bottom in read_boxes:
        ImageDraw.Draw(image).rectangle((left * width, top * height, right * width, bottom * height), "white")
    if (zoom := min(2.0, _FIGURE_SIDE / max(width, height))) > 1:
        image = image.resize((round(width * zoom), round(height * zoom)), Image.Resampling.BICUBIC)
    pixels = np.asarray(image)
    lines = _recognise_all(pixels, _detect(pixels), fewest_unread=3)
    # Plot markers read as lone letters and symbols, or as rows of them.
    return " ".join(line.text for line in lines if len(set(line.text) - _MARKERS) > 1 or line.text.isdigit())


@cache
def _engine() -> Any:
    with single_threaded_sessions():
        from rapidocr import RapidOCR

    cv2.setNumThreads(1)
    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            "Det.limit_type": "max",
            "Det.limit_side_len": DETECTION_SIDE,
            "Rec.rec_batch_num": 1,
            "Rec.rec_img_shape": [3, LINE_HEIGHT, 64],
        }
    )


def _detect(pixels: np.ndarray) -> np.ndarray:
    """The corners of every line of text, shaped (lines, 4, 2)."""
    height, width = pixels.shape[:2]
    if height <= max(DETECTION_SIDE, 2 * width):
        return _detect_at_once(pixels)
    # A long screenshot is read in overlapping strips: shrunk as a whole, its letters would vanish.
    step, found = max(width, 1000), []
    for start in range(0, height, step):
        top = max(0, start - _STRIP_OVERLAP)
        quads = _detect_at_once(pixels[top : start + step + _STRIP_OVERLAP]) + np.array([0, top], np.float32)
        middles = quads[:, :, 1].mean(axis=1)
        found.append(quads[(start <= middles) & (middles < start + step)])
    return np.concatenate(found)


def _detect_at_once(pixels: np.ndarray) -> np.ndarray:
    # The detector misses text that touches the edge, and cannot scale a sliver.
    margin = max(16, max(pixels.shape[:2]) // 60)
    padded = cv2.copyMakeBorder(
        pixels, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=(255, 255, 255)
    )
    found = getattr(_engine()(padded, use_det=True, use_cls=False, use_rec=False), "boxes", None)
    return np.zeros((0, 4, 2), np.float32) if found is None else np.asarray(found, np.float32) - margin


def _tilt(quads: np.ndarray) -> float:
    """The angle of the page's lines in degrees, near 0 or near 90. Long lines count for more."""
    level: list[tuple[float, float]] = []
    standing: list[tuple[float, float]] = []
    for quad in quads:
        short, long = sorted((quad[1] - quad[0], quad[3] - quad[0]), key=lambda side: math.hypot(*side))
        if (length := math.hypot(*long)) >= 4 * math.hypot(*short):
            angle = (math.degrees(math.atan2(long[1], long[0])) + 45) % 180 - 45
            (level if angle < 45 else standing).append((angle, length))
    on_its_side = sum(length for _, length in standing) > 2 * sum(length for _, length in level)
    lines = standing if on_its_side else level
    if not lines:
        return 0.0
    angles, lengths = zip(*sorted(lines), strict=True)
    median = angles[int(np.searchsorted(np.cumsum(lengths), sum(lengths) / 2))]
    square = 90.0 if on_its_side else 0.0
    return square if abs(median - square) < LEAST_SKEW_DEGREES else median


def _rotate(pixels: np.ndarray, degrees: float) -> tuple[np.ndarray, np.ndarray]:
    height, width = pixels.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1.0)
    if degrees == 0:
        return pixels, matrix
    cos, sin = abs(matrix[0, 0]), abs(matrix[0, 1])
    size = round(width * cos + height * sin), round(width * sin + height * cos)
    matrix[:, 2] += ((size[0] - width) / 2, (size[1] - height) / 2)
    return cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_CUBIC, borderValue=(255, 255, 255)), matrix


def _boxes(quads: np.ndarray, matrix: np.ndarray) -> list[Box]:
    return [_bounds(quad) for quad in cv2.transform(quads, matrix)] if len(quads) else []


def _bounds(quad: np.ndarray) -> Box:
    return Box(*map(float, quad.min(axis=0)), *map(float, quad.max(axis=0)))


def _is_upside_down(pixels: np.ndarray, boxes: Sequence[Box]) -> bool:
    """Read the start of the longest lines both ways up, and believe the surer reading."""
    lead = 0.0
    for box in sorted(boxes, key=lambda box: -box.width)[:4]:
        left, top = max(0, int(box.x0)), max(0, int(box.y0))
        crop = pixels[top : int(box.y1), left : int(min(box.x1, left + 10 * box.height))]
        if crop.size and box.width > box.height:
            lead += _recognise(crop[::-1, ::-1])[1] - _recognise(crop)[1]
    return lead > 0.1


def _recognise_all(pixels: np.ndarray, quads: np.ndarray, fewest_unread: int = 1) -> list[Words]:
    """The model knows no Cyrillic, Greek, Arabic or Korean, and reads a line of them as a few stray marks."""
    lines: list[Words] = []
    unread: list[Words] = []
    long_lines = 0
    for quad in quads:
        crop = _cut_out(pixels, quad)
        height, width = crop.shape[:2]
        if height >= 1.5 * width:
            ways = [np.rot90(crop, -1), np.rot90(crop), *([crop] if height < 3 * width else [])]
            text, score = max(map(_recognise, ways), key=lambda reading: reading[1])
        else:
            text, score = _recognise(crop, SQUEEZE) if width > 8 * height else ("", 0.0)
            if score < SURE_SCORE:
                text, score = _recognise(crop)
        line = Words(_bounds(quad), text, vertical=height >= 1.5 * width and len(text) > 1)
        long_lines += (is_long := width > 5 * height)
        if is_long and (
            score < DOUBTFUL_SCORE or len(text.replace(" ", "")) < FEWEST_LETTERS * width / height
        ):
            unread.append(line)
        if text and score >= LEAST_SCORE:
            lines.append(line)
    if len(unread) >= max(fewest_unread, 0.2 * long_lines):
        return [line for line in lines if line not in unread] + [
            line._replace(text=UNREAD_WRITING) for line in unread
        ]
    return lines


def _cut_out(pixels: np.ndarray, quad: np.ndarray) -> np.ndarray:
    """The line as a level rectangle, whichever corner the quad now starts from."""
    sides = np.roll(quad, -1, axis=0) - quad
    corners = np.roll(quad, -int(np.argmax(sides[:, 0] / np.maximum(np.hypot(*sides.T), 1))), axis=0)
    width = max(2, round(math.dist(corners[0], corners[1])))
    height = max(2, round(math.dist(corners[0], corners[3])))
    matrix = cv2.getAffineTransform(corners[:3], np.array([[0, 0], [width, 0], [width, height]], np.float32))
    return cv2.warpAffine(
        pixels, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )


def _recognise(crop: np.ndarray, squeeze: float = 1.0) -> tuple[str, float]:
    width = min(4000, max(8, round(crop.shape[1] * squeeze * LINE_HEIGHT / crop.shape[0])))
    result = _engine().recognize_txt([cv2.resize(np.ascontiguousarray(crop), (width, LINE_HEIGHT))])
    return result.txts[0].strip(), float(result.scores[0])
