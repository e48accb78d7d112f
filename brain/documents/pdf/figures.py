"""Find each caption's figure: the marks that lie between the caption and the running text.

The layout model only tells running text from the rest. It splits figures into panels, and calls some of them
tables or formulas, so their extent comes from the ink.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from .blocks import Block
from .captions import Caption
from .geometry import Box, union
from .ink_mask import Ink
from .regions import PageMap, Piece, map_page

WIDEST_GAP = 45.0  # points of white between a figure's parts
LABEL_GAP = 9.0  # points between a drawing and the words that belong to it
SMALLEST_PICTURE = 0.02  # of the page; anything smaller with no caption is a logo or an ornament

View = Callable[[Box], Box]


def _as_is(box: Box) -> Box:
    return box


def _flipped(box: Box) -> Box:
    return Box(box.x0, -box.y1, box.x1, -box.y0)


def _transposed(box: Box) -> Box:
    return Box(box.y0, box.x0, box.y1, box.x1)


def _turned(box: Box) -> Box:
    return Box(-box.y1, -box.x1, -box.y0, -box.x0)


# Each view is its own inverse, and shows one side of a caption as if it were above.
ABOVE, BELOW, LEFT, RIGHT = _as_is, _flipped, _transposed, _turned


class Found(NamedTuple):
    box: Box
    caption: Caption | None


def find_figures(blocks: Sequence[Block], captions: Sequence[Caption], ink: Ink) -> list[Found]:
    page_map = map_page(blocks, captions, ink)
    wanted = [caption for caption in captions if caption.label]
    # A page sets its captions one way, and between stacked figures only the whole page tells which.
    sides = sorted((ABOVE, BELOW), key=lambda view: _misfit(wanted, page_map, view))
    attempts = [
        (_find_drawing, sides[0]),
        (_find_display, sides[0]),
        *((_find_drawing, view) for view in (sides[1], LEFT, RIGHT)),
        (_find_display, sides[1]),
        (_find_text, ABOVE),
    ]
    found: list[Found] = []
    for find, view in attempts:
        waiting = [caption for caption in wanted if all(caption is not figure.caption for figure in found)]
        free = page_map.walled([figure.box for figure in found]) if waiting else page_map
        for caption in waiting:
            box = find(caption, waiting, free, view)
            if box and (box := ink.trimmed(box)) and min(box.width, box.height) > 8:
                found.append(Found(box, caption))
    return found + _uncaptioned(page_map.walled([figure.box for figure in found]), ink)


def _misfit(captions: Sequence[Caption], page_map: PageMap, view: View) -> float:
    cost = 0.0
    for caption in captions:
        box = _find_drawing(caption, captions, page_map, view) or _find_display(
            caption, captions, page_map, view
        )
        cost += box.gap_y(caption.box) + (0 if view is ABOVE else 20) if box else 200
    return cost


def _find_drawing(caption: Caption, rivals: Sequence[Caption], page_map: PageMap, view: View) -> Box | None:
    own = view(caption.box)
    walls = [view(wall) for wall in page_map.walls if wall != caption.box]
    others = [view(rival.box) for rival in rivals if rival is not caption]
    pieces = [
        piece._replace(box=box)
        for piece in page_map.pieces
        if (box := _in_sight(view(piece.box), own, walls)) and not _nearer_to_rival(box, own, others, walls)
    ]
    facing = [piece for piece in pieces if piece.box.gap_x(own) < 0]
    near = [piece for piece in pieces if piece.box.gap_x(own) < 30]  # A short caption can face a gap.
    if not (core := _extent_above(facing, own.y0) or _extent_above(near, own.y0)):
        return None
    left, right = _room(core, own, walls)
    pieces = [piece for piece in pieces if left <= piece.box.middle_x <= right]
    body = (
        _extent_above(
            [piece for piece in pieces if _belongs(piece, core, own, page_map.is_across(view))], own.y0
        )
        or core
    )
    return view(_with_labels(body, pieces, own).clipped(Box(left, -1e9, right, own.y0)))


def _in_sight(box: Box, caption: Box, walls: Sequence[Box]) -> Box | None:
    """The part of a box above the caption, unless running text comes between them."""
    if box.y1 > caption.y0 + 20 and box.gap_x(caption) > 0:
        return None  # it is beside the caption
    box = box._replace(y1=min(box.y1, caption.y0))
    for wall in walls:
        in_line = wall.gap_x(caption) < -2 or wall.gap_x(box) < -min(2.0, box.width / 2)
        if in_line and wall.middle_y < caption.y0 and wall.middle_y > box.y0:
            if wall.gap_x(box) > 0 and wall.gap_y(box) < 0:
                continue  # text flows round the figure
            box = box._replace(y0=wall.y1)
    return box if box.height > 0 else None


def _nearer_to_rival(box: Box, caption: Box, rivals: Sequence[Box], walls: Sequence[Box]) -> bool:
    return any(
        rival.gap_x(caption) > 0
        and box.middle_y < rival.y0
        and rival.gap_x(box) < caption.gap_x(box)
        and _in_sight(box, rival, [wall for wall in walls if wall != rival])
        for rival in rivals
    )


def _extent_above(pieces: Sequence[Piece], start: float) -> Box | None:
    """Go up from the caption until a wide gap, and keep everything as far as the last drawing."""
    reached, passed, kept = start, [], []
    for piece in sorted(pieces, key=lambda piece: -piece.box.y1):
        if reached - piece.box.y1 > (WIDEST_GAP if kept else 2 * WIDEST_GAP):
            break
        reached = min(reached, piece.box.y0)
        passed.append(piece.box)
        if piece.drawing:
            kept = passed.copy()
    return union(kept) if kept else None


def _room(core: Box, caption: Box, walls: Sequence[Box]) -> tuple[float, float]:
    """How far the figure may reach sideways: to any running text beside it or its caption."""
    span = union([core, caption])
    beside = [
        wall for wall in walls if wall.gap_y(span) < -3 and wall.gap_x(core) > -3 and wall.gap_y(core) < -3
    ]
    return (
        max((wall.x1 for wall in beside if wall.middle_x < core.x0), default=-1e9),
        min((wall.x0 for wall in beside if wall.middle_x > core.x1), default=1e9),
    )


def _belongs(piece: Piece, core: Box, caption: Box, across: Callable[[Box, Box], bool]) -> bool:
    span = union([core, caption])
    if piece.box.gap_x(span) < 0:
        return True
    return piece.pictured and piece.box.gap_y(core) < 0 and not across(piece.box, span)


def _with_labels(body: Box, pieces: Sequence[Piece], caption: Box) -> Box:
    """Add the titles, axis labels and legends around the drawings."""
    while True:
        below = body._replace(y1=caption.y0)
        near = [piece.box for piece in pieces if _is_label(piece, below, caption)]
        if (grown := union([body, *near])) == body:
            return body
        body = grown


def _is_label(piece: Piece, figure: Box, caption: Box) -> bool:
    across, along = piece.box.gap_x(figure), piece.box.gap_y(figure)
    if piece.foreign and not piece.pictured:
        return across < 0 and along < 0
    if along < 0 and (across < 3 * LABEL_GAP or piece.box.gap_x(caption) < 0):
        return True
    return across < LABEL_GAP and along < (2 if piece.pictured else 1.3) * LABEL_GAP


def _find_display(caption: Caption, rivals: Sequence[Caption], page_map: PageMap, view: View) -> Box | None:
    """A figure with no drawing in it, which the model takes for a table or a formula: the same search, from there."""
    own = view(caption.box)
    adjoining = [
        box for box in page_map.displays if view(box).gap_x(own) < 0 and -5 < own.y0 - view(box).y1 < 30
    ]
    pieces = [
        Piece(piece.box, drawing=True, pictured=True, foreign=False)
        if any(piece.box.share_inside(box.grown(3)) > 0.6 for box in adjoining)
        else piece
        for piece in page_map.pieces
    ]
    return (
        _find_drawing(caption, rivals, replace(page_map, pieces=pieces), view)
        if adjoining and caption.certain
        else None
    )


def _find_text(caption: Caption, _: Sequence[Caption], page_map: PageMap, view: View) -> Box | None:
    """The last resort, for a listing or an example that looks like running text: all up to the first gap."""
    own = view(caption.box)
    walls = [view(wall) for wall in page_map.walls if wall != caption.box and wall not in page_map.prose]
    boxes = [
        box
        for part in (*page_map.prose, *(p.box for p in page_map.pieces))
        if (box := _in_sight(view(part), own, walls))
    ]
    left, right = page_map.column_of(own)
    reached, kept = own.y0, []
    for box in sorted((box for box in boxes if left < box.middle_x < right), key=lambda box: -box.y1):
        if not caption.certain or reached - box.y1 > (1.4 * LABEL_GAP if kept else WIDEST_GAP):
            break
        reached = min(reached, box.y0)
        kept.append(box)
    return view(union(kept).grown(1)) if kept else None


def _uncaptioned(page_map: PageMap, ink: Ink) -> list[Found]:
    """Pictures that no caption claims, with the drawings and labels that touch them."""
    groups: list[Box] = []
    for piece in sorted(page_map.pieces, key=lambda piece: -piece.box.area):
        if (
            not piece.drawing
            or piece.foreign
            or any(wall.share_inside(piece.box) > 0.9 for wall in page_map.walls)
        ):
            continue
        box = union(
            [piece.box, *(picture for picture in page_map.pictures if piece.box.share_inside(picture) > 0.8)]
        )
        touching = [group for group in groups if max(group.gap_x(box), group.gap_y(box)) < LABEL_GAP]
        groups = [group for group in groups if group not in touching] + [union([box, *touching])]
    return [
        Found(box, None)
        for group in groups
        if (box := ink.trimmed(group))
        and box.area > SMALLEST_PICTURE * ink.page.area
        and min(box.width, box.height) > 40
        and not any(wall.share_inside(box) > 0.5 for wall in page_map.walls)
    ]
