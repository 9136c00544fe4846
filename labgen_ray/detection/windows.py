"""Where the network must look, and how closely: small changes at full size, large ones from afar."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Plane, Shape
from labgen_ray.core.small_networks import rounded_up

CELL = 4
"""Pixels of the coarsest size."""
MARGIN, LEAST_SIDE = 8, 64
"""Pixels that the network needs around a change, and across a window."""
CALL_PIXELS = 3000
"""What a call of the network costs beside its pixels."""


@dataclass(frozen=True)
class Window:
    level: int
    top: int
    left: int
    shape: Shape

    @property
    def cost(self) -> int:
        return self.shape[0] * self.shape[1] + CALL_PIXELS


def plan_windows(
    excess: Plane, shapes: Sequence[Shape], *, close_side: int = 112, faint: int = 16, few: int = 6
) -> list[Window]:
    """`excess` is above 0 where the coarsest size has changed. `shapes` are those of the pyramid.

    close_side: the pixels across to which a change is enlarged at most.
    faint: levels past the gate.
    few: small changes, after which faint ones are leaves, and get no look.
    """
    cells = cv2.dilate(excess, np.ones((CELL, CELL), np.uint8), anchor=(0, 0))[::CELL, ::CELL].copy()
    changes = []
    for x, y, width, height in boxes_in(cv2.dilate(cells, np.ones((3, 3), np.uint8), anchor=(0, 0))):
        part = cells[y : y + height, x : x + width]
        left, top, width, height = cv2.boundingRect(part)
        changes.append(
            (cv2.norm(part, cv2.NORM_INF), (y + top, x + left, y + top + height, x + left + width))
        )
    coarsest, small = len(shapes) - 1, 0
    by_level: dict[int, list[Sequence[int]]] = defaultdict(list)
    for peak, box in sorted(changes, reverse=True):
        side = _grain(excess[CELL * box[0] : CELL * box[2], CELL * box[1] : CELL * box[3]], faint)
        closer = max(0, min(coarsest, (close_side // side).bit_length() - 1))
        if not (closer and peak < faint and small >= few):
            by_level[coarsest - closer].append(box)
            small += bool(closer)
    return [window for level, boxes in by_level.items() for window in _cheapest(boxes, level, shapes)]


def boxes_in(plane: Plane) -> list[Sequence[int]]:
    """Around each of its patches."""
    return list(map(cv2.boundingRect, cv2.findContours(plane, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]))


def _grain(change: Plane, faint: int, *, swarm: int = 4) -> int:
    """Its pixels across, or in a `swarm` of at least so many clear things, those of a usual one."""
    boxes = boxes_in(
        cv2.threshold(change, faint // 3, 255, cv2.THRESH_BINARY)[1]
    )  # a swarm dims the whole floor
    sides = [
        max(w, h) for x, y, w, h in boxes if cv2.norm(change[y : y + h, x : x + w], cv2.NORM_INF) >= faint
    ]
    if len(sides) < max(swarm, len(boxes) / 2):
        return max(change.shape)
    return CELL + int(np.quantile(sides, 0.5, weights=np.square(sides), method="inverted_cdf"))


def _cheapest(boxes: Sequence[Sequence[int]], level: int, shapes: Sequence[Shape]) -> list[Window]:
    """A window for each, or one for all."""
    tops, lefts, bottoms, rights = zip(*boxes, strict=True)
    together = _around((min(tops), min(lefts), max(bottoms), max(rights)), level, shapes)
    apart = [_around(box, level, shapes) for box in boxes]
    return apart if sum(window.cost for window in apart) < together.cost else [together]


def _around(cells: Sequence[int], level: int, shapes: Sequence[Shape]) -> Window:
    """`cells` are the top, left, bottom and right of a box. A window's corner and sides are even."""
    zoom, spans = CELL << (len(shapes) - 1 - level), []
    for first, last, whole in zip(cells[:2], cells[2:], shapes[level], strict=True):
        whole += whole % 2
        side = min(whole, max(LEAST_SIDE, rounded_up(zoom * (last - first) + 2 * MARGIN)))
        spans.append((min(max(0, zoom * (first + last) - side) // 2, whole - side) // 2 * 2, side))
    (top, height), (left, width) = spans
    return Window(level, top, left, (height, width))
