"""Where a page is marked: the one view in which raster, vector and scanned figures look alike."""

from collections.abc import Iterable

import cv2
import numpy as np

from .geometry import Box


class Ink:
    def __init__(self, pixels: np.ndarray, page: Box, *, scanned: bool) -> None:
        self.page = page
        self._scale = pixels.shape[1] / page.width
        paper = np.median(pixels[::8, ::8].reshape(-1, 3), axis=0)
        if not scanned and (pixels[::8, ::8].min(axis=2) == 255).mean() > 0.15:
            paper = np.full(3, 255)
        difference = cv2.absdiff(pixels, np.full_like(pixels, paper.astype(np.uint8)))
        red, green, blue = cv2.split(difference)
        # A scan's paper is uneven, unless it was made by a program.
        even = not scanned or (difference[::8, ::8] == 0).mean() > 0.4
        self._mask = (np.maximum(np.maximum(red, green), blue) > (8 if even else 45)).astype(np.uint8)

    def share(self, box: Box | None = None, *, without: Iterable[Box] = ()) -> float:
        """The marked part of the box, from 0 to 1."""
        window = self._erased(without)[self._window(box or self.page)]
        return float(window.mean()) if window.size else 0.0

    def trimmed(self, box: Box) -> Box | None:
        rows, columns = self._window(box)
        if not (window := self._mask[rows, columns]).any():
            return None
        x, y, width, height = cv2.boundingRect(np.ascontiguousarray(window))
        left, top = columns.start + x, rows.start + y
        return Box(left, top, left + width, top + height).scaled(1 / self._scale)

    def marks(self, *, without: Iterable[Box], join: float = 2.0) -> list[Box]:
        """Connected marks outside the given boxes. Marks within `join` points of each other are one."""
        reach = max(1, round(join * self._scale / 2))
        spread = cv2.dilate(self._erased(without), np.ones((2 * reach + 1,) * 2, np.uint8))
        _, _, stats, _ = cv2.connectedComponentsWithStats(spread)
        boxes = (
            Box(x + reach, y + reach, x + width - reach, y + height - reach).scaled(1 / self._scale)
            for x, y, width, height, _ in stats[1:].tolist()
        )
        return [box for box in boxes if max(box.width, box.height) > 2 and box.area]

    def rules(self, band: Box) -> list[Box]:
        """Thin lines across most of the page, with free ends. They are found even where a figure touches them."""
        rows, _ = self._window(band)
        if not self._mask[rows].size:
            return []
        length = np.ones((1, round(0.6 * self._mask.shape[1]) | 1), np.uint8)
        _, _, stats, _ = cv2.connectedComponentsWithStats(
            cv2.morphologyEx(self._mask[rows], cv2.MORPH_OPEN, length)
        )
        boxes = (
            Box(x, rows.start + y, x + width, rows.start + y + height).scaled(1 / self._scale)
            for x, y, width, height, _ in stats[1:].tolist()
        )
        return [box for box in boxes if box.height < 3 and not self._is_edge_of_frame(box)]

    def _is_edge_of_frame(self, line: Box) -> bool:
        strips = [(line.y0 - 5, line.y0 - 1), (line.y1 + 1, line.y1 + 5)]
        return any(
            all(self.trimmed(Box(x - 1.5, top, x + 1.5, bottom)) for x in (line.x0, line.x1))
            for top, bottom in strips
        )

    def _erased(self, boxes: Iterable[Box]) -> np.ndarray:
        mask = self._mask.copy()
        for box in boxes:
            mask[self._window(box)] = 0
        return mask

    def _window(self, box: Box) -> tuple[slice, slice]:
        x0, y0, x1, y1 = (max(0, round(side)) for side in box.scaled(self._scale))
        return slice(y0, y1), slice(x0, x1)
